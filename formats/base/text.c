/* UTF-8 checking, and the small pieces of parsing that text formats share. */
#include "formats/base/text.h"

size_t text_decode_utf8(struct bytes text, uint32_t *character)
{
    static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    struct cursor in = cursor_over(text, false);
    uint32_t value = cursor_u8(&in);
    size_t length = 1;
    if (value >= 0x80) {
        length = (size_t)__builtin_clz(~(value << 24));
        if (length < 2 || length > 4)
            return 0;
        value &= 0x7fU >> length;
    }
    for (size_t i = 1; i < length; i++) {
        uint8_t next = cursor_u8(&in);
        if ((next & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (next & 0x3f);
    }
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    if (cursor_overran(&in) || value < smallest_of_length[length] || value > 0x10ffff || is_surrogate)
        return 0;
    *character = value;
    return length;
}

uint8_t *text_encode_utf8(uint8_t *out, uint32_t character)
{
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (uint8_t)(more ? 0xff80 >> more | character >> 6 * more : character);
    while (more-- > 0)
        *out++ = 0x80 | (character >> 6 * more & 0x3f);
    return out;
}

static bool is_spacing_control(uint32_t character)
{
    return (character >= '\t' && character <= '\r') || character == 0x2028 || character == 0x2029;
}

/* Direction overrides count, since they reorder the text around them. */
static bool is_control(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

static bool is_plain_ascii(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    }
    return true;
}

char *text_printable(struct arena *arena, struct bytes text)
{
    if (is_plain_ascii(text))
        return arena_copy(arena, text);
    char *copy = arena_allocate(arena, text.size * strlen(REPLACEMENT_CHARACTER) + 1);
    for (char *out = copy; copy && text.size;) {
        uint32_t character = 0;
        size_t length = text_decode_utf8(text, &character);
        if (is_spacing_control(character))
            *out++ = ' ';
        else if (is_control(character))
            out = stpcpy(out, REPLACEMENT_CHARACTER);
        else
            out = mempcpy(out, text.data, length);
        text = bytes_from(text, length ? length : 1);
    }
    return copy;
}

char *text_hex(struct arena *arena, struct bytes input)
{
    static const char digits[] = "0123456789abcdef";
    char *text = arena_allocate(arena, input.size * 2 + 1);
    for (size_t i = 0; text && i < input.size; i++) {
        text[2 * i] = digits[input.data[i] >> 4];
        text[2 * i + 1] = digits[input.data[i] & 0xf];
    }
    return text;
}

bool text_read_hex(struct cursor *in, uint64_t *value)
{
    if (cursor_left(in) > 2 && in->at[0] == '0' && (in->at[1] == 'x' || in->at[1] == 'X'))
        cursor_skip(in, 2);
    size_t length = 0;
    uint64_t number = 0;
    for (int digit; length < cursor_left(in) && (digit = hex_digit_value(in->at[length])) >= 0; length++) {
        if (number >> 60)
            return false;
        number = number << 4 | (uint64_t)digit;
    }
    cursor_skip(in, length);
    *value = number;
    return length > 0;
}

bool text_skip_blanks(struct cursor *in)
{
    const uint8_t *first = in->at;
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\t'))
        in->at++;
    return in->at > first;
}

/* Tests eight bytes at once. */
static bool has_blank_or_control(const uint8_t *bytes)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (word - ones * (' ' + 1)) & ~word & ones * 0x80;
}

struct bytes text_read_word(struct cursor *in)
{
    size_t length = 0;
    while (length + sizeof(uint64_t) <= cursor_left(in) && !has_blank_or_control(in->at + length))
        length += sizeof(uint64_t);
    while (length < cursor_left(in) && in->at[length] > ' ')
        length++;
    struct bytes word = cursor_bytes(in, length);
    text_skip_blanks(in);
    return word;
}

uint64_t text_decimal(struct bytes digits)
{
    uint64_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + (uint8_t)(digits.data[i] - '0');
    return number;
}

struct bytes text_read_line(struct cursor *in)
{
    const uint8_t *newline = memchr(in->at, '\n', cursor_left(in));
    struct bytes line = newline ? cursor_bytes(in, (size_t)(newline - in->at)) : cursor_rest(in);
    if (newline)
        cursor_skip(in, 1);
    if (line.size && line.data[line.size - 1] == '\r')
        line.size--;
    return line;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    return bytes_end_with(bytes_of_string(text), suffix);
}

bool text_has_argument_list(struct bytes name)
{
    return bytes_end_with(name, ")") || bytes_end_with(name, ") const");
}

static bool ends_in_call_operator(struct bytes name)
{
    return bytes_equal(name, bytes_of_string("operator()")) || bytes_end_with(name, "::operator()");
}

/* Cuts at the last parenthesised list, so that `(anonymous namespace)::f`, `operator()` and function
 * types among template arguments stay whole. */
struct bytes text_without_arguments(struct bytes name)
{
    const uint8_t *close = memrchr(name.data, ')', name.size);
    if (!close || ends_in_call_operator(name) ||
        memmem(close, name.size - (size_t)(close - name.data), "::", 2))
        return name;
    size_t depth = 0;
    for (const uint8_t *at = close; at > name.data; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0)
            return bytes_of(name.data, (size_t)(at - name.data));
    }
    return name;
}
