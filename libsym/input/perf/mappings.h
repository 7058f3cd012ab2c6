/* Says what an mmap event means: a module, anonymous code, the announcement of a jitdump, or nothing. */
#pragma once

#include "formats/perf/records.h"
#include "libsym/input/perf/recording.h"

/* These add a change to the recording, if there is one. False when memory runs out. */
bool survey_mapping(struct recording *recording, const struct perf_mmap *mmap, enum cpu_mode mode,
                    uint64_t time);
bool survey_kernel_symbol(struct recording *recording, const struct perf_kernel_symbol *symbol,
                          uint64_t time);
