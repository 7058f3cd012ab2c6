/* Splits a jitdump into records. */
#include "formats/jitdump/reader.h"

int jitdump_reader_open(struct jitdump_reader *reader, struct bytes input, enum jit_layout layout,
                        struct arena *arena, struct error *err)
{
    *reader = (struct jitdump_reader){.input = input, .layout = layout, .arena = arena};
    if (jitdump_read_header(input, &reader->header, err))
        return -1;
    reader->offset = reader->header.size;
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

bool jitdump_reader_next(struct jitdump_reader *reader, struct jitdump_record *record)
{
    struct bytes rest = bytes_from(reader->input, reader->offset);
    if (!jitdump_read_record(rest, reader->header.swapped, reader->layout, record)) {
        reader->contents.cut_bytes = rest.size;
        return false;
    }
    record->offset = reader->offset;
    reader->offset += record->bytes.size;
    count_record(&reader->contents, record);
    return true;
}

void jitdump_reader_free(struct jitdump_reader *reader)
{
    (void)reader;
}
