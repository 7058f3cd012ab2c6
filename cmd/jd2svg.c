/* jd2svg: draws a flame graph, or the difference of two. */
#include "cmd/cli/converter.h"
#include "formats/svg/svg.h"
#include "libsym/model/counts.h"
#include "libsym/model/match_key.h"

struct request {
    struct svg_style style;
    const char *base;
};

#define REQUEST(member) offsetof(struct request, member)

static const struct option_spec graph_options[] = {
    {"title", 0, "TEXT", "the heading", option_set_text, REQUEST(style.title)},
    {"reverse", 0, NULL, "merge stacks from their innermost frames", option_set_flag,
     REQUEST(style.is_reversed)},
    {"base", 0, "OLD", "colour by the change in share since OLD", option_set_text, REQUEST(base)},
    {"absolute", 0, NULL, "show and compare seconds or counts, and not shares", option_set_flag,
     REQUEST(style.is_absolute)},
    {"lines", 0, NULL, "a frame for each source line", option_set_flag, REQUEST(style.with_lines)},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    if (request->base && request->style.with_lines)
        return error_usage(err, "--lines does not go with --base, since lines move between builds");
    return 0;
}

static int write_graph(struct run *run, const struct profile *profile, struct error *err)
{
    const struct request *request = run->tool->context;
    struct profile base = {0};
    if (request->style.with_lines)
        counts_note_lack_of_lines(profile, &run->report);
    int status = request->base ? converter_import_base(run, &request->base, 1, &base, err) : 0;
    if (status == 0)
        status = svg_write(profile, request->base ? &base : NULL, &request->style, &run->output.sink, err);
    profile_free(&base);
    return status;
}

int main(int count, char **arguments)
{
    (void)count;
    struct request request = {.style.match_key = match_key};
    struct converter converter = {
        .tool.name = "jd2svg",
        .tool.examples =
            "  jd2svg --tidy perf.data                        # write flamegraph.svg\n"
            "  jd2svg --base old.data new.data -o change.svg  # colour what grew and what shrank\n",
        .tool.description = "Draws a flame graph as one SVG file, which zooms and searches in a browser.\n"
                            "\n" RUN_INPUTS_HELP,
        .tool.default_output = "flamegraph.svg",
        .tool.context = &request,
        .tool.check_usage = check_usage,
        .shows_totals = true,
        .own_options = graph_options,
        .write = write_graph,
    };
    return (int)converter_run(&converter, arguments);
}
