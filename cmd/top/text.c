/* A ranking as a table of plain text, fitted to a terminal. */
#include <locale.h>
#include <sys/param.h>
#include <wchar.h>

#include "cmd/top/view.h"
#include "formats/base/text.h"

enum {
    FIGURE_WIDTH = 7,
    VERDICT_WIDTH = 4,
    GAP = 2,
    WIDEST_PADDING = 60, /* one long name must not push every module far to the right */
};

struct widths {
    size_t figure;
    size_t function;
    size_t place;
    size_t text; /* 0 without that column */
};

/* The longest start of `text` that fits in `room` columns, and in `used` how many it takes. */
static struct bytes start_that_fits(const char *text, size_t room, size_t *used)
{
    struct bytes whole = bytes_of_string(text);
    size_t size = 0;
    *used = 0;
    while (size < whole.size) {
        uint32_t character = 0;
        size_t length = text_decode_utf8(bytes_of(whole.data + size, whole.size - size), &character);
        int known = wcwidth((wchar_t)character);
        size_t columns = known < 0 ? 1 : (size_t)known;
        if (!length || *used + columns > room)
            break;
        *used += columns;
        size += length;
    }
    return bytes_of(text, size);
}

static size_t larger_width(size_t width, const char *text)
{
    size_t used;
    start_that_fits(text, SIZE_MAX, &used);
    return used > width ? used : width;
}

/* Returns the columns that it took. */
static size_t write_cut(struct sink *out, const char *text, size_t room)
{
    size_t used = larger_width(0, text);
    if (used <= room) {
        sink_text(out, text);
        return used;
    }
    if (room == 0)
        return 0;
    sink_write(out, start_that_fits(text, room - 1, &used));
    sink_text(out, "…");
    return used + 1;
}

/* The end of a place that is never cut. */
static const char *line_ending(const struct cells *cells)
{
    return cells->has_line ? strrchr(cells->place, ':') : "";
}

/* A cut falls in the file's name. Returns the columns that it took. */
static size_t write_place(struct sink *out, const struct cells *cells, size_t room)
{
    const char *ending = line_ending(cells);
    if (larger_width(0, cells->place) <= room || strlen(ending) >= room)
        return write_cut(out, cells->place, room);
    size_t used = write_cut(out, cells->place, room - strlen(ending));
    sink_text(out, ending);
    return used + strlen(ending);
}

static struct widths measure(const struct view *view, const struct cells *lines)
{
    struct widths widths = {.figure = FIGURE_WIDTH, .text = view_has_text(view) ? SIZE_MAX : 0};
    size_t ending = 0;
    for (uint32_t i = 0; i <= view->row_count; i++) {
        for (unsigned column = 0; column < lines[i].figure_count; column++)
            widths.figure = larger_width(widths.figure, lines[i].figures[column]);
        widths.function = larger_width(widths.function, lines[i].function);
        widths.place = larger_width(widths.place, lines[i].place);
        ending = larger_width(ending, line_ending(&lines[i]));
    }
    if (!view->width) {
        widths.function = widths.function < WIDEST_PADDING ? widths.function : WIDEST_PADDING;
        return widths;
    }
    size_t fixed = lines->figure_count * (widths.figure + 1) + 1 + GAP + (widths.text ? GAP : 0);
    fixed += view->ranking->is_comparison ? VERDICT_WIDTH + 1 : 0;
    size_t room = view->width > fixed ? view->width - fixed : 1;
    if (widths.text) {
        widths.text = MAX(room / 2, room - MIN(room, widths.function + widths.place));
        room -= widths.text;
    }
    size_t least_place = MAX(room / 3, ending ? MIN(ending + 1, room) : 0);
    if (widths.function + widths.place > room && widths.place > least_place)
        widths.place = widths.function < room - least_place ? room - widths.function : least_place;
    if (widths.function + widths.place > room)
        widths.function = room - widths.place;
    return widths;
}

static const char *colour_of(const struct cells *cells, bool is_heading)
{
    if (is_heading)
        return "\033[1m";
    if (!cells->verdict[0])
        return "";
    return strcmp(cells->verdict, "down") == 0 ? "\033[32m" : "\033[31m";
}

static void write_line(const struct view *view, const struct cells *cells, struct widths widths,
                       bool is_heading, struct sink *out)
{
    sink_text(out, view->has_colour ? colour_of(cells, is_heading) : "");
    for (unsigned i = 0; i < cells->figure_count; i++)
        sink_format(out, "%*s ", (int)widths.figure, cells->figures[i]);
    if (view->ranking->is_comparison)
        sink_format(out, " %-*s", VERDICT_WIDTH, cells->verdict);
    sink_character(out, ' ');
    size_t used = write_cut(out, cells->function, view->width ? widths.function : SIZE_MAX);
    if (cells->place[0] && widths.place) {
        sink_format(out, "%*s", (int)(GAP + (used < widths.function ? widths.function - used : 0)), "");
        sink_text(out, view->has_colour && !is_heading ? "\033[2m" : "");
        used = write_place(out, cells, widths.place);
        if (widths.text && cells->text[0]) {
            sink_format(out, "%s%*s", view->has_colour && !is_heading ? "\033[0m" : "",
                        (int)(GAP + widths.place - used), "");
            write_cut(out, cells->text, widths.text);
        }
    }
    sink_text(out, view->has_colour ? "\033[0m\n" : "\n");
}

void view_write_text(const struct view *view, const struct cells *lines, struct sink *out)
{
    /* Names are UTF-8 whatever the user's locale, and wcwidth must know it. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    struct widths widths = measure(view, lines);
    if (view_write_totals(view, out))
        sink_character(out, '\n');
    for (uint32_t i = 0; i <= view->row_count; i++)
        write_line(view, &lines[i], widths, i == 0, out);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    if (view->row_count < view->ranking->rows.count)
        sink_format(out, "(%u more; --limit 0 shows all)\n", view->ranking->rows.count - view->row_count);
}
