/* Passes over the records of perf.data in file order, without copying them. */
#pragma once

#include "formats/perf/file.h"

enum perf_record_type {
    RECORD_MMAP = 1,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_TIME_CONV = 79,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

struct perf_record {
    uint32_t type;
    uint16_t flags;
    struct cursor body; /* valid until the next record is read */
};

/* Pages that it has passed leave memory, so a pass needs little however large the file is. */
struct perf_stream {
    const struct perf_file *file;
    struct cursor in;
    const uint8_t *released_up_to;
};

void perf_stream_start(struct perf_stream *stream, const struct perf_file *file);

/* 1 with a record, 0 at the end, -1 for an error. */
int perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *err);

/* From 0 to 1. */
double perf_stream_progress(const struct perf_stream *stream);

void perf_stream_free(struct perf_stream *stream);
