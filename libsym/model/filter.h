/* Applies the options that choose samples. */
#pragma once

#include "libsym/report/options.h"

bool filter_passes_thread(const struct sample_filter *filter, int32_t pid, int32_t tid, const char *name);

bool filter_passes_time(const struct sample_filter *filter, uint64_t first_time, uint64_t time);

/* Whether any option leaves samples or frames out, or adds them. */
bool options_change_samples(const struct options *options);
