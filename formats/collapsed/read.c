/* Splits collapsed stacks into lines, and each line into its stack and its count. */
#include "formats/collapsed/read.h"

#include <ctype.h>
#include <math.h>

#include "formats/base/text.h"

enum {
    RECOGNITION_BYTES = 1 << 16,
    LONGEST_COUNT = 64,
    LARGEST_EXPONENT = 400,
    SHORTEST_ADDRESS = 8,
};

static bool is_blank(uint8_t character)
{
    return character == ' ' || character == '\t';
}

static struct bytes trim(struct bytes text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    while (text.size && is_blank(text.data[0]))
        text = bytes_from(text, 1);
    return text;
}

static struct bytes last_word(struct bytes text)
{
    size_t start = text.size;
    while (start && !is_blank(text.data[start - 1]))
        start--;
    return bytes_from(text, start);
}

/* Appends digits to `value`, and returns how many. `zeros` counts those that it then ends in. */
static int read_digits(struct cursor *in, long double *value, int *zeros)
{
    int count = 0;
    for (; cursor_left(in) && isdigit(*in->at); count++) {
        int digit = cursor_u8(in) - '0';
        *value = *value * 10 + digit;
        *zeros = digit ? 0 : *zeros + 1;
    }
    return count;
}

static bool read_exponent(struct cursor *in, int *exponent)
{
    *exponent = 0;
    if (!cursor_take(in, "e") && !cursor_take(in, "E"))
        return true;
    bool is_negative = !cursor_take(in, "+") && cursor_take(in, "-");
    long double size = 0;
    int zeros = 0;
    if (!read_digits(in, &size, &zeros) || size > LARGEST_EXPONENT)
        return false;
    *exponent = is_negative ? -(int)size : (int)size;
    return true;
}

/* Not strtod, which follows the locale, takes hex and `nan`, and does not count decimals. */
static bool parse_count(struct bytes text, long double *count, unsigned *decimals)
{
    if (text.size > LONGEST_COUNT)
        return false;
    struct cursor in = cursor_over(text, false);
    long double digits = 0;
    int zeros = 0;
    int exponent;
    cursor_take(&in, "+");
    int whole = read_digits(&in, &digits, &zeros);
    int fraction = cursor_take(&in, ".") ? read_digits(&in, &digits, &zeros) : 0;
    if (whole + fraction == 0 || !read_exponent(&in, &exponent) || cursor_left(&in))
        return false;
    exponent -= fraction;
    *count = exponent ? digits * powl(10, exponent) : digits;
    *decimals = digits > 0 && exponent + zeros < 0 ? (unsigned)-(exponent + zeros) : 0;
    return true;
}

/* Digits with separators, which may be ASCII or the spaces and apostrophe of typesetting. */
static bool is_grouped_number(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!isdigit(text.data[i]) && !strchr(",.'_\xc2\xa0\xe2\x80\xaf\x89\x99", text.data[i]))
            return false;
    }
    return text.size && isdigit(text.data[0]) && isdigit(text.data[text.size - 1]);
}

static void parse_line(struct bytes whole, struct collapsed_line *line)
{
    struct bytes text = trim(whole);
    *line = (struct collapsed_line){.kind = COLLAPSED_BAD, .count_text = last_word(text)};
    line->stack = trim(bytes_slice(text, 0, text.size - line->count_text.size));
    /* A sample without frames is a blank and a count. */
    if (line->count_text.data == whole.data || text.data[0] == '#' || memchr(text.data, 0, text.size))
        return;
    if (parse_count(line->count_text, &line->count, &line->decimals))
        line->kind = COLLAPSED_STACK;
    else if (is_grouped_number(line->count_text))
        line->kind = COLLAPSED_AMBIGUOUS;
    struct bytes before = last_word(line->stack);
    long double count;
    unsigned decimals;
    line->has_two_counts = before.size < line->stack.size && parse_count(before, &count, &decimals);
}

/* `#1;main 3` may be a thread's stack or one that was commented out, so it is not passed in silence. */
static bool is_comment(struct bytes text)
{
    return bytes_start_with(text, "#") &&
           (text.size == 1 || is_blank(text.data[1]) || !memchr(text.data, ';', text.size));
}

static struct bytes read_line(struct cursor *in)
{
    size_t size = 0;
    while (size < cursor_left(in) && in->at[size] != '\n' && in->at[size] != '\r')
        size++;
    struct bytes line = cursor_bytes(in, size);
    while (cursor_take(in, "\r") && cursor_left(in) > 1 && in->at[0] == '\r' && in->at[1] == '\n')
        continue;
    cursor_take(in, "\n");
    /* Files that were joined have a mark each. */
    return bytes_start_with(line, BYTE_ORDER_MARK) ? bytes_from(line, strlen(BYTE_ORDER_MARK)) : line;
}

bool collapsed_reader_next(struct collapsed_reader *reader, struct collapsed_line *line)
{
    while (cursor_left(&reader->in)) {
        struct bytes text = read_line(&reader->in);
        reader->line_number++;
        if (trim(text).size && !is_comment(trim(text))) {
            parse_line(text, line);
            return true;
        }
    }
    return false;
}

/* As a line of a perf map does, even one that is cut before its name. */
static bool starts_with_address(struct bytes stack)
{
    struct cursor in = cursor_over(stack, false);
    uint64_t address;
    return text_read_hex(&in, &address) && cursor_offset(&in) >= SHORTEST_ADDRESS &&
           (!cursor_left(&in) || text_skip_blanks(&in));
}

bool collapsed_is_stacks(struct bytes contents)
{
    struct bytes start = bytes_slice(contents, 0, RECOGNITION_BYTES);
    if (start.size == 0 || memchr(start.data, 0, start.size))
        return false;
    struct collapsed_reader reader = {.in = cursor_over(contents, false)};
    struct collapsed_line line;
    uint64_t good = 0;
    uint64_t deep = 0;
    uint64_t bad = 0;
    while (cursor_offset(&reader.in) < start.size && collapsed_reader_next(&reader, &line)) {
        if (line.kind == COLLAPSED_BAD || starts_with_address(line.stack)) {
            bad++;
        } else {
            good += line.stack.size > 0;
            deep += memchr(line.stack.data, ';', line.stack.size) != NULL;
        }
    }
    /* A tool's messages may be saved with its few stacks. */
    return good && (bad == 0 || 4 * deep >= bad);
}
