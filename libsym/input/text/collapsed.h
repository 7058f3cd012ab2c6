/* Collapsed stacks as an input. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/report/report.h"

/* Each line becomes one weighted sample. Every field is a frame, since nothing tells whether the first
 * names a thread. The error names the file. */
int import_collapsed(const char *path, struct bytes contents, const struct options *options,
                     struct profile *profile, struct report *report, struct error *err);
