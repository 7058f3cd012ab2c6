/* Words a row of a ranking. */
#include <math.h>
#include <stdio.h>

#include "cmd/top/view.h"
#include "formats/base/text.h"

static void add_share(struct cells *cells, double percent)
{
    snprintf(cells->figures[cells->figure_count++], FIGURE_SIZE, "%.2f%%", percent);
}

static void add_change(struct cells *cells, double points)
{
    snprintf(cells->figures[cells->figure_count++], FIGURE_SIZE, "%+.2f", fabs(points) < 0.005 ? 0 : points);
}

static void fill_headings(struct cells *cells, const struct ranking *ranking)
{
    if (ranking->is_comparison)
        *cells = (struct cells){5, {"Base", "Self", "Change", "Total", "Change"}, .verdict = ""};
    else
        *cells = (struct cells){2, {"Self", "Total"}, .verdict = ""};
    cells->function = ranking->callee ? "Caller" : "Function";
    cells->place = ranking->splits_lines ? "Line" : "Module";
}

static const char *verdict_of(const struct ranking *ranking, const struct ranking_row *row)
{
    if (row->fails_gate)
        return "FAIL";
    double change = ranking_change(ranking, row->self);
    if (fabs(change) <= ranking_noise(ranking, row))
        return "";
    return change > 0 ? "up" : "down";
}

static bool fill_row(struct cells *cells, const struct ranking *ranking, const struct ranking_row *row,
                     struct arena *arena)
{
    *cells = (struct cells){.verdict = ""};
    if (ranking->is_comparison) {
        add_share(cells, ranking_share(ranking, row->self, SIDE_BASE));
        add_share(cells, ranking_share(ranking, row->self, SIDE_NEW));
        add_change(cells, ranking_change(ranking, row->self));
        add_share(cells, ranking_share(ranking, row->total, SIDE_NEW));
        add_change(cells, ranking_change(ranking, row->total));
        cells->verdict = verdict_of(ranking, row);
    } else {
        add_share(cells, ranking_share(ranking, row->self, SIDE_NEW));
        add_share(cells, ranking_share(ranking, row->total, SIDE_NEW));
    }
    cells->function = ranking_text(ranking, row->name);
    cells->place = ranking_text(ranking, row->module);
    if (row->line)
        cells->place =
            arena_format(arena, "%s:%u", text_base_name(ranking_text(ranking, row->file)), row->line);
    return cells->place != NULL;
}

const struct cells *cells_of_view(const struct view *view, struct arena *arena)
{
    struct cells *lines = arena_allocate(arena, ((size_t)view->row_count + 1) * sizeof *lines);
    if (!lines)
        return NULL;
    fill_headings(lines, view->ranking);
    for (uint32_t i = 0; i < view->row_count; i++) {
        if (!fill_row(&lines[i + 1], view->ranking, &view->ranking->rows.items[i], arena))
            return NULL;
    }
    return lines;
}
