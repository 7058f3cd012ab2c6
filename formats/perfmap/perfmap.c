/* Reads and writes perf maps. */
#include "formats/perfmap/perfmap.h"

#include <inttypes.h>

#include "formats/base/text.h"
#include "formats/base/vector.h"

enum {
    RECOGNITION_BYTES = 1 << 16,
    LOWEST_CODE_ADDRESS = 0x1000,
    SYMBOL_LIST_DIGITS = 16,
};

/* V8 puts source text in these names, line breaks and all. Those of functions end in a line number. */
static const char *const v8_function_prefixes[] = {
    "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:",
};
#define V8_PATTERN_PREFIX "RegExp"

static bool is_blank(uint8_t character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

/* Zeros follow the text of a file that was given its size first. */
static struct bytes trim_end(struct bytes text)
{
    while (text.size && (is_blank(text.data[text.size - 1]) || text.data[text.size - 1] == 0))
        text.size--;
    return text;
}

static bool ends_with(struct bytes text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.size >= length && bytes_start_with(bytes_from(text, text.size - length), suffix);
}

static bool parse_line(struct bytes line, struct perfmap_entry *entry)
{
    struct cursor in = cursor_over(trim_end(line), false);
    text_skip_blanks(&in);
    if (!text_read_hex(&in, &entry->address) || !text_skip_blanks(&in) || !text_read_hex(&in, &entry->size))
        return false;
    if (cursor_left(&in) && !text_skip_blanks(&in))
        return false;
    entry->name = cursor_rest(&in);
    return entry->address <= UINT64_MAX - entry->size;
}

static bool ends_in_line_number(struct bytes name)
{
    size_t size = name.size;
    while (size && name.data[size - 1] >= '0' && name.data[size - 1] <= '9')
        size--;
    return size && size < name.size && name.data[size - 1] == ':';
}

/* The runtime is known to write raw line breaks, and the name lacks its usual ending. */
static bool may_go_on(struct bytes name)
{
    if (bytes_start_with(name, "py::"))
        return !ends_with(name, ".py") && !ends_with(name, ">");
    for (size_t i = 0; i < COUNT_OF(v8_function_prefixes); i++) {
        if (bytes_start_with(name, v8_function_prefixes[i]))
            return !ends_in_line_number(name);
    }
    return bytes_start_with(name, V8_PATTERN_PREFIX);
}

static struct bytes read_line(const struct perfmap_reader *reader, struct cursor *in)
{
    const uint8_t *end = memchr(in->at, reader->line_end, cursor_left(in));
    struct bytes line = end ? cursor_bytes(in, (uint64_t)(end - in->at)) : cursor_rest(in);
    cursor_skip(in, end != NULL);
    return line;
}

static bool is_last_and_unfinished(const struct perfmap_reader *reader, const struct cursor *in)
{
    return cursor_left(in) == 0 && in->at > in->start && in->at[-1] != reader->line_end;
}

/* Takes the lines that continue the entry's name. An unfinished one may as well be the next entry's start. */
static void extend_name(struct perfmap_reader *reader, struct perfmap_entry *entry)
{
    struct cursor ahead = reader->in;
    uint64_t lines = 0;
    for (bool goes_on = may_go_on(entry->name); goes_on && cursor_left(&ahead);) {
        struct bytes line = trim_end(read_line(reader, &ahead));
        struct perfmap_entry next;
        lines++;
        if (is_last_and_unfinished(reader, &ahead) ||
            (parse_line(line, &next) && next.address >= LOWEST_CODE_ADDRESS))
            return;
        if (line.size == 0)
            continue;
        entry->name.size = (size_t)(line.data + line.size - entry->name.data);
        reader->in = ahead;
        reader->line_number += lines;
        lines = 0;
        goes_on = may_go_on(entry->name);
    }
}

void perfmap_reader_open(struct perfmap_reader *reader, struct bytes contents)
{
    if (bytes_start_with(contents, BYTE_ORDER_MARK))
        contents = bytes_from(contents, strlen(BYTE_ORDER_MARK));
    *reader = (struct perfmap_reader){.in = cursor_over(contents, false), .line_end = '\n'};
    if (!memchr(reader->in.at, '\n', contents.size))
        reader->line_end = '\r';
}

bool perfmap_reader_next(struct perfmap_reader *reader, struct perfmap_entry *entry)
{
    while (cursor_left(&reader->in)) {
        struct bytes line = read_line(reader, &reader->in);
        reader->line_number++;
        entry->is_unterminated = is_last_and_unfinished(reader, &reader->in);
        /* With no name after it, an unfinished line's size may lack digits. */
        if (parse_line(line, entry) && (entry->name.size || !entry->is_unterminated)) {
            extend_name(reader, entry);
            return true;
        }
        if (trim_end(line).size && reader->skipped_lines++ == 0)
            reader->first_skipped_line = reader->line_number;
    }
    return false;
}

/* In the output of nm and in kallsyms, types such as `b` and `D` pass for sizes. */
static bool is_symbol_list(struct bytes contents)
{
    struct cursor in = cursor_over(contents, false);
    while (cursor_left(&in)) {
        struct cursor line = cursor_over(text_read_line(&in), false);
        uint64_t address;
        if (!text_read_hex(&line, &address) || cursor_offset(&line) != SYMBOL_LIST_DIGITS ||
            !text_skip_blanks(&line))
            continue;
        uint8_t type = cursor_u8(&line);
        if ((type == 't' || type == 'T') && text_skip_blanks(&line))
            return true;
    }
    return false;
}

/* Its line records, which are most of it, look like entries. */
static bool has_breakpad_records(struct bytes contents)
{
    return memmem(contents.data, contents.size, "\nFUNC ", strlen("\nFUNC ")) &&
           memmem(contents.data, contents.size, "\nFILE ", strlen("\nFILE "));
}

bool perfmap_is_map(struct bytes contents)
{
    struct perfmap_reader reader;
    struct perfmap_entry entry;
    uint64_t likely = 0;
    uint64_t unlikely = 0;
    contents = bytes_slice(contents, 0, RECOGNITION_BYTES);
    perfmap_reader_open(&reader, contents);
    while (perfmap_reader_next(&reader, &entry)) {
        if (entry.address < LOWEST_CODE_ADDRESS || entry.address > INT64_MAX)
            unlikely++;
        else if (entry.name.size)
            likely++;
    }
    return likely && likely >= unlikely + reader.skipped_lines && !is_symbol_list(contents) &&
           !has_breakpad_records(contents);
}

void perfmap_write_entry(struct sink *out, uint64_t address, uint64_t size, struct bytes name)
{
    sink_format(out, "%" PRIx64 " %" PRIx64 " ", address, size);
    for (size_t i = 0; i < name.size; i++)
        sink_character(out, (char)(name.data[i] == '\n' || name.data[i] == '\r' ? ' ' : name.data[i]));
    sink_character(out, '\n');
}
