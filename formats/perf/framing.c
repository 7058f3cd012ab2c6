/* Splits bytes into records, and finds the way back to them after damage. */
#include "formats/perf/framing.h"

#include "formats/base/file.h"
#include "formats/base/vector.h"

enum {
    HEADER_SIZE = 8,
    KERNEL_ALIGNMENT = 8,
    LAST_CREDIBLE_TYPE = 255,
    RECORDS_TO_RESUME = 4,
    RELEASE_STEP = 8 << 20,
    CACHE_LINE_SIZE = 64,
    PREFETCH_DISTANCE = 4096,
    PREFETCHED_HEAD_SIZE = 384, /* up to the end of the registers */
};

void perf_kinds_add(struct perf_kinds *kinds, uint64_t number)
{
    kinds->total++;
    for (uint32_t i = 0; i < kinds->number_count; i++) {
        if (kinds->numbers[i] == number)
            return;
    }
    if (kinds->number_count < COUNT_OF(kinds->numbers))
        kinds->numbers[kinds->number_count++] = number;
    else
        kinds->has_more_numbers = true;
}

static uint64_t payload_size(uint32_t type, struct cursor body)
{
    if (type == RECORD_TRACING_DATA)
        return cursor_u32(&body);
    return type == RECORD_AUXTRACE ? cursor_u64(&body) : 0;
}

enum perf_framing perf_frame_record(struct cursor *in, struct perf_record *record)
{
    struct cursor ahead = *in;
    record->is_cut = false;
    record->type = cursor_u32(&ahead);
    record->flags = cursor_u16(&ahead);
    uint16_t size = cursor_u16(&ahead);
    if (cursor_overran(&ahead))
        return FRAMING_CUT;
    if (size < HEADER_SIZE || record->type == 0 || record->type > LAST_CREDIBLE_TYPE)
        return FRAMING_DAMAGED;
    record->body = cursor_part(&ahead, size - HEADER_SIZE);
    if (record->type >= RECORD_FIRST_OWN)
        record->body.end += cursor_bytes(&ahead, payload_size(record->type, record->body)).size;
    if (cursor_overran(&ahead))
        return FRAMING_CUT;
    in->at = ahead.at;
    return FRAMING_WHOLE;
}

static bool is_credible(const struct perf_record *record)
{
    size_t size = cursor_left(&record->body);
    if (record->type < RECORD_FIRST_OWN && (size == 0 || size % KERNEL_ALIGNMENT))
        return false;
    return perf_is_known_record(record->type) && (record->type != RECORD_FINISHED_ROUND || size == 0);
}

static bool starts_credible_run(struct cursor in)
{
    struct perf_record record;
    for (int count = 0; count < RECORDS_TO_RESUME && cursor_left(&in); count++) {
        if (perf_frame_record(&in, &record) != FRAMING_WHOLE || !is_credible(&record))
            return false;
    }
    return true;
}

/* One byte could as well be the start of a header, whose second byte is 0. */
static bool is_text(struct cursor in)
{
    if (cursor_left(&in) < 2)
        return false;
    while (cursor_left(&in)) {
        uint8_t byte = cursor_u8(&in);
        if (byte == 0xff || (byte < ' ' && (byte == 0 || !strchr("\t\n\r\033", byte))))
            return false;
    }
    return true;
}

static void release_passed_pages(struct perf_framer *framer)
{
    size_t passed = cursor_offset(&framer->in);
    if (!framer->keeps_pages)
        file_release_pages(bytes_from(bytes_of(framer->in.start, passed), framer->released_bytes));
    framer->released_bytes = passed;
}

/* perf does not align its own records, so a record may start at any byte. */
static void skip_gap(struct perf_framer *framer, struct perf_losses *losses)
{
    size_t start = cursor_offset(&framer->in);
    do
        cursor_skip(&framer->in, 1);
    while (!starts_credible_run(framer->in));
    if (losses->gaps++ == 0)
        losses->first_gap_offset = framer->file_offset + start;
    losses->gap_bytes += cursor_offset(&framer->in) - start;
}

/* The whole zstd blocks of a cut chunk may hold hundreds of samples. */
static bool take_cut_record(struct cursor *in, struct perf_record *record, struct perf_losses *losses)
{
    struct bytes rest = cursor_rest(in);
    losses->cut_bytes += rest.size;
    record->is_cut = true;
    record->body = cursor_over(bytes_from(rest, HEADER_SIZE), in->swapped);
    return rest.size > HEADER_SIZE &&
           (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2);
}

/* Only a record's header says where the next starts, so a pass would wait for memory at each. Small records
 * are fetched whole, well ahead. Large ones are mostly of one size. */
static void prefetch_records(const struct cursor *in, size_t last_size)
{
    size_t start = last_size < PREFETCH_DISTANCE ? PREFETCH_DISTANCE : last_size;
    size_t end = start + (last_size < PREFETCH_DISTANCE ? last_size : PREFETCHED_HEAD_SIZE);
    for (size_t at = start; at < end && at < cursor_left(in); at += CACHE_LINE_SIZE)
        __builtin_prefetch(in->at + at);
}

bool perf_framer_next(struct perf_framer *framer, struct perf_record *record, struct perf_losses *losses)
{
    struct cursor *in = &framer->in;
    if (cursor_offset(in) - framer->released_bytes > RELEASE_STEP)
        release_passed_pages(framer);
    while (cursor_left(in)) {
        enum perf_framing framing = perf_frame_record(in, record);
        if (framing == FRAMING_WHOLE) {
            prefetch_records(in, RECORD_HEADER_SIZE + cursor_left(&record->body));
            return true;
        }
        if (framer->is_open_ended && is_text(*in))
            losses->text_bytes += cursor_rest(in).size;
        else if (framer->is_open_ended && framing == FRAMING_CUT)
            return take_cut_record(in, record, losses);
        else
            skip_gap(framer, losses);
    }
    return false;
}

void perf_framer_finish(struct perf_framer *framer)
{
    if (cursor_offset(&framer->in) > RELEASE_STEP)
        release_passed_pages(framer);
}
