/* Finds where copies end, and where the record that they split goes on. */
#include "formats/jitdump/damage.h"

#include <sys/param.h>

void jitdump_count_gap(struct jitdump_contents *contents, uint64_t offset, uint64_t size)
{
    if (contents->gaps++ == 0)
        contents->first_gap_offset = offset;
    contents->gap_bytes += size;
}

static void count_copies(struct jitdump_contents *contents, uint64_t offset, struct jitdump_run copies)
{
    contents->duplicate_records += copies.records;
    if (copies.size == copies.record_bytes)
        return;
    jitdump_count_gap(contents, offset, copies.size - copies.record_bytes);
    contents->fork_gaps++;
}

/* A part of a record may repeat by chance, so it counts only if the dump goes on properly after it. */
bool jitdump_skip_copies(struct jitdump_reader *reader)
{
    struct jitdump_run_search search =
        jitdump_search_runs(&reader->history, bytes_from(reader->input, reader->offset));
    struct jitdump_run copies = {0};
    struct jitdump_run proven = {0};
    bool continues = false;
    while (!continues && jitdump_next_run(&search, &copies)) {
        uint64_t end = reader->offset + copies.size;
        continues = copies.size && jitdump_continues_at(reader, end, reader->history.latest_time);
        if (copies.records > proven.records || (continues && end < reader->input.size))
            proven = copies;
    }
    if (continues && copies.size >= JITDUMP_RECORD_HEADER_SIZE)
        proven = copies;
    count_copies(&reader->contents, reader->offset, proven);
    reader->offset += proven.size;
    return proven.size != 0;
}

/* The size that a record claims, when its first bytes are `head` and it goes on with `rest`. */
static uint64_t joined_size(struct bytes head, struct bytes rest, bool swapped)
{
    uint8_t start[JITDUMP_TYPE_AND_SIZE] = {0};
    head = bytes_slice(head, 0, sizeof start);
    rest = bytes_slice(rest, 0, sizeof start - head.size);
    memcpy(start, head.data, head.size);
    memcpy(start + head.size, rest.data, rest.size);
    struct cursor in = cursor_over(bytes_of(start, sizeof start), swapped);
    cursor_skip(&in, sizeof(uint32_t));
    return cursor_u32(&in);
}

static bool is_at(const struct jitdump_reader *reader, uint64_t offset, struct bytes wanted)
{
    return bytes_equal(wanted, bytes_slice(reader->input, offset, wanted.size));
}

/* The tail that starts at `offset`, or nothing. Whoever wrote the next new record, at `end`, wrote the true
 * tail just before it. Or that record is this one again, made of a second tail and bytes like the head. */
static struct bytes find_tail(const struct jitdump_reader *reader, struct bytes head, uint64_t offset,
                              uint64_t end)
{
    struct bytes rest = bytes_from(reader->input, offset);
    uint64_t size = joined_size(head, rest, reader->header.swapped);
    if (size <= head.size || size - head.size > rest.size)
        return (struct bytes){0};
    struct bytes tail = bytes_slice(rest, 0, size - head.size);
    bool fits = (offset + tail.size <= end && is_at(reader, end - tail.size, tail)) ||
                (is_at(reader, end, head) && is_at(reader, end + head.size, tail));
    return fits ? tail : (struct bytes){0};
}

static bool join(struct jitdump_reader *reader, struct bytes head, struct bytes tail,
                 struct jitdump_record *record)
{
    struct bytes whole = bytes_of(head.data, head.size + tail.size);
    reader->history.effort_left -= (int64_t)whole.size;
    if (tail.data != head.data + head.size) {
        uint8_t *joined = arena_allocate(reader->arena, whole.size);
        if (!joined) {
            reader->out_of_memory = true;
            return false;
        }
        memcpy(joined, head.data, head.size);
        memcpy(joined + head.size, tail.data, tail.size);
        whole.data = joined;
    }
    return jitdump_read_record(whole, reader->header.swapped, reader->layout, record) &&
           (record->is_certain || record->type == JITDUMP_LINES) &&
           !jitdump_history_holds(&reader->history, whole, record->time);
}

static bool is_all_copies(struct jitdump_reader *reader, struct bytes part)
{
    struct jitdump_run_search search = jitdump_search_runs(&reader->history, part);
    for (struct jitdump_run copies; jitdump_next_run(&search, &copies);) {
        if (copies.size == part.size)
            return true;
    }
    return false;
}

/* Tries to read the record at the reader's offset as a head up to `seam`, any copies, and a tail. `end` is
 * where the next new record starts. */
static enum seam mend_at(struct jitdump_reader *reader, uint64_t seam, uint64_t end,
                         struct jitdump_record *record)
{
    struct bytes head = bytes_slice(reader->input, reader->offset, seam - reader->offset);
    struct jitdump_run_search search = jitdump_search_runs(&reader->history, bytes_from(reader->input, seam));
    struct jitdump_run copies = {0};
    struct jitdump_run before_tail = {0};
    struct bytes tail = {0};
    /* A short tail may also be the start of a copy, so the last place that fits is the one, unless a certain
     * copy follows an earlier. */
    while (jitdump_next_run(&search, &copies) && seam + copies.size < end) {
        uint64_t offset = seam + copies.size;
        struct bytes found = find_tail(reader, head, offset, end);
        /* With no record after it, a tail must end the file, and not be a possible copy. */
        bool is_doubtful = end == reader->input.size && (search.open_count || offset + found.size < end);
        if (found.size && !is_doubtful) {
            tail = found;
            before_tail = copies;
            if (jitdump_copy_at(reader, offset + tail.size).records)
                break;
        }
    }
    if (tail.size && join(reader, head, tail, record)) {
        count_copies(&reader->contents, seam, before_tail);
        reader->contents.spliced_records += before_tail.size != 0;
        record->offset = reader->offset;
        reader->offset = seam + before_tail.size + tail.size;
        return SEAM_MENDED;
    }
    /* If the copies happen to end as the head does, the whole record lies at their end. */
    if (copies.size && end == reader->offset + copies.size && is_at(reader, end, head)) {
        count_copies(&reader->contents, seam, copies);
        reader->offset = end;
        return SEAM_PASSED;
    }
    if (seam + copies.size < reader->input.size)
        return copies.size ? SEAM_UNPROVEN : SEAM_CLEAN;
    if (head.size > JITDUMP_TYPE_AND_SIZE && is_all_copies(reader, head))
        return SEAM_UNPROVEN; /* the head is no record's, but itself a copy */
    count_copies(&reader->contents, seam, copies);
    reader->contents.cut_bytes = head.size;
    reader->offset = reader->input.size;
    return SEAM_PASSED;
}

enum seam jitdump_mend(struct jitdump_reader *reader, uint64_t end, struct jitdump_record *record)
{
    struct bytes rest = bytes_from(reader->input, reader->offset);
    uint64_t reach = MAX(joined_size(rest, rest, reader->header.swapped), JITDUMP_TYPE_AND_SIZE);
    reach = MIN(reach, end - reader->offset);
    enum seam worst = SEAM_CLEAN;
    for (uint64_t head_size = JITDUMP_BLOCK_SIZE - reader->history.stream_size % JITDUMP_BLOCK_SIZE;
         head_size < reach; head_size += JITDUMP_BLOCK_SIZE) {
        if (reader->history.effort_left <= 0)
            return SEAM_UNPROVEN;
        enum seam seam = mend_at(reader, reader->offset + head_size, end, record);
        if (seam == SEAM_MENDED || seam == SEAM_PASSED)
            return seam;
        worst = MAX(worst, seam);
    }
    return worst;
}
