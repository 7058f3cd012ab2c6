/* Passes over the kernel's records, and TIME_CONV, in file order. Only compressed ones are copied. */
#pragma once

#include "formats/perf/compressed.h"
#include "formats/perf/file.h"

struct perf_place {
    uint32_t next_part;
    uint64_t passed_bytes; /* in the parts before this one */
    struct perf_framer framer;
};

/* Every pass gives the same records, and needs little memory however large the file is. */
struct perf_stream {
    struct perf_file *file;
    uint64_t total_bytes;
    struct perf_place place; /* a stream that was just started may be given another's */
    bool has_met_chunk;      /* then it may not, since compressed data can only be read from its start */
    bool is_in_chunk;
    struct perf_decompressor decompressor;
    struct perf_losses losses;
};

void perf_stream_start(struct perf_stream *stream, struct perf_file *file);

/* 1 with a record, 0 at the end, -1 for an error. Damage is no error: reaching the end sets the file's
 * `losses`. */
int perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *err);

/* From 0 to 1. */
double perf_stream_progress(const struct perf_stream *stream);

void perf_stream_free(struct perf_stream *stream);

/* For a recording that does not state it: an unfinished one, or an old pipe. As `uname -m` spells it, or NULL
 * if the ELF machine, the sampled registers and the first mappings do not tell. */
const char *perf_infer_architecture(struct perf_file *file);
