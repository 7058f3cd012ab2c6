/* Words the rows and the totals of a ranking. */
#include <math.h>
#include <stdio.h>

#include "cmd/top/view.h"
#include "formats/base/text.h"

static void add_part(struct cells *cells, const struct ranking *ranking, const double *weights,
                     enum side side)
{
    char *figure = cells->figures[cells->figure_count++];
    const struct measure *measure = &ranking->mean[SIDE_NEW];
    if (ranking->is_absolute)
        snprintf(figure, FIGURE_SIZE, "%.*f%s", measure_decimals(measure),
                 ranking_amount(ranking, weights, side), measure->unit == MEASURE_SECONDS ? "s" : "");
    else
        snprintf(figure, FIGURE_SIZE, "%.2f%%", ranking_share(ranking, weights, side));
}

static double change_of(const struct ranking *ranking, const double *weights)
{
    return ranking->is_absolute ? ranking_growth(ranking, weights) : ranking_change(ranking, weights);
}

static void add_change(struct cells *cells, const struct ranking *ranking, const double *weights)
{
    int decimals = ranking->is_absolute ? measure_decimals(&ranking->mean[SIDE_NEW]) : 2;
    double change = change_of(ranking, weights);
    snprintf(cells->figures[cells->figure_count++], FIGURE_SIZE, "%+.*f", decimals,
             fabs(change) < pow(10, -decimals) / 2 ? 0 : change);
}

static void fill_headings(struct cells *cells, const struct ranking *ranking)
{
    if (ranking->is_comparison)
        *cells = (struct cells){5, {"Base", "Self", "Change", "Total", "Change"}, .verdict = ""};
    else
        *cells = (struct cells){2, {"Self", "Total"}, .verdict = ""};
    cells->text = "Text";
    cells->function = ranking->caller ? "Callee" : "Function";
    cells->function = ranking->callee ? "Caller" : cells->function;
    cells->place = ranking->splits_lines ? "Line" : "Module";
}

static const char *verdict_of(const struct ranking *ranking, const struct ranking_row *row)
{
    if (row->fails_gate || row->is_cause)
        return "FAIL";
    double change = change_of(ranking, row->self);
    if (fabs(change) <=
        (ranking->is_absolute ? slowdown_row_noise(ranking, row) : ranking_noise(ranking, row)))
        return "";
    return change > 0 ? "up" : "down";
}

static bool fill_row(struct cells *cells, const struct ranking *ranking, const struct ranking_row *row,
                     struct arena *arena)
{
    *cells = (struct cells){.verdict = "", .text = ranking_text(ranking, row->text)};
    if (ranking->is_comparison) {
        add_part(cells, ranking, row->self, SIDE_BASE);
        add_part(cells, ranking, row->self, SIDE_NEW);
        add_change(cells, ranking, row->self);
        add_part(cells, ranking, row->total, SIDE_NEW);
        add_change(cells, ranking, row->total);
        cells->verdict = verdict_of(ranking, row);
    } else {
        add_part(cells, ranking, row->self, SIDE_NEW);
        add_part(cells, ranking, row->total, SIDE_NEW);
    }
    cells->function = ranking_text(ranking, row->name);
    cells->place = ranking_text(ranking, row->module);
    cells->has_line = row->line != 0;
    if (cells->has_line)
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

static void write_total(const struct ranking *ranking, enum side side, struct sink *out)
{
    const struct measure *measure = &ranking->mean[side];
    sink_format(out, "%.*f %s", measure_decimals(measure), measure->total, measure_unit_name(measure));
    if (ranking->runs[side].count > 1)
        sink_format(out, " (the mean of %u runs)", ranking->runs[side].count);
}

bool view_write_totals(const struct view *view, struct sink *out)
{
    const struct ranking *ranking = view->ranking;
    struct error unlike;
    if (!ranking->is_comparison && !ranking->is_absolute)
        return false;
    sink_text(out, "Total: ");
    if (ranking->is_comparison) {
        write_total(ranking, SIDE_BASE, out);
        sink_text(out, " in the base, and now ");
    }
    write_total(ranking, SIDE_NEW, out);
    if (ranking->mean[SIDE_BASE].total > 0 && ranking_check_units(ranking, &unlike) == 0) {
        struct slowdown slowdown = slowdown_measure(ranking);
        sink_format(out, ": %+.1f%%, with a noise of %.1f%%", slowdown.growth, slowdown.noise);
    }
    return true;
}

bool view_has_text(const struct view *view)
{
    for (uint32_t i = 0; i < view->row_count; i++) {
        if (view->ranking->rows.items[i].text)
            return true;
    }
    return false;
}
