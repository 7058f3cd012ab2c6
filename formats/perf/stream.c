/* Splits the data section of perf.data into records. */
#include "formats/perf/stream.h"

#include "formats/base/file.h"

enum {
    HEADER_SIZE = 8,
    RELEASE_STEP = 8 << 20,
};

void perf_stream_start(struct perf_stream *stream, const struct perf_file *file)
{
    *stream = (struct perf_stream){.file = file, .in = cursor_over(file->records, file->swapped)};
    stream->released_up_to = stream->in.at;
}

static void release_passed_pages(struct perf_stream *stream)
{
    file_release_pages(bytes_of(stream->released_up_to, (size_t)(stream->in.at - stream->released_up_to)));
    stream->released_up_to = stream->in.at;
}

int perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *err)
{
    struct cursor *in = &stream->in;
    if (in->at - stream->released_up_to > RELEASE_STEP)
        release_passed_pages(stream);
    if (cursor_left(in) == 0)
        return 0;
    size_t offset = (size_t)(in->at - stream->file->whole.data);
    record->type = cursor_u32(in);
    record->flags = cursor_u16(in);
    uint64_t size = cursor_u16(in);
    record->body = cursor_part(in, size - HEADER_SIZE);
    if (cursor_overran(in))
        return error_at(err, offset, "a record is damaged");
    if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
        return error_set(err, "is compressed, which is not read; record without -z");
    return 1;
}

double perf_stream_progress(const struct perf_stream *stream)
{
    return (double)cursor_offset(&stream->in) / (double)stream->file->records.size;
}

void perf_stream_free(struct perf_stream *stream)
{
    release_passed_pages(stream);
}
