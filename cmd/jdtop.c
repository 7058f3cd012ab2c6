/* jdtop: prints the hottest functions, or what changed since a base. */
#include <sys/ioctl.h>

#include "cmd/cli/converter.h"
#include "cmd/top/view.h"
#include "libsym/model/counts.h"

enum {
    MARKDOWN_ROWS = 20,
    HIGHEST_PERCENT = 1000000,
    FEWEST_TERMINAL_ROWS = 5,
    LINES_BESIDE_ROWS = 6, /* the heading, the count of the rest, the summary and the prompt */
};

struct top {
    struct ranking ranking;
    text_list bases;
    struct gates gates;
    long limit; /* negative if not given */
    bool as_json;
    bool as_markdown;
};

static const char *set_points(void *field, const char *value)
{
    return option_read_real(&value, 100, field) && !*value ? NULL : "a number from 0 to 100";
}

static const char *set_percent(void *field, const char *value)
{
    bool is_valid = option_read_real(&value, HIGHEST_PERCENT, field) && (!*value || strcmp(value, "%") == 0);
    return is_valid ? NULL : "a percentage, such as 20";
}

static const char *set_order(void *field, const char *value)
{
    static const char *const names[] = {
        [ORDER_SELF] = "self", [ORDER_TOTAL] = "total", [ORDER_NAME] = "name"};
    for (enum ranking_order order = ORDER_SELF; order <= ORDER_NAME; order++) {
        *(enum ranking_order *)field = order;
        if (strcmp(value, names[order]) == 0)
            return NULL;
    }
    return "self, total or name";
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
    {"callees", 0, "NAME", "show the functions that this one calls", option_set_text, TOP(ranking.caller)},
    {"only-file", 0, "TEXT", "show only functions whose source file's path contains this", option_set_text,
     TOP(ranking.only_file)},
    {"sort", 0, "self|total|name", "the order of the rows (default: self)", set_order, TOP(ranking.order)},
    {"absolute", 0, NULL, "show seconds or counts, and not shares", option_set_flag,
     TOP(ranking.is_absolute)},
    {"json", 0, NULL, "write JSON", option_set_flag, TOP(as_json)},
    {"markdown", 0, NULL, "write a table for a pull-request comment", option_set_flag, TOP(as_markdown)},
    {0},
};

static const struct option_spec comparing_options[] = {
    {"base", 0, "OLD", "show what changed since this run; give it again for more runs", option_add_text,
     TOP(bases)},
    {"max-slowdown", 0, "PERCENT", "exit 3 if the total time grew by more, and beyond noise", set_percent,
     TOP(gates.max_slowdown)},
    {"max-increase", 0, "POINTS", "exit 3 if a self share grew by more, and beyond noise", set_points,
     TOP(gates.max_increase)},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const struct top *top = run->tool->context;
    if (top->as_json && top->as_markdown)
        return error_usage(err, "choose one of --json and --markdown");
    const char *gate = top->gates.max_increase >= 0 ? "--max-increase" : "--max-slowdown";
    bool has_gate = top->gates.max_increase >= 0 || top->gates.max_slowdown >= 0;
    if (has_gate && !top->bases.count)
        return error_usage(err, "%s needs --base OLD to compare with", gate);
    if (has_gate && ranking_follows_calls(&top->ranking))
        return error_usage(err, "%s checks every function, so it does not go with --callers or --callees",
                           gate);
    if (top->ranking.callee && top->ranking.caller)
        return error_usage(err, "choose one of --callers and --callees");
    if (top->bases.count && top->ranking.splits_lines)
        return error_usage(err, "--lines does not go with --base, since lines move between builds");
    if (top->bases.count && top->ranking.splits_unnamed)
        return error_usage(err, "--addrs does not go with --base, since addresses move between builds");
    return 0;
}

static bool takes_runs(const struct run *run)
{
    const struct top *top = run->tool->context;
    return top->bases.count > 0;
}

