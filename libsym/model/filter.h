/* Applies the options that choose samples. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/report/options.h"

/* Every reader asks this before it adds a sample, so that no stack is built in vain. The sample's thread and
 * process are in the profile already. `first_time` is that of the input's first sample. */
bool filter_keeps_sample(const struct sample_filter *filter, const struct profile *profile,
                         uint64_t first_time, const struct profile_sample *sample);

/* Whether any part of it lies in the range of time. */
bool filter_keeps_marker(const struct sample_filter *filter, uint64_t first_time,
                         const struct profile_marker *marker);

/* Whether any option leaves samples or frames out, or adds them. */
bool filter_changes_samples(const struct options *options);
