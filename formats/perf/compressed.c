/* Decompresses records through one small buffer. */
#include "formats/perf/compressed.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/base/expansion.h"

enum {
    BUFFER_SIZE = 256 << 10, /* a zstd block and the largest record fit, and it stays in the CPU's cache */
};

static struct bytes data_of_chunk(const struct perf_record *chunk)
{
    struct cursor in = chunk->body;
    if (chunk->type == RECORD_COMPRESSED)
        return cursor_rest(&in);
    uint64_t size = cursor_u64(&in);
    return chunk->is_cut ? bytes_slice(cursor_rest(&in), 0, size) : cursor_bytes(&in, size);
}

static bool prepare(struct perf_decompressor *decompressor, bool swapped)
{
    decompressor->context = ZSTD_createDCtx();
    decompressor->buffer = malloc(BUFFER_SIZE);
    if (!decompressor->context || !decompressor->buffer ||
        ZSTD_isError(ZSTD_DCtx_setParameter(decompressor->context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG)))
        return false;
    decompressor->output = cursor_over(bytes_of(decompressor->buffer, 0), swapped);
    return true;
}

int perf_decompressor_feed(struct perf_decompressor *decompressor, const struct perf_record *chunk,
                           struct perf_losses *losses, struct error *err)
{
    if (!decompressor->context && !prepare(decompressor, chunk->body.swapped))
        return error_memory(err);
    struct bytes data = data_of_chunk(chunk);
    if (data.size == 0 && cursor_left(&chunk->body) > 2 * sizeof(uint64_t))
        perf_decompressor_lose(decompressor);
    if (decompressor->is_lost && !bytes_start_with(data, ZSTD_FRAME_START)) {
        losses->undecodable_bytes += cursor_left(&chunk->body);
        return 0;
    }
    decompressor->is_lost = false;
    decompressor->input = data;
    decompressor->bytes_in += data.size;
    decompressor->has_more = data.size > 0; /* libzstd fails after some calls that can make no progress */
    return 0;
}

void perf_decompressor_lose(struct perf_decompressor *decompressor)
{
    if (decompressor->context)
        ZSTD_DCtx_reset(decompressor->context, ZSTD_reset_session_only);
    decompressor->output.at = decompressor->output.end;
    decompressor->has_more = false;
    decompressor->is_lost = true;
}

static void give_up_chunk(struct perf_decompressor *decompressor, struct perf_losses *losses)
{
    losses->undecodable_bytes += decompressor->input.size ? decompressor->input.size : 1;
    perf_decompressor_lose(decompressor);
}

static int refill(struct perf_decompressor *decompressor, struct perf_losses *losses, struct error *err)
{
    struct bytes kept = cursor_rest(&decompressor->output);
    if (kept.size == BUFFER_SIZE) {
        give_up_chunk(decompressor, losses);
        return 0;
    }
    memmove(decompressor->buffer, kept.data, kept.size);
    ZSTD_inBuffer in = {decompressor->input.data, decompressor->input.size, 0};
    ZSTD_outBuffer out = {decompressor->buffer, BUFFER_SIZE, kept.size};
    size_t result = ZSTD_decompressStream(decompressor->context, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return expansion_refuse_window(err);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return error_memory(err);
    if (ZSTD_isError(result)) {
        give_up_chunk(decompressor, losses);
        return 0;
    }
    decompressor->input = bytes_from(decompressor->input, in.pos);
    decompressor->output = cursor_over(bytes_of(decompressor->buffer, out.pos), decompressor->output.swapped);
    decompressor->has_more = decompressor->input.size || (result && out.pos == out.size);
    decompressor->bytes_out += out.pos - kept.size;
    if (decompressor->records_out > FREE_RECORDS + MOST_RECORDS_A_BYTE * decompressor->bytes_in)
        return error_limit(err, "holds more than %d records a compressed byte, which is the limit",
                           MOST_RECORDS_A_BYTE);
    return expansion_check(decompressor->bytes_in, decompressor->bytes_out, err);
}

int perf_decompressor_next(struct perf_decompressor *decompressor, struct perf_record *record,
                           struct perf_losses *losses, struct error *err)
{
    for (;;) {
        enum perf_framing framing = perf_frame_record(&decompressor->output, record);
        if (framing == FRAMING_WHOLE) {
            decompressor->records_out++;
            return 1;
        }
        if (framing == FRAMING_DAMAGED)
            give_up_chunk(decompressor, losses);
        if (!decompressor->has_more)
            return 0;
        if (refill(decompressor, losses, err))
            return -1;
    }
}

void perf_decompressor_end(struct perf_decompressor *decompressor, struct perf_losses *losses)
{
    losses->cut_bytes += cursor_left(&decompressor->output);
    perf_decompressor_lose(decompressor);
    decompressor->is_lost = false;
}

void perf_decompressor_free(struct perf_decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->context);
    free(decompressor->buffer);
}
