/* What the readers of the file's header and of the pipe form's share. Those that return bool take what they
 * can from damaged input, and fail only without memory. */
#pragma once

#include "formats/perf/file.h"

enum {
    SMALLEST_ATTRIBUTES_SIZE = 64,
};

int perf_add_event(struct perf_file *file, struct cursor attributes, struct cursor ids, struct error *err);

/* Reads the records that take the place of a header in the pipe form, wherever they are. */
int perf_read_pipe_header(struct perf_file *file, struct error *err);

bool perf_read_build_id(struct perf_file *file, uint16_t flags, struct cursor in);

/* These three name only events that have no name yet. */
bool perf_read_event_type(struct perf_file *file, struct cursor in);
bool perf_read_tracing_data(struct perf_file *file, struct cursor in);
bool perf_name_events(struct perf_file *file);
