/* Says what a dump or a map holds, what was detected in it, and what is wrong with it. */
#pragma once

#include "libsym/jit/jit_file.h"
#include "libsym/report/report.h"

/* `pid` is its process's, as the recording has it. */
void jit_report_file(struct report *report, const struct jit_file *file, int32_t pid);
