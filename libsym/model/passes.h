/* What is done to every profile between its reader and its writer. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/report/report.h"

/* Cuts stacks that are too deep, counts the profile in the report, drops the frames that the options
 * leave out, and adds any sources. `marks_all_cuts` is as for counts_conclude. */
int passes_run(struct profile *profile, const struct options *options, bool marks_all_cuts,
               struct report *report, struct error *err);
