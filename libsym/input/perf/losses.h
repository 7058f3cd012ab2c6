/* Says what of the input files could not be read. */
#pragma once

#include "formats/perf/sample.h"
#include "libsym/input/inputs.h"
#include "libsym/report/report.h"

/* After a whole pass over `file`. */
void survey_report_losses(struct report *report, const struct input *input, const struct perf_file *file);

struct obstacle_tally {
    uint64_t samples;
    uint64_t bits;
};

/* What the samples have that is not known, and what became of them. */
const char *survey_describe_obstacle(struct report *report, enum perf_obstacle obstacle,
                                     const struct obstacle_tally *tally);
