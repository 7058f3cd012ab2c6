/* Reads the source files that a profile names. A profile may name any path, so a file is read only if it lies
 * below one of the user's folders, once every link is resolved. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/report/report.h"

struct source_file {
    struct bytes text; /* in the arena that was given */
    struct stat status;
};

/* The error says why `name` gives nothing, and does not repeat it. */
int sources_read(const struct source_options *options, const char *name, struct arena *arena,
                 struct source_file *file, struct error *err);

/* Gives the profile the text of each file that its frames are in, and notes what it found. False when memory
 * runs out. */
bool sources_add_to_profile(struct profile *profile, const struct source_options *options,
                            struct report *report);

/* Without the blanks before it; empty past the end. Lines count from 1. */
struct bytes sources_line(struct bytes text, uint32_t line);
