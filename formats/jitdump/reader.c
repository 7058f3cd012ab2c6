/* Splits a jitdump into records, and finds its way through damage. history.h says what a fork does.
 *
 * A record is taken at once if a new record or the end follows it. Otherwise it is in doubt, however sound
 * its header: a copy may have landed inside it, and then its name is made of other records' bytes. */
#include "formats/jitdump/damage.h"

#include <sys/param.h>

enum {
    EFFORT_FOR_EACH_BYTE = 16,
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

/* How far the next block boundary is from a place `skipped` bytes past the reader. It may be that place. */
static uint64_t distance_to_seam(const struct jitdump_reader *reader, uint64_t skipped)
{
    return -(reader->history.stream_size + skipped) % JITDUMP_BLOCK_SIZE;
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

/* Whether a copy starts just after the record, or at the next block boundary. */
static bool is_before_copy(struct jitdump_reader *reader, const struct jitdump_record *record,
                           const struct jitdump_stretch *stretch)
{
    uint64_t end = record->offset + record->bytes.size;
    uint64_t seam = end + distance_to_seam(reader, record->bytes.size);
    return jitdump_copy_at(reader, end).size || (seam < stretch->end && jitdump_copy_at(reader, seam).size);
}

/* Whether a record that damage follows is itself whole. */
static bool stands_alone(struct jitdump_reader *reader, const struct jitdump_record *record,
                         const struct jitdump_stretch *stretch)
{
    uint64_t end = record->offset + record->bytes.size;
    /* Its last bytes and the start of a copy may together read as a duplicate, as zeros do for a load. */
    bool shares_its_end = stretch->duplicates && stretch->first_record + JITDUMP_TYPE_AND_SIZE > end;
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
    return is_before_copy(reader, record, stretch);
}

static void skip_stretch(struct jitdump_reader *reader, const struct jitdump_stretch *stretch)
{
    uint64_t lost = stretch->end - reader->offset - stretch->duplicate_bytes;
    reader->contents.duplicate_records += stretch->duplicates;
    if (stretch->first_record == reader->input.size && jitdump_is_cut_at(reader, reader->offset)) {
        reader->contents.cut_bytes = lost;
    } else if (lost) {
        jitdump_count_gap(&reader->contents, reader->offset, lost);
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
    if (!crosses || (end == reader->input.size && record->is_certain))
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

/* The first bytes of a split record and the copy after them may together read as another record. */
static bool runs_into_copy(struct jitdump_reader *reader, uint64_t offset, uint64_t seam)
{
    struct jitdump_record record;
    return offset < seam && jitdump_read_at(reader, offset, &record) && offset + record.bytes.size > seam &&
           jitdump_copy_at(reader, seam).size;
}

/* It is remembered, so that a long run of duplicates is not searched once for each. What was new then may be
 * the copy of a record that has been taken since. */
static void find_next_new_record(struct jitdump_reader *reader)
{
    uint64_t known = reader->next_new_record;
    uint64_t seam = reader->offset + distance_to_seam(reader, 0);
    if (known > reader->offset && !has_duplicate_at(reader, known) && !runs_into_copy(reader, known, seam))
        return;
    struct jitdump_stretch ahead = jitdump_scan(reader, MAX(reader->offset, known));
    if (runs_into_copy(reader, ahead.first_record, seam))
        ahead = jitdump_scan(reader, seam);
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
    enum seam seam = jitdump_mend(reader, reader->next_new_record, &mended);
    if (seam == SEAM_MENDED)
        *record = mended;
    if (seam == SEAM_MENDED || seam == SEAM_PASSED)
        return seam == SEAM_MENDED;
    if (!(is_new && record->is_certain) && jitdump_skip_copies(reader))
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
    reader->out_of_memory = !jitdump_prefaces_pass(&reader->waiting, record, reader->arena, &reader->preface);
    return !reader->out_of_memory;
}

void jitdump_reader_free(struct jitdump_reader *reader)
{
    jitdump_history_free(&reader->history);
    jitdump_prefaces_free(&reader->waiting);
}
