/* What the readers of frames share. */
#include "formats/backtrace/parts.h"

#include "formats/base/text.h"

bool backtrace_skip_gap(struct cursor *in)
{
    size_t start = cursor_offset(in);
    for (text_skip_blanks(in); cursor_take(in, "\033["); text_skip_blanks(in)) {
        while (cursor_left(in) && cursor_u8(in) < '@')
            continue;
    }
    return cursor_offset(in) > start;
}

bool backtrace_skip_past(struct cursor *in, const char *text)
{
    const uint8_t *found = memmem(in->at, cursor_left(in), text, strlen(text));
    if (found)
        cursor_skip(in, (size_t)(found - in->at) + strlen(text));
    return found != NULL;
}

bool backtrace_find_frame(struct bytes line, struct backtrace_frame *frame)
{
    return backtrace_find_sanitizer_frame(line, frame) || backtrace_find_glibc_frame(line, frame);
}
