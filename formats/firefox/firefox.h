/* The Firefox Profiler's processed format. */
#pragma once

#include "formats/base/sink.h"
#include "formats/profile/profile.h"

/* Our own field of a library, for one whose frames have offsets in its file as their addresses. */
#define FILE_OFFSETS_KEY "addressesAreFileOffsets"

enum {
    FIREFOX_FORMAT_VERSION = 60,
};

/* Writes a symbolicated profile with a track for each thread and event that has samples. Failures to
 * write are left in the sink. */
int firefox_write(const struct profile *profile, struct sink *out, struct error *err);

/* How collapsed stacks spell a function of a Firefox profile. Most spellings follow from the name and the
 * source. The others are kept in a column of funcTable, which viewers pass over. */
#define SPELLING_COLUMN "spelling"

/* Sets the spelling of a function that was read. `kept` is its cell's text, or empty. */
void firefox_restore_spelling(struct profile *profile, struct profile_function *function, struct bytes kept,
                              struct arena *arena);

/* Whether the function needs a cell. */
bool firefox_must_keep_spelling(const struct profile *profile, const struct profile_function *function,
                                struct arena *arena);

void firefox_write_spelling(struct sink *out, const struct profile *profile,
                            const struct profile_function *function, struct arena *arena);
