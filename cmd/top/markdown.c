/* A ranking as a GitHub Markdown table, for a pull-request comment. */
#include <ctype.h>

#include "cmd/top/view.h"

enum {
    LONGEST_NAME = 200, /* bytes; a comment holds 65,536 characters */
};

/* As code, so that a name makes no link, mention or markup. A code span cannot hold every character. */
static void write_name(struct sink *out, const char *name)
{
    size_t size = strnlen(name, LONGEST_NAME);
    while (size && ((uint8_t)name[size] & 0xc0) == 0x80)
        size--;
    if (!size)
        return;
    bool is_span = !strpbrk(name, "`|\\");
    sink_text(out, is_span ? "`" : "<code>");
    for (size_t i = 0; i < size; i++) {
        if (!is_span && ispunct((unsigned char)name[i]))
            sink_format(out, "&#%d;", name[i]);
        else
            sink_character(out, name[i]);
    }
    sink_text(out, name[size] ? "…" : "");
    sink_text(out, is_span ? "`" : "</code>");
}

static void write_line(const struct view *view, const struct cells *cells, bool has_text,
                       void (*write_text)(struct sink *, const char *), struct sink *out)
{
    for (unsigned i = 0; i < cells->figure_count; i++)
        sink_format(out, "| %s ", cells->figures[i]);
    if (view->ranking->is_comparison)
        sink_format(out, "| %s ", cells->verdict);
    sink_text(out, "| ");
    write_text(out, cells->function);
    sink_text(out, " | ");
    write_text(out, cells->place);
    if (has_text) {
        sink_text(out, " | ");
        write_text(out, cells->text);
    }
    sink_text(out, " |\n");
}

static void write_footer(const struct view *view, struct sink *out)
{
    const struct ranking *ranking = view->ranking;
    sink_format(out, "\n%u of %u rows, from %.0f samples", view->row_count, ranking->rows.count,
                ranking->mean[SIDE_NEW].samples);
    if (ranking->is_comparison)
        sink_format(out, " against %.0f in the base. %s may be noise", ranking->mean[SIDE_BASE].samples,
                    ranking->is_absolute ? "Unmarked changes" : "Changes are in points; unmarked ones");
    sink_text(out, ".\n");
}

void view_write_markdown(const struct view *view, const struct cells *lines, struct sink *out)
{
    bool has_text = view_has_text(view);
    if (view_write_totals(view, out))
        sink_text(out, ".\n\n");
    write_line(view, &lines[0], has_text, sink_text, out);
    for (unsigned i = 0; i < lines[0].figure_count; i++)
        sink_text(out, "|--:");
    sink_text(out, view->ranking->is_comparison || has_text ? "|---|---|---|\n" : "|---|---|\n");
    for (uint32_t i = 1; i <= view->row_count; i++)
        write_line(view, &lines[i], has_text, write_name, out);
    write_footer(view, out);
}
