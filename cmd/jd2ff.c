/* jd2ff: writes a Firefox Profiler profile. */
#include "cmd/cli/converter.h"
#include "cmd/open/open.h"
#include "formats/firefox/firefox.h"

static const struct option_spec viewing_options[] = {
    {"open", 0, NULL, "show the profile in the browser, and serve it until Ctrl-C", option_set_flag, 0},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const bool *wants_open = run->tool->context;
    if (!*wants_open)
        return 0;
    if (run->settings.is_each)
        return error_usage(err, "--open shows one profile, and does not go with --each");
    struct stat status;
    const char *output = run->settings.output;
    if (output &&
        (output_path_descriptor(output) >= 0 || (stat(output, &status) == 0 && !S_ISREG(status.st_mode))))
        return error_usage(err, "--open needs the output to be a file, which '%s' is not", output);
    return 0;
}

static int show_profile(struct run *run, struct error *err)
{
    const bool *wants_open = run->tool->context;
    return *wants_open ? server_show(run->settings.output, &run->console, err) : 0;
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
        .tool.description =
            "Converts a perf recording to a profile for https://profiler.firefox.com, with its\n"
            "Python, JIT, native and kernel frames named. It writes profile.json.gz.\n"
            "\n"
            "The inputs are one perf.data, samply capture or text of `perf script` (by default\n"
            "./perf.data; - is stdin) and any jitdumps and perf maps, in any order.\nThose that are not "
            "named are looked for.\n",
        .tool.default_output = "profile.json.gz",
        .tool.spare_output = "profile.named.json.gz",
        .tool.context = &wants_open,
        .tool.check_usage = check_usage,
        .tool.afterwards = show_profile,
        .largest_usable_output = 256 << 20,
        .takes_each = true,
        .patches_captures = true,
        .own_options = viewing_options,
        .write = write_profile,
    };
    return (int)converter_run(&converter, arguments);
}
