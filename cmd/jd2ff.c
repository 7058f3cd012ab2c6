/* jd2ff: writes a Firefox Profiler profile. */
#include "cmd/cli/converter.h"
#include "cmd/open/open.h"
#include "formats/firefox/firefox.h"

static const struct option_spec viewing_options[] = {
    {"open", 0, NULL, OPEN_HELP, option_set_flag, 0},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const bool *wants_open = run->tool->context;
    return *wants_open ? open_check_usage(run, err) : 0;
}

static int show_profile(struct run *run, struct error *err)
{
    const bool *wants_open = run->tool->context;
    return *wants_open ? server_show(run, err) : 0;
}

static int write_profile(struct run *run, const struct profile *profile, struct error *err)
{
    return firefox_write(profile, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    bool wants_open = false;
    struct converter converter = {
        .tool.name = "jd2ff",
        .tool.examples = "  jd2ff perf.data                         # write profile.json.gz\n"
                         "  jd2ff python.jit.dump perf.data         # the same, with a dump that was moved\n"
                         "  jd2ff capture.json.gz -o named.json.gz  # name the frames of a samply capture\n",
        .tool.description =
            "Converts a perf recording to a profile for https://profiler.firefox.com, with its\n"
            "Python, JIT, native and kernel frames named. It writes profile.json.gz.\n"
            "\n" RUN_INPUTS_HELP,
        .tool.default_output = "profile.json.gz",
        .tool.spare_output = "profile.named.json.gz",
        .tool.context = &wants_open,
        .tool.check_usage = check_usage,
        .tool.afterwards = show_profile,
        .largest_usable_output = 256 << 20,
        .takes_each = true,
        .takes_sources = true,
        .patches_captures = true,
        .own_options = viewing_options,
        .write = write_profile,
    };
    return (int)converter_run(&converter, arguments);
}
