/* The samples of a compressed recording, kept in memory from one pass for the next. */
#pragma once

#include "formats/perf/stream.h"

/* A zeroed one keeps nothing. */
struct kept_samples {
    uint8_t *memory;
    size_t size;
};

/* Keeps nothing if the recording is not compressed, or there is no room. */
void kept_samples_start(struct kept_samples *kept, const struct perf_file *file);

/* `record` is a sample, fresh from a stream. Past MOST_KEPT_SAMPLE_BYTES, all are let go. */
void kept_samples_add(struct kept_samples *kept, const struct perf_file *file,
                      const struct perf_record *record);

/* Makes a stream that was just started give the samples that were added once `size` was `from`. */
void kept_samples_replay(const struct kept_samples *kept, size_t from, struct perf_stream *stream);

void kept_samples_free(struct kept_samples *kept);
