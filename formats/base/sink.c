/* Fills a buffer and passes it to a descriptor or to the gzip writer. */
#include "formats/base/sink.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/base/file.h"

int sink_open(struct sink *out, int descriptor, bool is_gzip, unsigned jobs, struct error *err)
{
    *out = (struct sink){
        .buffer = malloc(SINK_CAPACITY),
        .batch = is_gzip ? malloc(SINK_CAPACITY) : NULL,
        .descriptor = descriptor,
        .is_gzip = is_gzip,
        .gzip = {.descriptor = descriptor, .jobs = jobs},
    };
    return out->buffer && (out->batch || !is_gzip) ? 0 : error_memory(err);
}

static void *compress_batch(void *context)
{
    struct sink *out = context;
    if (gzip_write(&out->gzip, bytes_of(out->batch, out->batch_size)))
        out->batch_failure = errno;
    return NULL;
}

static void start_batch(struct sink *out, size_t size)
{
    uint8_t *full = out->buffer;
    out->buffer = out->batch;
    out->batch = full;
    out->batch_size = size;
    if (out->gzip.jobs < 2 || !parallel_start(&out->compressor, compress_batch, out))
        compress_batch(out);
}

static void finish_batch(struct sink *out)
{
    parallel_finish(&out->compressor);
    if (!out->failure)
        out->failure = out->batch_failure;
}

static void flush(struct sink *out)
{
    struct bytes data = bytes_of(out->buffer, out->used);
    out->flushed += out->used;
    out->used = 0;
    finish_batch(out);
    if (out->failure || out->descriptor == SINK_NOWHERE)
        return;
    if (out->is_gzip)
        start_batch(out, data.size);
    else if (file_write_all(out->descriptor, data))
        out->failure = errno;
}

void sink_write_slowly(struct sink *out, struct bytes data)
{
    while (data.size) {
        struct bytes part = bytes_slice(data, 0, SINK_CAPACITY - out->used);
        memcpy(out->buffer + out->used, part.data, part.size);
        out->used += part.size;
        data = bytes_from(data, part.size);
        if (out->used == SINK_CAPACITY)
            flush(out);
    }
}

void sink_decimal(struct sink *out, uint64_t value)
{
    enum {
        MOST_DIGITS = 20,
    };
    size_t length = 1;
    for (uint64_t power = 10; length < MOST_DIGITS && value >= power; power *= 10)
        length++;
    uint8_t spare[MOST_DIGITS];
    bool fits = length < SINK_CAPACITY - out->used;
    uint8_t *digits = fits ? out->buffer + out->used : spare;
    size_t left = length;
    for (; left >= 2; left -= 2, value /= 100) {
        unsigned pair = value % 100;
        digits[left - 2] = (uint8_t)('0' + pair / 10);
        digits[left - 1] = (uint8_t)('0' + pair % 10);
    }
    if (left)
        digits[0] = (uint8_t)('0' + value);
    if (fits)
        out->used += length;
    else
        sink_write(out, bytes_of(spare, length));
}

void sink_format(struct sink *out, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        out->failure = ENOMEM;
        return;
    }
    sink_write(out, bytes_of(text, (size_t)length));
    free(text);
}

int sink_finish(struct sink *out, struct error *err)
{
    flush(out);
    finish_batch(out);
    if (!out->failure && out->is_gzip && gzip_finish(&out->gzip))
        out->failure = errno;
    errno = out->failure;
    return out->failure ? error_system(err, "cannot write") : 0;
}

void sink_free(struct sink *out)
{
    finish_batch(out);
    free(out->buffer);
    free(out->batch);
    out->buffer = NULL;
    out->batch = NULL;
}

void sink_scaled(struct sink *out, uint64_t value, unsigned decimals)
{
    uint64_t unit = 1;
    for (unsigned i = 0; i < decimals; i++)
        unit *= 10;
    sink_decimal(out, value / unit);
    value %= unit;
    if (value)
        sink_character(out, '.');
    for (; value && unit >= 10; value %= unit) {
        unit /= 10;
        sink_character(out, (char)('0' + value / unit));
    }
}

void sink_write_mapped(struct sink *out, struct bytes data)
{
    for (size_t offset = 0; offset < data.size; offset += SINK_CAPACITY) {
        struct bytes piece = bytes_slice(data, offset, SINK_CAPACITY);
        sink_write(out, piece);
        file_release_pages(piece);
    }
}
