/* The Firefox Profiler's processed format. */
#pragma once

#include "formats/base/sink.h"
#include "formats/profile/profile.h"

/* Our own field of a library, for one whose frames have offsets in its file as their addresses. */
#define FILE_OFFSETS_KEY "addressesAreFileOffsets"

/* Our own field of the metadata, and the title of our part of the viewer's Profile Info. The field says what
 * the weights mean, and what was lost: docs/captures.md lists its members. */
#define OWN_META_KEY "jd2ff"

enum {
    FIREFOX_FORMAT_VERSION = 60,
    FIREFOX_FORMAT_WITH_SOURCES = 64,
};

/* Writes a symbolicated profile with a track for each thread and event that has samples. Failures to
 * write are left in the sink. */
int firefox_write(const struct profile *profile, struct sink *out, struct error *err);

/* A viewer knows one source file for a function, but an #include can give it lines in several. It is given
 * the file with the most samples. The other lines are kept in these columns of frameTable, which viewers pass
 * over; the first holds strings. */
#define OTHER_FILE_COLUMN "otherFile"
#define OTHER_LINE_COLUMN "otherLine"

bool firefox_has_included_lines(const struct profile *profile);

/* Adds each stack's weight to those of its callers. */
void firefox_add_up_stacks(const stack_list *stacks, uint64_t *weights);

/* The file to show for each function, given the weight of each frame. `weights` may be NULL if the profile
 * has no included lines. NULL when memory runs out. */
uint32_t *firefox_choose_files(const struct profile *profile, const uint64_t *weights, struct arena *arena);

/* The frame's line if it is in a file that is not shown, and else 0. */
static inline uint32_t firefox_other_line(const uint32_t *shown_files, const struct profile_frame *frame)
{
    return frame->file && frame->file != shown_files[frame->function] ? frame->line : 0;
}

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
