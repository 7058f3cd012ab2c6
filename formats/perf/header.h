/* What the header's writer and its readers, for a file and for the pipe form, share. Those that return bool
 * take what they can from damaged input, and fail only without memory. */
#pragma once

#include "formats/perf/file.h"

#define PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOST_NAME = 3,
    FEATURE_KERNEL_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_PROCESSOR_COUNTS = 7,
    FEATURE_PROCESSOR = 8,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_DESCRIPTIONS = 12,
    FEATURE_HARDWARE_TRACES = 18,
    FEATURE_DIRECTORY = 24,
    FEATURE_COMPRESSION = 27,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_ELF_MACHINE = 33,
    FEATURE_LAST_KNOWN = 35,
};

enum {
    SMALLEST_ATTRIBUTES_SIZE = 64,
    SECTION_SIZE = 16,
    FEATURE_WORDS = 4,
    BUILD_ID_HAS_SIZE = 1 << 15,
};

int perf_add_event(struct perf_file *file, struct cursor attributes, struct cursor ids, struct error *err);

/* Reads the records that take the place of a header in the pipe form, wherever they are. */
int perf_read_pipe_header(struct perf_file *file, struct error *err);

bool perf_read_build_id(struct perf_file *file, uint16_t flags, struct cursor in);

/* These three name only events that have no name yet. */
bool perf_read_event_type(struct perf_file *file, struct cursor in);
bool perf_read_tracing_data(struct perf_file *file, struct cursor in);
bool perf_name_events(struct perf_file *file);
