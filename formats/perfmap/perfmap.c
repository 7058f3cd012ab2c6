/* Reads perf maps. */
#include "formats/perfmap/perfmap.h"

#include "formats/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    RECOGNITION_BYTES = 1 << 16,
};

static bool parse_line(struct bytes line, struct perfmap_entry *entry)
{
    struct cursor in = cursor_over(line, false);
    text_skip_blanks(&in);
    if (!text_read_hex(&in, &entry->address) || !text_skip_blanks(&in) || !text_read_hex(&in, &entry->size))
        return false;
    if (!text_skip_blanks(&in))
        return false;
    entry->name = cursor_rest(&in);
    return entry->address <= UINT64_MAX - entry->size;
}

void perfmap_reader_open(struct perfmap_reader *reader, struct bytes contents)
{
    if (bytes_start_with(contents, BYTE_ORDER_MARK))
        contents = bytes_from(contents, strlen(BYTE_ORDER_MARK));
    *reader = (struct perfmap_reader){.in = cursor_over(contents, false)};
}

bool perfmap_reader_next(struct perfmap_reader *reader, struct perfmap_entry *entry)
{
    while (cursor_left(&reader->in)) {
        struct bytes line = text_read_line(&reader->in);
        reader->line_number++;
        if (parse_line(line, entry)) {
            entry->is_unterminated = line.data + line.size == reader->in.end;
            return true;
        }
        if (line.size && reader->skipped_lines++ == 0)
            reader->first_skipped_line = reader->line_number;
    }
    return false;
}

bool perfmap_is_map(struct bytes contents)
{
    struct perfmap_reader reader;
    struct perfmap_entry entry;
    uint64_t entries = 0;
    perfmap_reader_open(&reader, bytes_slice(contents, 0, RECOGNITION_BYTES));
    while (perfmap_reader_next(&reader, &entry))
        entries++;
    return entries > reader.skipped_lines;
}
