/* The frames of backtrace_symbols and backtrace_symbols_fd. Each ends in `[0xADDRESS]`, and is read backwards
 * from there. */
#include "formats/backtrace/parts.h"

#include "formats/base/text.h"

enum {
    LOWEST_CODE_ADDRESS = 0x10000,
};

static bool is_separator(uint8_t byte)
{
    return byte <= ' ' || strchr("\"'|[]:=>", byte);
}

/* Passes a colour code or a byte order mark at `start`, of which the path would otherwise get the end. */
static size_t skip_mark(struct bytes line, size_t start, size_t end)
{
    bool is_colour = start >= 2 && bytes_start_with(bytes_from(line, start - 2), "\033[");
    struct cursor in = cursor_over(bytes_slice(line, 0, end), false);
    cursor_seek(&in, is_colour ? start - 2 : start);
    if (is_colour)
        backtrace_skip_gap(&in);
    cursor_take(&in, BYTE_ORDER_MARK);
    return cursor_offset(&in);
}

static size_t word_start(struct bytes line, size_t end)
{
    while (end > 0 && !is_separator(line.data[end - 1]))
        end--;
    return end;
}

bool backtrace_widen_path(struct bytes line, struct bytes *path)
{
    size_t start = (size_t)(path->data - line.data);
    size_t end = start + path->size;
    if (start == 0 || line.data[start - 1] < ' ' || !is_separator(line.data[start - 1]))
        return false;
    size_t wider = skip_mark(line, word_start(line, start - 1), start - 1);
    *path = backtrace_part(line, wider, end);
    return true;
}

/* What is between the round brackets: nothing, `+0x1a`, or a symbol with `+0x1a` or `-0x1a`. */
static bool read_offset(struct bytes text, struct backtrace_frame *frame)
{
    if (text.size == 0)
        return true;
    size_t sign = text.size - 1;
    while (sign > 0 && text.data[sign] != '+' && text.data[sign] != '-')
        sign--;
    struct cursor in = cursor_over(bytes_from(text, sign), false);
    bool is_negative = cursor_take(&in, "-");
    if ((!is_negative && !cursor_take(&in, "+")) || !text_read_hex(&in, &frame->offset) || cursor_left(&in))
        return false;
    frame->offset = is_negative ? -frame->offset : frame->offset;
    frame->symbol = bytes_slice(text, 0, sign);
    frame->is_absolute = false;
    return true;
}

/* `end` is where the square bracket opens. */
static bool read_backwards(struct bytes line, size_t end, struct backtrace_frame *frame)
{
    end -= bytes_end_with(bytes_slice(line, 0, end), ") ");
    size_t start = skip_mark(line, word_start(line, end), end);
    struct bytes word = backtrace_part(line, start, end);
    frame->module = word;
    if (bytes_end_with(word, ")")) {
        const uint8_t *opening = memrchr(word.data, '(', word.size);
        frame->module.size = opening ? (size_t)(opening - word.data) : 0;
        if (!opening || !read_offset(backtrace_part(word, frame->module.size + 1, word.size - 1), frame))
            return false;
    }
    frame->is_doubtful = frame->is_absolute && !memchr(frame->module.data, '/', frame->module.size);
    return frame->module.size > 0 && (!frame->is_absolute || frame->address >= LOWEST_CODE_ADDRESS);
}

bool backtrace_find_glibc_frame(struct bytes line, struct backtrace_frame *frame)
{
    bool is_found = false;
    for (struct cursor in = cursor_over(line, false); backtrace_skip_past(&in, "[0x");) {
        size_t bracket = cursor_offset(&in) - strlen("[0x");
        struct backtrace_frame next = {.style = BACKTRACE_GLIBC, .is_absolute = true};
        if (!text_read_hex(&in, &next.address) || !cursor_take(&in, "]"))
            continue;
        next.offset = next.address;
        next.names = bytes_of(in.at, 0);
        if (!read_backwards(line, bracket, &next))
            continue;
        *frame = next;
        is_found = !cursor_take(&in, " in ");
        if (!next.is_doubtful)
            break;
    }
    return is_found;
}
