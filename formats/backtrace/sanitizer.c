/* The sanitizers' frames. Each ends in its place, `(module+0x10c1)`, so that is found first. */
#include "formats/backtrace/parts.h"

#include <ctype.h>

#include "formats/base/architecture_suffix.h"
#include "formats/base/text.h"

#define UNKNOWN "<null>"

/* A path may hold brackets of its own. */
static bool find_opening_bracket(struct bytes line, size_t *at)
{
    for (size_t depth = 1; *at > 0;) {
        uint8_t byte = line.data[--*at];
        depth += (size_t)(byte == ')') - (size_t)(byte == '(');
        if (depth == 0)
            return true;
    }
    return false;
}

/* False if there is one that is damaged or cut, since the frame could then not be checked. */
static bool read_build_id(struct cursor *in, struct build_id *id)
{
    struct cursor ahead = *in;
    backtrace_skip_gap(&ahead);
    if (!cursor_take(&ahead, "(BuildId: "))
        return true;
    *in = ahead;
    return build_id_read(in, id) && cursor_take(in, ")");
}

static bool find_place(struct bytes line, struct backtrace_frame *frame)
{
    struct cursor in = cursor_over(line, false);
    while (backtrace_skip_past(&in, "+0x")) {
        size_t end = cursor_offset(&in) - strlen("+0x");
        size_t start = end;
        if (!text_read_hex(&in, &frame->offset) || !cursor_take(&in, ")"))
            continue;
        if (!find_opening_bracket(line, &start) || !read_build_id(&in, &frame->build_id))
            return false;
        frame->module = backtrace_part(line, start + 1, end);
        frame->place = backtrace_part(line, start, cursor_offset(&in));
        frame->architecture = architecture_split(&frame->module);
        return frame->module.size > 0;
    }
    return false;
}

static bool read_number(struct cursor *in, uint64_t *number)
{
    size_t length = 0;
    while (length < cursor_left(in) && isdigit(in->at[length]))
        length++;
    *number = text_decimal(cursor_bytes(in, length));
    return length > 0 && backtrace_skip_gap(in);
}

static void start_names(struct backtrace_frame *frame, const uint8_t *start)
{
    frame->names = bytes_of(start, (size_t)(frame->place.data - start) + frame->place.size);
}

/* `in` ends at the place. */
static bool read_address_and_function(struct cursor in, struct backtrace_frame *frame)
{
    uint64_t address;
    if (!cursor_take(&in, "0x") || !text_read_hex(&in, &address))
        return false;
    struct cursor gap = in;
    if (!backtrace_skip_gap(&in))
        return false;
    /* Of several blanks one stays, and colour codes all do. */
    text_skip_blanks(&gap);
    const uint8_t *start = in.at;
    while (gap.at == in.at && isblank(start[-2]))
        start--;
    start_names(frame, start);
    frame->style = BACKTRACE_SANITIZER;
    frame->has_function = cursor_take(&in, "in ");
    return frame->has_function || cursor_left(&in) == 0;
}

/* A prefix may have such numbers too, so the frame's is the last that fits. */
static bool read_frame_start(struct bytes head, struct backtrace_frame *frame)
{
    bool lacks_file = bytes_end_with(head, " " UNKNOWN " ");
    bool is_found = false;
    for (struct cursor in = cursor_over(head, false); backtrace_skip_past(&in, "#");) {
        uint64_t number;
        if (!read_number(&in, &number))
            continue;
        frame->number = number;
        if (read_address_and_function(in, frame))
            return true;
        is_found = lacks_file;
        start_names(frame, in.at);
        frame->style = BACKTRACE_THREAD_SANITIZER;
        frame->has_function = !cursor_take(&in, UNKNOWN);
    }
    return is_found;
}

static bool read_summary(struct bytes line, struct bytes head, struct backtrace_frame *frame)
{
    struct cursor in = cursor_over(head, false);
    if (!backtrace_skip_past(&in, "SUMMARY: ") || !backtrace_skip_past(&in, "Sanitizer: "))
        return false;
    /* Its function, if it has one, follows the place. */
    struct bytes rest = bytes_from(line, head.size + frame->place.size);
    frame->style = BACKTRACE_SUMMARY;
    frame->names = frame->place;
    frame->names.size += bytes_equal(rest, bytes_of_string(" "));
    return !bytes_start_with(rest, " in ");
}

bool backtrace_find_sanitizer_frame(struct bytes line, struct backtrace_frame *frame)
{
    *frame = (struct backtrace_frame){0};
    if (!find_place(line, frame))
        return false;
    struct bytes head = bytes_slice(line, 0, (size_t)(frame->place.data - line.data));
    return read_frame_start(head, frame) || read_summary(line, head, frame);
}
