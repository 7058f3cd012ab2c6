/* Each block is deflated on its own and ends on a byte boundary, so blocks can simply be joined. */
#include "formats/base/gzip_writer.h"

#include <endian.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "formats/base/file.h"
#include "formats/base/parallel.h"

enum {
    RAW_DEFLATE_WINDOW = -15,
    MEMORY_LEVEL = 6, /* its tables fit the first cache */
    FLUSH_MARKER_ROOM = 16,
    /* Level 1's own lengths, but one candidate a match: a seventh faster on profiles, and 2% larger. */
    GOOD_LENGTH = 4,
    LAZY_LENGTH = 4,
    NICE_LENGTH = 8,
    CANDIDATES = 1,
};

struct block {
    struct bytes input;
    uint8_t *output; /* NULL if compression failed */
    size_t output_size;
    uint32_t checksum;
};

static void compress_block(void *context, size_t index)
{
    struct block *block = (struct block *)context + index;
    z_stream stream = {.next_in = block->input.data, .avail_in = (uInt)block->input.size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, RAW_DEFLATE_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY))
        return;
    deflateTune(&stream, GOOD_LENGTH, LAZY_LENGTH, NICE_LENGTH, CANDIDATES);
    stream.avail_out = (uInt)deflateBound(&stream, block->input.size) + FLUSH_MARKER_ROOM;
    stream.next_out = malloc(stream.avail_out);
    block->output = stream.next_out;
    if (block->output && (deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0)) {
        free(block->output);
        block->output = NULL;
    }
    block->output_size = stream.total_out;
    block->checksum = libdeflate_crc32(0, block->input.data, block->input.size);
    deflateEnd(&stream);
}

static int write_block(struct gzip_writer *writer, const struct block *block)
{
    if (!block->output) {
        errno = ENOMEM;
        return -1;
    }
    writer->checksum = (uint32_t)crc32_combine(writer->checksum, block->checksum, (z_off_t)block->input.size);
    writer->length += (uint32_t)block->input.size;
    return file_write_all(writer->descriptor, bytes_of(block->output, block->output_size));
}

int gzip_write(struct gzip_writer *writer, struct bytes batch)
{
    struct block blocks[GZIP_BATCH_SIZE / GZIP_BLOCK_SIZE];
    size_t count = 0;
    for (size_t offset = 0; offset < batch.size; offset += GZIP_BLOCK_SIZE)
        blocks[count++] = (struct block){.input = bytes_slice(batch, offset, GZIP_BLOCK_SIZE)};
    parallel_for(writer->jobs, count, compress_block, blocks);

    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4 /* fastest */, 3 /* Unix */};
    int status =
        writer->has_started ? 0 : file_write_all(writer->descriptor, bytes_of(header, sizeof header));
    writer->has_started = true;
    for (size_t i = 0; i < count; i++) {
        if (status == 0)
            status = write_block(writer, &blocks[i]);
        free(blocks[i].output);
    }
    return status;
}

int gzip_finish(struct gzip_writer *writer)
{
    static const uint8_t empty_last_block[] = {0x03, 0x00};
    const uint32_t trailer[] = {htole32(writer->checksum), htole32(writer->length)};
    if (file_write_all(writer->descriptor, bytes_of(empty_last_block, sizeof empty_last_block)))
        return -1;
    return file_write_all(writer->descriptor, bytes_of(trailer, sizeof trailer));
}
