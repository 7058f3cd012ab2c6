/* Takes gzip or zstd off a file. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"

enum wrapping_fault {
    WRAPPING_SOUND,
    WRAPPING_CUT,
    WRAPPING_DAMAGED,
};

/* Judges a file by its first bytes. */
typedef bool content_test(struct bytes start);

bool unwrap_is_needed(struct bytes contents);

/* Writes what the mapped file `contents` holds, over all its members or frames, up to any fault. It stops
 * after the first block if that is not wanted, so that a huge file of another kind is refused at once. */
int unwrap_into(struct bytes contents, int target, content_test *is_wanted, enum wrapping_fault *fault,
                struct error *err);
