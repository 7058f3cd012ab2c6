/* jd2ff: writes a Firefox Profiler profile. */
#include "cmd/cli/converter.h"
#include "formats/firefox/firefox.h"

static int write_profile(struct run *run, const struct profile *profile, void *context, struct error *err)
{
    (void)context;
    return firefox_write(profile, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    const struct converter converter = {
        .name = "jd2ff",
        .description =
            "Converts a perf recording to a profile for https://profiler.firefox.com, with its\n"
            "Python, JIT, native and kernel frames named. It writes profile.json.gz.\n"
            "\n"
            "The inputs are one perf.data or samply capture (by default ./perf.data; - is stdin) and\n"
            "any jitdumps and perf maps, in any order. Those that are not named are looked for.\n",
        .default_output = "profile.json.gz",
        .largest_usable_output = 256 << 20,
        .spare_output = "profile.named.json.gz",
        .takes_each = true,
        .patches_captures = true,
        .write = write_profile,
    };
    return (int)run_converter(&converter, arguments);
}