static int add_run(struct run *run, const struct profile *profile, struct error *err)
{
    struct top *top = run->tool->context;
    top->ranking.is_comparison = top->bases.count > 0;
    top->ranking.is_absolute |= top->gates.max_slowdown >= 0;
    return ranking_add(&top->ranking, profile, SIDE_NEW, err);
}

/* Each is a run, unless they are merged into one. */
static int add_bases(struct run *run, struct top *top, struct error *err)
{
    uint32_t step = run->settings.options.merges_inputs ? top->bases.count : 1;
    bool failed = false;
    for (uint32_t i = 0; !failed && i < top->bases.count; i += step) {
        struct profile base = {0};
        failed = converter_import_base(run, &top->bases.items[i], step, &base, err) ||
                 ranking_add(&top->ranking, &base, SIDE_BASE, err);
        profile_free(&base);
    }
    return failed ? -1 : 0;
}

static int explain_no_rows(const struct ranking *ranking, struct error *err)
{
    if (ranking->only_file)
        return error_set(err, "no row is of a source file whose path contains '%s'", ranking->only_file);
    return error_set(err, "no sample has a function named '%s'; give the whole name, as jdtop shows it",
                     ranking->callee ? ranking->callee : ranking->caller);
}

static int rank(struct run *run, const struct profile *profile, struct top *top, struct error *err)
{
    struct ranking *ranking = &top->ranking;
    if (add_run(run, profile, err) || add_bases(run, top, err) ||
        (ranking->is_absolute && ranking_check_units(ranking, err)))
        return -1;
    if (top->gates.max_slowdown >= 0 && ranking->mean[SIDE_BASE].total <= 0)
        return error_set(err, "the base has no weight to compare with");
    if (ranking->splits_lines)
        counts_note_lack_of_lines(profile, &run->report);
    run->has_failed_gate = !gates_apply(&top->gates, ranking, &run->report);
    ranking_sort(ranking);
    bool is_choice = ranking_follows_calls(ranking) || ranking->only_file;
    return is_choice && !ranking->rows.count ? explain_no_rows(ranking, err) : 0;
}

static struct view fit_view(const struct top *top, int descriptor)
{
    struct view view = {.ranking = &top->ranking, .gates = &top->gates, .row_count = top->ranking.rows.count};
    long limit = top->as_markdown ? MARKDOWN_ROWS : 0;
    struct winsize size;
    if (!top->as_json && !top->as_markdown && ioctl(descriptor, TIOCGWINSZ, &size) == 0) {
        view.width = size.ws_col;
        view.has_colour = console_allows_colour();
        limit = size.ws_row - LINES_BESIDE_ROWS - top->ranking.is_comparison;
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

static int report_gates(struct run *run, struct error *err)
{
    (void)err;
    const struct top *top = run->tool->context;
    gates_report(&top->gates, &top->ranking, run);
    return 0;
}

int main(int count, char **arguments)
{
    (void)count;
    struct top top = {.gates = {.max_increase = -1, .max_slowdown = -1}, .limit = -1};
    struct converter converter = {
        .tool.name = "jdtop",
        .tool.examples =
            "  jdtop --tidy perf.data                            # what is slow?\n"
            "  jdtop --lines --sources . profile.json.gz         # the hottest lines, with their text\n"
            "  jdtop --base old.data new.data --max-slowdown 20  # exit 3 if the program got slower\n",
        .tool.description =
            "Prints each function's self and total share of the samples, or with --base what changed.\n"
            "\n" RUN_INPUTS_HELP,
        .tool.default_output = "-",
        .tool.context = &top,
        .tool.check_usage = check_usage,
        .tool.afterwards = report_gates,
        .shows_totals = true,
        .takes_sources = true,
        .own_options = top_options,
        .comparing_options = comparing_options,
        .takes_runs = takes_runs,
        .add_run = add_run,
        .write = write_top,
    };
    enum exit_status status = converter_run(&converter, arguments);
    ranking_free(&top.ranking);
    vector_free(&top.bases);
    return (int)status;
}
