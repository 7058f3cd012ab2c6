/* Splits a Breakpad file into records and fields, and reads its header. */
#include "formats/breakpad/records.h"

#include <ctype.h>

#include "formats/base/text.h"

enum {
    MOST_DECIMAL_DIGITS = 10,
    MOST_HEADER_LINES = 64,
};

struct cursor breakpad_start(struct bytes contents)
{
    struct cursor in = cursor_over(contents, false);
    cursor_take(&in, BYTE_ORDER_MARK);
    while (cursor_left(&in) && isspace(in.at[0]))
        cursor_skip(&in, 1);
    return in;
}

/* Capitals that do not make a hex number. */
static bool is_keyword(struct bytes word)
{
    bool is_number = true;
    for (size_t i = 0; i < word.size; i++) {
        if ((word.data[i] < 'A' || word.data[i] > 'Z') && word.data[i] != '_')
            return false;
        is_number &= hex_digit_value(word.data[i]) >= 0;
    }
    return !is_number;
}

static enum breakpad_record read_keyword(struct cursor *fields)
{
    static const char *const keywords[] = {
        [RECORD_INLINE] = "INLINE", [RECORD_FUNC] = "FUNC",   [RECORD_PUBLIC] = "PUBLIC",
        [RECORD_FILE] = "FILE",     [RECORD_STACK] = "STACK", [RECORD_INLINE_ORIGIN] = "INLINE_ORIGIN",
        [RECORD_MODULE] = "MODULE", [RECORD_INFO] = "INFO",
    };
    struct cursor rest = *fields;
    struct bytes word = text_read_word(&rest);
    for (enum breakpad_record kind = RECORD_INLINE; kind < RECORD_OTHER; kind++) {
        if (word.data[0] == (uint8_t)keywords[kind][0] &&
            bytes_equal(word, bytes_of_string(keywords[kind]))) {
            *fields = rest;
            return kind;
        }
    }
    return is_keyword(word) ? RECORD_OTHER : RECORD_LINE;
}

static bool is_blank(uint8_t character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

enum breakpad_record breakpad_next_record(struct cursor *in, struct cursor *fields)
{
    struct bytes line = text_read_line(in);
    while (line.size && is_blank(line.data[line.size - 1]))
        line.size--;
    *fields = cursor_over(line, false);
    if (line.size == 0)
        return RECORD_OTHER;
    if (is_blank(line.data[0]))
        text_skip_blanks(fields);
    return fields->at[0] >= 'A' && fields->at[0] <= 'Z' ? read_keyword(fields) : RECORD_LINE;
}

static void end_field(struct cursor *fields, bool is_sound)
{
    if (!is_sound || (cursor_left(fields) && !text_skip_blanks(fields)))
        cursor_fail(fields);
}

uint64_t breakpad_hex(struct cursor *fields)
{
    uint64_t value = 0;
    end_field(fields, text_read_hex(fields, &value));
    return value;
}

uint32_t breakpad_decimal(struct cursor *fields)
{
    if (cursor_take(fields, "-1")) {
        end_field(fields, true);
        return NO_INDEX;
    }
    size_t length = 0;
    while (length < cursor_left(fields) && isdigit(fields->at[length]))
        length++;
    uint64_t value = text_decimal(cursor_bytes(fields, length));
    end_field(fields, length > 0 && length <= MOST_DECIMAL_DIGITS && value <= UINT32_MAX);
    return (uint32_t)value;
}

struct breakpad_range breakpad_range(struct cursor *fields)
{
    struct breakpad_range range = {.address = breakpad_hex(fields)};
    range.size = breakpad_hex(fields);
    if (range.size > UINT64_MAX - range.address)
        cursor_fail(fields);
    return range;
}

struct bytes breakpad_last_field(struct cursor *fields)
{
    struct bytes name = cursor_rest(fields);
    if (memchr(name.data, 0, name.size))
        cursor_fail(fields);
    return name;
}

void breakpad_note_problem(struct breakpad_file *file, const uint8_t *at, const char *what)
{
    if (file->problem)
        return;
    size_t line = 1;
    for (const uint8_t *next = file->contents.data; (next = memchr(next, '\n', (size_t)(at - next))); next++)
        line++;
    file->problem = arena_format(&file->arena, "line %zu %s", line, what);
}

struct breakpad_id breakpad_read_id(struct bytes text)
{
    struct cursor in = cursor_over(text, false);
    struct cursor guid = cursor_part(&in, (size_t)2 * BREAKPAD_GUID_SIZE);
    uint64_t age = cursor_left(&in) ? breakpad_hex(&in) : 0;
    struct breakpad_id id = {.age = (uint32_t)age};
    bool is_sound = build_id_read(&guid, &id.guid) && id.guid.size == BREAKPAD_GUID_SIZE &&
                    !cursor_overran(&in) && !cursor_left(&in) && age == id.age;
    return is_sound ? id : (struct breakpad_id){0};
}

static bool is_utf16(struct bytes start)
{
    static const char mark[] = "\xff\xfeM\0O\0D\0U\0L\0E\0 ";
    return bytes_equal(bytes_slice(start, 0, sizeof mark), bytes_of(mark, sizeof mark));
}

/* The MODULE record is optional. */
bool breakpad_is_symbol_file(struct bytes start)
{
    struct cursor in = breakpad_start(start);
    if (cursor_take(&in, "MODULE"))
        return text_skip_blanks(&in);
    if (!cursor_take(&in, "FILE ") && !cursor_take(&in, "FUNC ") && !cursor_take(&in, "PUBLIC "))
        return is_utf16(start);
    cursor_take(&in, "m ");
    breakpad_hex(&in);
    return !cursor_overran(&in);
}

static void read_code_id(struct cursor *fields, struct breakpad_header *header)
{
    struct build_id id;
    if (cursor_take(fields, "CODE_ID") && text_skip_blanks(fields) && build_id_read(fields, &id))
        header->code_id = id;
}

int breakpad_read_header(struct bytes contents, struct breakpad_header *header, struct error *err)
{
    *header = (struct breakpad_header){0};
    if (is_utf16(contents))
        return error_set(err, "%s", UTF16_EXPLANATION);
    struct cursor in = breakpad_start(contents);
    struct cursor fields;
    if (breakpad_next_record(&in, &fields) != RECORD_MODULE)
        return 0;
    header->system = text_read_word(&fields);
    header->architecture = text_read_word(&fields);
    header->id = breakpad_read_id(text_read_word(&fields));
    header->name = cursor_rest(&fields);
    for (int line = 0; line < MOST_HEADER_LINES; line++) {
        enum breakpad_record kind = breakpad_next_record(&in, &fields);
        if (kind == RECORD_INFO)
            read_code_id(&fields, header);
        else if (kind != RECORD_OTHER)
            break;
    }
    return 0;
}
