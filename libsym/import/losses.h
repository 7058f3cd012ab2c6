/* Says what of the input files could not be read. */
#pragma once

#include "formats/perf/file.h"
#include "libsym/inputs.h"
#include "libsym/report.h"

/* After a whole pass over `file`. */
void report_losses(struct report *report, const struct input *input, const struct perf_file *file);

void report_wrapping_fault(struct report *report, const struct input *input);
