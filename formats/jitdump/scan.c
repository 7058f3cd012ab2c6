/* Finds records among damaged bytes. Each judgement looks at a bounded number of records. */
#include "formats/jitdump/damage.h"

#include <sys/param.h>

enum {
    MOST_PREFACES = 2, /* a load's lines and its unwind rules */
    MOST_UNKNOWN_IN_A_ROW = 64,
    SMALL_TYPE_LIMIT = 256,
};

#define NEARBY_TIME (UINT64_C(1) << 39) /* nine minutes */

bool jitdump_read_at(const struct jitdump_reader *reader, uint64_t offset, struct jitdump_record *record)
{
    if (!jitdump_read_record(bytes_from(reader->input, offset), reader->header.swapped, reader->layout,
                             record))
        return false;
    record->offset = offset;
    return true;
}

static uint64_t end_of(const struct jitdump_record *record)
{
    return record->offset + record->bytes.size;
}

static bool is_preface(const struct jitdump_record *record)
{
    return record->type == JITDUMP_LINES || record->type == JITDUMP_UNWIND;
}

/* On a coarse clock two loads can have equal unwind records, so those go by their load. */
bool jitdump_is_duplicate(struct jitdump_reader *reader, const struct jitdump_record *record)
{
    if (!jitdump_history_holds(&reader->history, record->bytes, record->time))
        return false;
    struct jitdump_record next = *record;
    for (int i = 0; i < MOST_PREFACES && is_preface(&next); i++) {
        if (!jitdump_read_at(reader, end_of(&next), &next))
            return true;
        if (next.type == JITDUMP_LOAD)
            return jitdump_history_holds(&reader->history, next.bytes, next.time);
    }
    return true;
}

static bool is_nearby(uint64_t left, uint64_t right)
{
    return MAX(left, right) - MIN(left, right) < NEARBY_TIME;
}

bool jitdump_is_credible(const struct jitdump_record *record, uint64_t nearby_time)
{
    return record->type < SMALL_TYPE_LIMIT || is_nearby(record->time, nearby_time);
}

static bool read_known(const struct jitdump_reader *reader, uint64_t offset, struct jitdump_record *record)
{
    struct cursor in = cursor_over(bytes_from(reader->input, offset), reader->header.swapped);
    return cursor_u32(&in) < JITDUMP_TYPE_COUNT && jitdump_read_at(reader, offset, record);
}

/* Reads a record that its own fields or its successor vouch for. */
static bool read_sure(const struct jitdump_reader *reader, uint64_t offset, struct jitdump_record *record)
{
    if (!read_known(reader, offset, record))
        return false;
    uint64_t latest = reader->history.latest_time;
    bool is_timely = !latest || is_nearby(record->time, latest);
    bool is_own = record->type > JITDUMP_MOVE || record->code.pid == reader->header.pid;
    if (record->is_certain)
        return is_timely || is_own;
    if (!is_timely || !is_own)
        return false;
    struct jitdump_record next;
    return end_of(record) == reader->input.size || read_known(reader, end_of(record), &next);
}

/* Only the header of an unfinished record is there to judge. A duplicate would have an earlier time. */
static bool starts_unfinished_record(const struct jitdump_reader *reader, uint64_t offset, uint64_t time)
{
    struct cursor in = cursor_over(bytes_from(reader->input, offset), reader->header.swapped);
    uint32_t type = cursor_u32(&in);
    uint64_t size = cursor_u32(&in);
    uint64_t own_time = cursor_u64(&in);
    return !cursor_overran(&in) && type < JITDUMP_TYPE_COUNT && size >= JITDUMP_RECORD_HEADER_SIZE &&
           offset + size > reader->written_size && own_time >= time && is_nearby(own_time, time);
}

bool jitdump_continues_at(struct jitdump_reader *reader, uint64_t offset, uint64_t time)
{
    for (int i = 0; i < MOST_UNKNOWN_IN_A_ROW; i++) {
        struct jitdump_record record;
        if (offset == reader->input.size)
            return true;
        if (read_sure(reader, offset, &record))
            return !jitdump_is_duplicate(reader, &record);
        if (!jitdump_read_at(reader, offset, &record))
            return starts_unfinished_record(reader, offset, time);
        if (!jitdump_is_credible(&record, time))
            return false;
        offset = end_of(&record);
    }
    return true;
}

bool jitdump_is_cut_at(const struct jitdump_reader *reader, uint64_t offset)
{
    struct cursor in = cursor_over(bytes_from(reader->input, offset), reader->header.swapped);
    uint32_t type = cursor_u32(&in);
    uint64_t end = offset + cursor_u32(&in);
    if (offset + JITDUMP_RECORD_HEADER_SIZE > reader->written_size)
        return true;
    return type < SMALL_TYPE_LIMIT && end > reader->written_size && end != reader->input.size;
}

struct jitdump_stretch jitdump_scan(struct jitdump_reader *reader, uint64_t offset)
{
    struct jitdump_stretch stretch = {.end = reader->input.size, .first_record = reader->input.size};
    for (uint64_t at = offset; at < reader->written_size;) {
        struct jitdump_record record;
        bool is_record = read_sure(reader, at, &record);
        if (is_record && jitdump_is_duplicate(reader, &record)) {
            stretch.first_record = MIN(stretch.first_record, at);
            stretch.duplicates++;
            stretch.duplicate_bytes += record.bytes.size;
            at = end_of(&record);
        } else if (is_record && at > offset) {
            stretch.first_record = MIN(stretch.first_record, at);
            stretch.end = at;
            break;
        } else {
            at++;
        }
    }
    return stretch;
}
