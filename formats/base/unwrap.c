/* Drives zlib and libzstd through one loop. */
#include "formats/base/unwrap.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/base/expansion.h"
#include "formats/base/file.h"

#define GZIP_START "\x1f\x8b\x08"

enum {
    BLOCK_SIZE = 256 << 10,
    INPUT_STEP = 1 << 20,
    RELEASE_STEP = 8 << 20,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

enum step {
    STEP_INSIDE_MEMBER,
    STEP_END_OF_MEMBER,
    STEP_DAMAGE,
    STEP_WINDOW_TOO_LARGE,
    STEP_NO_MEMORY,
};

struct decoder {
    ZSTD_DCtx *zstd;        /* NULL for gzip */
    size_t zstd_input_size; /* for its next step */
    z_stream gzip;
    bool has_gzip;
    struct cursor in;
    uint8_t *block;
    size_t filled;
    enum step step;
    bool is_done;
};

/* pzstd starts with a frame that is to be skipped. */
static bool is_zstd(struct bytes contents)
{
    struct cursor in = cursor_over(contents, __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__);
    uint32_t magic = cursor_u32(&in);
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

bool unwrap_is_needed(struct bytes contents)
{
    return bytes_start_with(contents, GZIP_START) || is_zstd(contents);
}

static enum step step_gzip(struct decoder *decoder, struct bytes input)
{
    z_stream *gzip = &decoder->gzip;
    gzip->next_in = input.data;
    gzip->avail_in = (uInt)input.size;
    gzip->next_out = decoder->block + decoder->filled;
    gzip->avail_out = (uInt)(BLOCK_SIZE - decoder->filled);
    int result = inflate(gzip, Z_NO_FLUSH);
    cursor_skip(&decoder->in, input.size - gzip->avail_in);
    decoder->filled = BLOCK_SIZE - gzip->avail_out;
    if (result == Z_STREAM_END && inflateReset(gzip) == Z_OK)
        return STEP_END_OF_MEMBER;
    if (result == Z_MEM_ERROR)
        return STEP_NO_MEMORY;
    return result == Z_OK || result == Z_BUF_ERROR ? STEP_INSIDE_MEMBER : STEP_DAMAGE;
}

static enum step step_of_zstd_error(size_t result)
{
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return STEP_WINDOW_TOO_LARGE;
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? STEP_NO_MEMORY : STEP_DAMAGE;
}

/* A call that fails does not say how much it wrote. So each gets only the input that libzstd asks for, which
 * is one block, and none while it may still hold output. */
static enum step step_zstd(struct decoder *decoder, struct bytes input)
{
    ZSTD_inBuffer in = {input.data, MIN(input.size, decoder->zstd_input_size), 0};
    ZSTD_outBuffer out = {decoder->block, BLOCK_SIZE, decoder->filled};
    size_t result = ZSTD_decompressStream(decoder->zstd, &out, &in);
    if (ZSTD_isError(result))
        return step_of_zstd_error(result);
    cursor_skip(&decoder->in, in.pos);
    decoder->filled = out.pos;
    if (result == 0)
        decoder->zstd_input_size = ZSTD_initDStream(decoder->zstd);
    else
        decoder->zstd_input_size = out.pos == out.size ? 0 : result;
    return result ? STEP_INSIDE_MEMBER : STEP_END_OF_MEMBER;
}

/* Tapes and block devices pad a file with zeros, which gzip accepts too. */
static bool is_padding(struct cursor in)
{
    while (cursor_left(&in)) {
        if (cursor_u8(&in))
            return false;
    }
    return true;
}

static void fill_block(struct decoder *decoder)
{
    decoder->filled = 0;
    while (!decoder->is_done && decoder->filled < BLOCK_SIZE) {
        struct bytes input = bytes_slice(bytes_of(decoder->in.at, cursor_left(&decoder->in)), 0, INPUT_STEP);
        decoder->step = decoder->zstd ? step_zstd(decoder, input) : step_gzip(decoder, input);
        if (decoder->step == STEP_INSIDE_MEMBER)
            decoder->is_done = cursor_left(&decoder->in) == 0 && decoder->filled < BLOCK_SIZE;
        else
            decoder->is_done = decoder->step != STEP_END_OF_MEMBER || is_padding(decoder->in);
    }
}

static int write_blocks(struct decoder *decoder, int target, content_test *is_wanted, struct error *err)
{
    const uint8_t *released_up_to = decoder->in.at;
    for (uint64_t written = 0; !decoder->is_done;) {
        fill_block(decoder);
        struct bytes block = bytes_of(decoder->block, decoder->filled);
        if (file_write_all(target, block))
            return error_system(err, "cannot keep the decompressed file in TMPDIR");
        if (written == 0 && !is_wanted(block))
            break;
        written += block.size;
        if (written > LARGEST_CONTENTS)
            return error_limit(err, "decompresses to more than %d GiB, which is the limit",
                               (int)(LARGEST_CONTENTS >> 30));
        if (expansion_check(cursor_offset(&decoder->in), written, err))
            return -1;
        if (decoder->in.at - released_up_to > RELEASE_STEP) {
            file_release_pages(bytes_of(released_up_to, (size_t)(decoder->in.at - released_up_to)));
            released_up_to = decoder->in.at;
        }
    }
    if (decoder->step == STEP_NO_MEMORY)
        return error_memory(err);
    return decoder->step == STEP_WINDOW_TOO_LARGE ? expansion_refuse_window(err) : 0;
}

static bool start_decoder(struct decoder *decoder, struct bytes contents)
{
    *decoder = (struct decoder){.in = cursor_over(contents, false), .block = malloc(BLOCK_SIZE)};
    if (!decoder->block)
        return false;
    if (!is_zstd(contents)) {
        decoder->has_gzip = inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK;
        return decoder->has_gzip;
    }
    decoder->zstd = ZSTD_createDCtx();
    if (!decoder->zstd)
        return false;
    decoder->zstd_input_size = ZSTD_initDStream(decoder->zstd);
    return !ZSTD_isError(decoder->zstd_input_size) &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG));
}

int unwrap_into(struct bytes contents, int target, content_test *is_wanted, enum wrapping_fault *fault,
                struct error *err)
{
    struct decoder decoder;
    int status = start_decoder(&decoder, contents) ? write_blocks(&decoder, target, is_wanted, err)
                                                   : error_memory(err);
    *fault = WRAPPING_SOUND;
    if (decoder.is_done && decoder.step != STEP_END_OF_MEMBER)
        *fault = decoder.step == STEP_DAMAGE ? WRAPPING_DAMAGED : WRAPPING_CUT;
    if (decoder.has_gzip)
        inflateEnd(&decoder.gzip);
    ZSTD_freeDCtx(decoder.zstd);
    free(decoder.block);
    return status;
}
