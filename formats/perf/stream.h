/* Passes over the kernel's records, and TIME_CONV, in file order. Only compressed ones are copied. */
#pragma once

#include "formats/perf/compressed.h"
#include "formats/perf/file.h"

/* Every pass gives the same records, and needs little memory however large the file is. */
struct perf_stream {
    struct perf_file *file;
    uint32_t next_part;
    uint64_t passed_bytes; /* in the parts before this one */
    struct perf_framer framer;
    struct perf_decompressor decompressor;
    bool is_in_chunk;
    bool has_met_chunk;
    struct perf_losses losses;
};

void perf_stream_start(struct perf_stream *stream, struct perf_file *file);

/* 1 with a record, 0 at the end, -1 for an error. Damage is no error: reaching the end sets the file's
 * `losses`. */
int perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *err);

struct perf_place {
    uint32_t next_part;
    uint64_t passed_bytes;
    struct perf_framer framer;
};

/* False after compressed data, which can only be read from its start. */
bool perf_stream_tell(const struct perf_stream *stream, struct perf_place *place);

/* For a stream that was just started. */
void perf_stream_seek(struct perf_stream *stream, const struct perf_place *place);

/* From 0 to 1. */
double perf_stream_progress(const struct perf_stream *stream);

void perf_stream_free(struct perf_stream *stream);
