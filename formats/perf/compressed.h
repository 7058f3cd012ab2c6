/* The records inside the compressed records of `perf record -z`. They are chunks of one zstd stream that is
 * never closed, and a record may straddle chunks. */
#pragma once

#include "formats/base/error.h"
#include "formats/perf/framing.h"

/* A zeroed one is ready, and takes no memory until it is fed. */
struct perf_decompressor {
    struct ZSTD_DCtx_s *context;
    uint8_t *buffer;
    struct cursor output; /* the part of the buffer that is not yet read */
    struct bytes input;
    bool has_more; /* the chunk may give more output */
    bool is_lost;  /* after damage, nothing can be decoded until a new frame starts */
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t records_out;
};

/* Takes the next compressed record, once the one before has given all its records. */
int perf_decompressor_feed(struct perf_decompressor *decompressor, const struct perf_record *chunk,
                           struct perf_losses *losses, struct error *err);

/* 1 with a record, 0 when it needs another chunk, -1 past a limit. */
int perf_decompressor_next(struct perf_decompressor *decompressor, struct perf_record *record,
                           struct perf_losses *losses, struct error *err);

/* Says that a chunk may have gone missing. The stream has no checksum, so what follows would decode to wrong
 * records. */
void perf_decompressor_lose(struct perf_decompressor *decompressor);

/* Ends one stream, ready for another. */
void perf_decompressor_end(struct perf_decompressor *decompressor, struct perf_losses *losses);

void perf_decompressor_free(struct perf_decompressor *decompressor);
