/* Splits a jitdump into records, and finds its way through damage. history.h says what a fork does.
 *
 * A record is taken at once if a new record or the end follows it. Otherwise it is in doubt, however sound
 * its header: a copy may have landed inside it, and then its name is made of other records' bytes. */
#include "formats/jitdump/reader.h"

#include <sys/param.h>

#include "formats/jitdump/scan.h"

enum {
    EFFORT_FOR_EACH_BYTE = 16,
    TYPE_AND_SIZE = 8,
};

/* What a block boundary inside a record in doubt turned out to hold. */
enum seam {
    SEAM_CLEAN,    /* no copy */
    SEAM_MENDED,   /* the record is whole, and the reader has passed it */
    SEAM_PASSED,   /* the reader has passed the copies, with no record to give yet */
    SEAM_UNPROVEN, /* a copy, but not the rest of the record */
};

int jitdump_reader_open(struct jitdump_reader *reader, struct bytes input, enum jit_layout layout,
                        struct arena *arena, struct error *err)
{
    *reader = (struct jitdump_reader){.input = input, .layout = layout, .arena = arena};
    if (jitdump_read_header(input, &reader->header, err))
        return -1;
    reader->offset = reader->header.size;
    reader->written_size = input.size;
    while (input.data[reader->written_size - 1] == 0) /* the magic number stops this */
        reader->written_size--;
    reader->history.effort_left = (int64_t)input.size * EFFORT_FOR_EACH_BYTE;
    jitdump_history_add(&reader->history, bytes_slice(input, 0, reader->header.size), 0);
    return 0;
}

static void count_record(struct jitdump_contents *contents, const struct jitdump_record *record)
{
    if (record->type < JITDUMP_TYPE_COUNT)
        contents->counts[record->type]++;
    else
        contents->unknown_records++;
    if (record->type == JITDUMP_LOAD || record->type == JITDUMP_MOVE)
        contents->layouts |= record->code.layout;
}

static void count_gap(struct jitdump_contents *contents, uint64_t offset, uint64_t size)
{
    if (contents->gaps++ == 0)
        contents->first_gap_offset = offset;
    contents->gap_bytes += size;
}

static void count_copies(struct jitdump_contents *contents, uint64_t offset, struct jitdump_copy copies)
{
    contents->duplicate_records += copies.records;
    if (copies.size == copies.record_bytes)
        return;
    count_gap(contents, offset, copies.size - copies.record_bytes);
    contents->fork_gaps++;
}

/* Extends `copies`, which start at `offset`, by one more. False if none follows. */
static bool add_copy(struct jitdump_reader *reader, uint64_t offset, struct jitdump_copy *copies)
{
    struct jitdump_copy copy =
        jitdump_history_find_copy(&reader->history, bytes_from(reader->input, offset + copies->size));
    copies->size += copy.size;
    copies->records += copy.records;
    copies->record_bytes += copy.record_bytes;
    return copy.size != 0;
}

static bool starts_copy(struct jitdump_reader *reader, uint64_t offset)
{
    return add_copy(reader, offset, &(struct jitdump_copy){0});
}

/* Passes the copies that lie between two records. A part of a record may repeat by chance, so it counts
 * only if the dump goes on properly after it. */
