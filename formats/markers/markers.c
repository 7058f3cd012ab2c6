/* Reads the names and the lines of marker files. */
#include "formats/markers/markers.h"

#include <ctype.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"

enum {
    MOST_DIGITS = 19,
};

static bool read_number(struct cursor *in, uint64_t *number)
{
    size_t digits = 0;
    while (digits < cursor_left(in) && isdigit(in->at[digits]))
        digits++;
    *number = text_decimal(cursor_bytes(in, digits));
    return digits && digits <= MOST_DIGITS;
}

struct marker_owner markers_owner(struct bytes path)
{
    const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    struct cursor in = cursor_over(slash ? bytes_from(path, (size_t)(slash - path.data) + 1) : path, false);
    uint64_t pid;
    if (!cursor_take(&in, "marker-") || !read_number(&in, &pid))
        return (struct marker_owner){0};
    uint64_t tid = pid;
    bool is_sound = (!cursor_take(&in, "-") || read_number(&in, &tid)) && cursor_take(&in, ".txt") &&
                    !cursor_left(&in) && pid <= INT32_MAX && tid <= INT32_MAX;
    return is_sound ? (struct marker_owner){(int32_t)pid, (int32_t)tid} : (struct marker_owner){0};
}

bool markers_next(struct cursor *in, struct marker_line *marker, uint64_t *skipped)
{
    if (cursor_offset(in) == 0)
        cursor_take(in, BYTE_ORDER_MARK);
    while (cursor_left(in)) {
        struct cursor line = cursor_over(text_read_line(in), false);
        text_skip_blanks(&line);
        if (!cursor_left(&line))
            continue;
        bool is_sound = read_number(&line, &marker->start) && text_skip_blanks(&line) &&
                        read_number(&line, &marker->end) && text_skip_blanks(&line) && cursor_left(&line);
        marker->name = bytes_slice(cursor_rest(&line), 0, LONGEST_NAME);
        if (is_sound && marker->start <= marker->end)
            return true;
        (*skipped)++;
    }
    return false;
}
