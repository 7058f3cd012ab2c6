/* Counts a profile's samples, frames and cut stacks in the report, and says which modules lack symbols. The
 * functions that return a bool return false when memory runs out. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/report/report.h"

bool counts_add_samples(struct profile *profile, struct report *report);

/* For stacks that are not the profile's own. `frame_rows` gives the profile's row for each of their frames,
 * or NO_INDEX. `samples` has how many end in each stack, and is used up. */
void counts_add_stacks(struct profile *profile, struct report *report, const stack_list *stacks,
                       const uint32_t *frame_rows, uint64_t *samples);

/* For frames that are in no table of stacks. */
void counts_add_frame(struct profile *profile, struct report *report, uint32_t frame, uint64_t uses);

/* Comes last. Where stacks were made by a tool that may not mark those it cut, `marks_all_cuts` is false. */
void counts_conclude(const struct profile *profile, struct report *report, bool marks_all_cuts);

/* For a view by line: says why there will be none, if so. */
void counts_note_lack_of_lines(const struct profile *profile, struct report *report);
