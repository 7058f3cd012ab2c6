/* jdtop: prints the hottest functions, or what changed since a base. */
#include <sys/ioctl.h>

#include "cmd/cli/converter.h"
#include "cmd/top/view.h"

enum {
    MARKDOWN_ROWS = 20,
    FEWEST_TERMINAL_ROWS = 5,
    LINES_BESIDE_ROWS = 6, /* the heading, the count of the rest, the summary and the prompt */
};

struct top {
    struct ranking ranking;
    const char *base;
    double max_increase; /* negative if not given */
    long limit;          /* likewise */
    bool as_json;
    bool as_markdown;
    uint32_t failures;
};

static const char *set_points(void *field, const char *value)
{
    return option_read_real(&value, 100, field) && !*value ? NULL : "a number from 0 to 100";
}

static const char *set_limit(void *field, const char *value)
{
    char *end;
    long limit = strtol(value, &end, 10);
    *(long *)field = limit;
    return end != value && !*end && limit >= 0 ? NULL : "a number of rows, or 0 for all";
}

#define TOP(member) offsetof(struct top, member)

static const struct option_spec top_options[] = {
    {"limit", 0, "N", "show N rows; 0 for all", set_limit, TOP(limit)},
    {"lines", 0, NULL, "split functions by source line", option_set_flag, TOP(ranking.splits_lines)},
    {"addrs", 0, NULL, "split frames without names by their function's address", option_set_flag,
     TOP(ranking.splits_unnamed)},
    {"callers", 0, "NAME", "show the direct callers of this function", option_set_text, TOP(ranking.callee)},
    {"json", 0, NULL, "write JSON", option_set_flag, TOP(as_json)},
    {"markdown", 0, NULL, "write a table for a pull-request comment", option_set_flag, TOP(as_markdown)},
    {"base", 0, "OLD", "show what changed since this recording or profile", option_set_text, TOP(base)},
    {"max-increase", 0, "POINTS", "exit 3 if a self share grew by more, and beyond noise", set_points,
     TOP(max_increase)},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const struct top *top = run->tool->context;
    if (top->as_json && top->as_markdown)
        return error_usage(err, "choose one of --json and --markdown");
    if (top->max_increase >= 0 && !top->base)
        return error_usage(err, "--max-increase needs --base OLD to compare with");
    if (top->max_increase >= 0 && top->ranking.callee)
        return error_usage(err, "--max-increase checks every function, so it does not go with --callers");
    if (top->base && top->ranking.splits_lines)
        return error_usage(err, "--lines does not go with --base, since lines move between builds");
    if (top->base && top->ranking.splits_unnamed)
        return error_usage(err, "--addrs does not go with --base, since addresses move between builds");
    return 0;
}

static int rank(struct run *run, const struct profile *profile, struct top *top, struct error *err)
{
    struct ranking *ranking = &top->ranking;
    ranking->is_comparison = top->base != NULL;
    if (ranking_add(ranking, profile, SIDE_NEW, err))
        return -1;
    if (top->base) {
        struct profile base = {0};
        bool failed =
            converter_import_base(run, top->base, &base, err) || ranking_add(ranking, &base, SIDE_BASE, err);
        profile_free(&base);
        if (failed)
            return -1;
    }
    if (top->max_increase >= 0)
        top->failures = ranking_apply_gate(ranking, top->max_increase);
    run->has_failed_gate = top->failures > 0;
    ranking_sort(ranking);
    if (ranking->callee && !ranking->rows.count)
        return error_set(err, "no sample has a function named '%s'; give the whole name, as jdtop shows it",
                         ranking->callee);
    return 0;
}

static struct view fit_view(const struct top *top, int descriptor)
{
    struct view view = {.ranking = &top->ranking, .row_count = top->ranking.rows.count};
    long limit = top->as_markdown ? MARKDOWN_ROWS : 0;
    struct winsize size;
    if (!top->as_json && !top->as_markdown && ioctl(descriptor, TIOCGWINSZ, &size) == 0) {
        view.width = size.ws_col;
        view.has_colour = console_allows_colour();
        limit = size.ws_row - LINES_BESIDE_ROWS;
        if (size.ws_row && limit < FEWEST_TERMINAL_ROWS)
            limit = FEWEST_TERMINAL_ROWS;
    }
    if (top->limit >= 0)
        limit = top->limit;
    if (limit > 0 && limit < view.row_count)
        view.row_count = (uint32_t)limit;
    return view;
}

static int write_top(struct run *run, const struct profile *profile, struct error *err)
{
    struct top *top = run->tool->context;
    if (rank(run, profile, top, err))
        return -1;
    console_clear_progress(&run->console);
    struct view view = fit_view(top, run->output.sink.descriptor);
    if (top->as_json)
        return view_write_json(&view, &run->output.sink, err);
    struct arena arena = {0};
    const struct cells *lines = cells_of_view(&view, &arena);
    if (lines && top->as_markdown)
        view_write_markdown(&view, lines, &run->output.sink);
    else if (lines)
        view_write_text(&view, lines, &run->output.sink);
    arena_free(&arena);
    return lines ? 0 : error_memory(err);
}

/* With few samples nothing can fail, and a pass must not then look like good news. */
static void report_doubt(struct run *run, const struct top *top)
{
    const struct ranking *ranking = &top->ranking;
    for (uint32_t i = 0; i < ranking->rows.count; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        if (!ranking_grew_by_more(ranking, row, top->max_increase))
            continue;
        console_say(&run->console, TONE_WARNING,
                    "%s grew from %.2f%% to %.2f%%, but passes: with sample counts of %.0f and %.0f the "
                    "noise is %.2f",
                    ranking_text(ranking, row->name), ranking_share(ranking, row->self, SIDE_BASE),
                    ranking_share(ranking, row->self, SIDE_NEW), ranking->samples[SIDE_BASE],
                    ranking->samples[SIDE_NEW], ranking_noise(ranking, row));
        return;
    }
}

static int report_failures(struct run *run, struct error *err)
{
    (void)err;
    const struct top *top = run->tool->context;
    const struct ranking *ranking = &top->ranking;
    if (top->max_increase >= 0 && !top->failures)
        report_doubt(run, top);
    for (uint32_t i = 0; i < top->failures; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        console_say(
            &run->console, TONE_ERROR,
            "%s grew from %.2f%% to %.2f%%, which is more than --max-increase %g and the noise of %.2f",
            ranking_text(ranking, row->name), ranking_share(ranking, row->self, SIDE_BASE),
            ranking_share(ranking, row->self, SIDE_NEW), top->max_increase, ranking_noise(ranking, row));
    }
    return 0;
}

int main(int count, char **arguments)
{
    (void)count;
    struct top top = {.max_increase = -1, .limit = -1};
    struct converter converter = {
        .tool.name = "jdtop",
        .tool.description =
            "Prints each function's self and total share of the samples, or with --base what changed.\n"
            "\n"
            "The inputs are one perf.data, samply capture or file of collapsed stacks (by default\n"
            "./perf.data; - is stdin) and any jitdumps and perf maps, in any order.\n",
        .tool.default_output = "-",
        .tool.context = &top,
        .tool.check_usage = check_usage,
        .tool.afterwards = report_failures,
        .shows_totals = true,
        .own_options = top_options,
        .write = write_top,
    };
    enum exit_status status = converter_run(&converter, arguments);
    ranking_free(&top.ranking);
    return (int)status;
}