static bool skip_copies(struct jitdump_reader *reader)
{
    struct jitdump_copy copies = {0};
    struct jitdump_copy proven = {0};
    bool continues = false;
    while (!continues && add_copy(reader, reader->offset, &copies)) {
        uint64_t end = reader->offset + copies.size;
        continues = jitdump_continues_at(reader, end, reader->history.latest_time);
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
    uint8_t start[TYPE_AND_SIZE] = {0};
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

/* Tries to read the record at the reader's offset as a head up to `seam`, any copies, and a tail. `end` is
 * where the next new record starts. */
static enum seam mend_at(struct jitdump_reader *reader, uint64_t seam, uint64_t end,
                         struct jitdump_record *record)
{
    struct bytes head = bytes_slice(reader->input, reader->offset, seam - reader->offset);
    struct jitdump_copy copies = {0};
    struct jitdump_copy before_tail = {0};
    struct bytes tail = {0};
    /* A short tail may also be the start of a copy, so the last place that fits is the one. */
    for (bool is_copy = true; is_copy && seam + copies.size < end;) {
        struct jitdump_copy before = copies;
        struct bytes rest = bytes_slice(reader->input, seam + copies.size, end - seam - copies.size);
        struct bytes found = find_tail(reader, head, seam + copies.size, end);
        is_copy = add_copy(reader, seam, &copies);
        /* With no record after it, a tail must end the file, and not be a possible copy. */
        bool is_doubtful = end == reader->input.size && (is_copy || found.size < rest.size);
        if (found.size && !is_doubtful) {
            tail = found;
            before_tail = before;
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
    if (jitdump_history_find_copy(&reader->history, head).size == head.size && head.size > TYPE_AND_SIZE)
        return SEAM_UNPROVEN; /* the head is no record's, but itself a copy */
    count_copies(&reader->contents, seam, copies);
    reader->contents.cut_bytes = head.size;
    reader->offset = reader->input.size;
    return SEAM_PASSED;
}

/* Tries each block boundary that the record at the reader's offset may cross. */
static enum seam mend(struct jitdump_reader *reader, uint64_t end, struct jitdump_record *record)
{
    struct bytes rest = bytes_from(reader->input, reader->offset);
    uint64_t reach = MAX(joined_size(rest, rest, reader->header.swapped), TYPE_AND_SIZE);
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

/* Zeros that replace the end of a load look like the end of its name, then code and padding. */
static bool may_have_lost_its_name(const struct jitdump_record *record)
{
    const struct jitdump_code *code = &record->code;
    struct cursor in = cursor_over(record->bytes, false);
    cursor_seek(&in, (uint64_t)(code->name.data - record->bytes.data) + code->name.size + 1);
    if (cursor_left(&in) == 0)
        return false;
    while (cursor_left(&in)) {
        if (cursor_u8(&in))
            return !record->is_certain;
    }
    return true;
}

/* Whether a record that damage follows is itself whole. */
static bool stands_alone(struct jitdump_reader *reader, const struct jitdump_record *record,
                         const struct jitdump_stretch *stretch)
{
    uint64_t end = record->offset + record->bytes.size;
    /* Its last bytes and the start of a copy may together read as a duplicate, as zeros do for a load. */
    bool shares_its_end =
        stretch->duplicates && stretch->first_record + TYPE_AND_SIZE > end && starts_copy(reader, end);
    if (record->type >= JITDUMP_TYPE_COUNT || (stretch->first_record < end && !shares_its_end))
        return false;
    if (record->type == JITDUMP_LOAD && may_have_lost_its_name(record))
        return false;
    bool is_preface = record->type == JITDUMP_LINES || record->type == JITDUMP_UNWIND;
    if (is_preface && end > reader->written_size)
        return false;
    if (!stretch->duplicates || stretch->first_record == end)
        return true;
    /* Duplicates that neither a copy nor a later seam explains came in somewhere, perhaps in this record. */
    uint64_t to_seam = -(reader->history.stream_size + record->bytes.size) % JITDUMP_BLOCK_SIZE;
    return starts_copy(reader, end) || (end + to_seam < stretch->end && starts_copy(reader, end + to_seam));
}

static void skip_stretch(struct jitdump_reader *reader, const struct jitdump_stretch *stretch)
{
    uint64_t lost = stretch->end - reader->offset - stretch->duplicate_bytes;
    reader->contents.duplicate_records += stretch->duplicates;
    if (stretch->first_record == reader->input.size && jitdump_is_cut_at(reader, reader->offset)) {
        reader->contents.cut_bytes = lost;
    } else if (lost) {
        count_gap(&reader->contents, reader->offset, lost);
        /* Bytes that only repeats follow are the start of a copy, and do not move the block boundaries. */
        bool is_copy = stretch->duplicates && reader->offset + lost == stretch->first_record;
        reader->history.stream_size += is_copy ? 0 : lost;
        reader->is_after_gap = true;
    }
    reader->offset = stretch->end;
}

static bool is_confirmed(struct jitdump_reader *reader, const struct jitdump_record *record)
{
    return jitdump_is_credible(record, reader->history.latest_time) &&
           jitdump_continues_at(reader, record->offset + record->bytes.size, record->time);
}

/* A record that crosses a block boundary needs the strongest witness. One of an unknown type may be the
 * start of a copy, which is the middle of another record. */
static bool is_beyond_doubt(struct jitdump_reader *reader, const struct jitdump_record *record)
{
    uint64_t end = record->offset + record->bytes.size;
    bool crosses = reader->history.stream_size % JITDUMP_BLOCK_SIZE + record->bytes.size > JITDUMP_BLOCK_SIZE;
    if (record->type >= JITDUMP_TYPE_COUNT)
        return false;
    if (!crosses || end == reader->input.size)
        return is_confirmed(reader, record);
    struct jitdump_record next;
    return record->is_certain && jitdump_read_at(reader, end, &next) && next.is_certain &&
           !jitdump_is_duplicate(reader, &next);
}

/* The last resort, for a record in doubt or, if it is NULL, for bytes that are none. True if it is kept. */
static bool keep_or_skip(struct jitdump_reader *reader, const struct jitdump_record *record, enum seam seam)
{
    if (!record || reader->has_duplicates_ahead ||
        reader->next_new_record < record->offset + record->bytes.size || !is_confirmed(reader, record)) {
        struct jitdump_stretch stretch = jitdump_scan(reader, reader->offset);
        if (!record || seam != SEAM_CLEAN || !stands_alone(reader, record, &stretch)) {
            skip_stretch(reader, &stretch);
            return false;
        }
    }
    reader->offset += record->bytes.size;
    return true;
}

static bool has_duplicate_at(struct jitdump_reader *reader, uint64_t offset)
{
    struct jitdump_record record;
    return jitdump_read_at(reader, offset, &record) && jitdump_is_duplicate(reader, &record);
}

/* It is remembered, so that a long run of duplicates is not searched once for each. What was new then may be
 * the copy of a record that has been taken since. */
static void find_next_new_record(struct jitdump_reader *reader)
{
    if (reader->next_new_record > reader->offset && !has_duplicate_at(reader, reader->next_new_record))
        return;
    struct jitdump_stretch ahead = jitdump_scan(reader, MAX(reader->offset, reader->next_new_record));
    reader->next_new_record = ahead.end;
    reader->has_duplicates_ahead = ahead.duplicates != 0;
}

/* Moves on, and returns true if that was past a new record. */
static bool step(struct jitdump_reader *reader, struct jitdump_record *record)
{
    uint64_t start = reader->offset;
    bool is_record = jitdump_read_at(reader, start, record);
    bool is_duplicate = is_record && jitdump_is_duplicate(reader, record);
    bool is_new = is_record && !is_duplicate;
    if (is_new && is_beyond_doubt(reader, record)) {
        reader->offset += record->bytes.size;
        return true;
    }
    find_next_new_record(reader);
    struct jitdump_record mended;
    enum seam seam = mend(reader, reader->next_new_record, &mended);
    if (seam == SEAM_MENDED)
        *record = mended;
    if (seam == SEAM_MENDED || seam == SEAM_PASSED)
        return seam == SEAM_MENDED;
    if (!(is_new && record->is_certain) && skip_copies(reader))
        return false;
    if (is_duplicate) {
        reader->contents.duplicate_records++;
        reader->offset += record->bytes.size;
        return false;
    }
    return keep_or_skip(reader, is_new ? record : NULL, seam);
}

bool jitdump_reader_next(struct jitdump_reader *reader, struct jitdump_record *record)
{
    bool found = false;
    while (!found && !reader->out_of_memory && reader->offset < reader->input.size) {
        found = step(reader, record);
        if (found)
            jitdump_history_add(&reader->history, record->bytes, record->time);
        reader->out_of_memory |= reader->history.out_of_memory;
    }
    if (!found || reader->out_of_memory)
        return false;
    record->follows_gap = reader->is_after_gap;
    reader->is_after_gap = false;
    count_record(&reader->contents, record);
    return true;
}

void jitdump_reader_free(struct jitdump_reader *reader)
{
    jitdump_history_free(&reader->history);
}
