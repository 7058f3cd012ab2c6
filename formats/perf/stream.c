/* Joins the stored and the compressed records of all parts of a recording into one sequence. */
#include "formats/perf/stream.h"

void perf_stream_start(struct perf_stream *stream, struct perf_file *file)
{
    *stream = (struct perf_stream){file, file->records.size, .place.framer = perf_file_framer(file)};
    for (uint32_t i = 0; i < file->parts.count; i++)
        stream->total_bytes += file->parts.items[i].size;
}

static bool start_next_part(struct perf_stream *stream)
{
    const struct perf_file *file = stream->file;
    perf_decompressor_end(&stream->decompressor, &stream->losses);
    if (stream->place.next_part == file->parts.count)
        return false;
    perf_framer_finish(&stream->place.framer);
    stream->place.passed_bytes += cursor_offset(&stream->place.framer.in);
    struct bytes part = file->parts.items[stream->place.next_part++];
    stream->place.framer = (struct perf_framer){cursor_over(part, file->swapped), .is_open_ended = true};
    return true;
}

static bool next_stored(struct perf_stream *stream, struct perf_record *record)
{
    uint64_t gaps = stream->losses.gaps;
    while (!perf_framer_next(&stream->place.framer, record, &stream->losses)) {
        if (!start_next_part(stream))
            return false;
        gaps = stream->losses.gaps;
    }
    if (stream->losses.gaps != gaps)
        perf_decompressor_lose(&stream->decompressor);
    return true;
}

static int next_of_any_type(struct perf_stream *stream, struct perf_record *record, struct error *err)
{
    for (;;) {
        if (stream->is_in_chunk) {
            int status = perf_decompressor_next(&stream->decompressor, record, &stream->losses, err);
            if (status)
                return status;
        }
        stream->is_in_chunk = false;
        if (!next_stored(stream, record))
            return 0;
        if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
            return 1;
        if (perf_decompressor_feed(&stream->decompressor, record, &stream->losses, err))
            return -1;
        stream->is_in_chunk = true;
        stream->has_met_chunk = true;
    }
}

int perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *err)
{
    int status;
    while ((status = next_of_any_type(stream, record, err)) > 0) {
        if (record->type <= RECORD_LAST_KNOWN_KERNEL || record->type == RECORD_TIME_CONV)
            return 1;
        if (record->type == RECORD_AUXTRACE)
            stream->losses.trace_bytes += cursor_u64(&record->body);
        else if (record->type == RECORD_SCHEDULER_CPU || record->type == RECORD_SCHEDULER_DOMAIN)
            stream->losses.scheduler_records++;
        else if (!perf_is_known_record(record->type))
            perf_kinds_add(&stream->losses.unknown_records, record->type);
    }
    if (status == 0)
        stream->file->losses = stream->losses;
    return status;
}

double perf_stream_progress(const struct perf_stream *stream)
{
    uint64_t done = stream->place.passed_bytes + cursor_offset(&stream->place.framer.in);
    return stream->total_bytes ? (double)done / (double)stream->total_bytes : 1;
}

void perf_stream_free(struct perf_stream *stream)
{
    perf_framer_finish(&stream->place.framer);
    perf_decompressor_free(&stream->decompressor);
}
