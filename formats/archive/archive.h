/* The `ar` archives that static libraries are, with long names in BSD's way or in GNU's. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

struct archive_member {
    struct bytes name;
    uint64_t time; /* in seconds; 0 in a reproducible archive */
    struct bytes contents;
};

struct archive_reader {
    struct cursor in;
    struct bytes long_names;
};

bool archive_is_archive(struct bytes contents);

struct archive_reader archive_start(struct bytes contents);

/* False at the end, and `reader->in` has overrun if the archive is damaged or cut short there. */
bool archive_next(struct archive_reader *reader, struct archive_member *member);

typedef VECTOR(uint8_t) archive_buffer;

/* Adds a member with a name of up to 15 characters and no time. A zeroed buffer is an empty archive. False
 * when memory runs out, as it does at 4 GiB. */
bool archive_append(archive_buffer *archive, const char *name, struct bytes contents);
