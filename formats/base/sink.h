/* Buffered output, plain or gzip. The first failure is kept and later writes are dropped, so a writer
 * checks once, when it finishes. */
#pragma once

#include "formats/base/error.h"
#include "formats/base/gzip_writer.h"
#include "formats/base/parallel.h"

enum {
    SINK_CAPACITY = GZIP_BATCH_SIZE,
    SINK_NOWHERE = -2, /* as a descriptor, for output that is only measured */
};

struct sink {
    uint8_t *buffer;
    size_t used;
    uint64_t flushed; /* bytes before compression */
    int descriptor;
    int failure; /* an errno value */
    bool is_gzip;
    struct gzip_writer gzip;
    /* One buffer is compressed while the other fills. The task owns these and `gzip` while it runs. */
    struct background_task compressor;
    uint8_t *batch;
    size_t batch_size;
    int batch_failure;
};

/* The descriptor stays the caller's, and the sink must not move. */
int sink_open(struct sink *out, int descriptor, bool is_gzip, unsigned jobs, struct error *err);

/* Writes what is buffered, and says whether everything was written. */
int sink_finish(struct sink *out, struct error *err);

void sink_free(struct sink *out);

void sink_write_slowly(struct sink *out, struct bytes data);

static inline void sink_write(struct sink *out, struct bytes data)
{
    if (__builtin_expect(data.size >= SINK_CAPACITY - out->used, 0)) {
        sink_write_slowly(out, data);
        return;
    }
    memcpy(out->buffer + out->used, data.data, data.size);
    out->used += data.size;
}

/* For part of a mapped file, whose pages leave memory as they are written. */
void sink_write_mapped(struct sink *out, struct bytes data);

static inline void sink_text(struct sink *out, const char *text)
{
    sink_write(out, bytes_of_string(text));
}

static inline void sink_character(struct sink *out, char character)
{
    sink_write(out, bytes_of(&character, 1));
}

void sink_decimal(struct sink *out, uint64_t value);

/* `value` over 10 to the `decimals`, which are at most 19, with no zeros after the last decimal. */
void sink_scaled(struct sink *out, uint64_t value, unsigned decimals);

PRINTF_LIKE(2) void sink_format(struct sink *out, const char *format, ...);

static inline uint64_t sink_size(const struct sink *out)
{
    return out->flushed + out->used;
}
