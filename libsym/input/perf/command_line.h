/* The `perf record` command that made a recording. The results live as long as the report. */
#pragma once

#include "formats/perf/file.h"
#include "libsym/report/report.h"

/* As a shell would take it. Empty if the recording does not say. */
const char *perf_record_command(const struct perf_features *features, struct report *report);

/* The same with `call_graph` in place of its own call graph option, or an outline where that is unclear. */
const char *perf_record_command_with(const struct perf_features *features, const char *call_graph,
                                     struct report *report);
