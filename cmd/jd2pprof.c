/* jd2pprof: writes a pprof profile. */
#include "cmd/cli/converter.h"
#include "formats/pprof/pprof.h"

static int write_pprof(struct run *run, const struct profile *profile, struct error *err)
{
    return pprof_write(profile, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    struct converter converter = {
        .tool.name = "jd2pprof",
        .tool.description =
            "Converts a perf recording to a pprof profile, with lines, inline frames, mappings and\n"
            "thread labels. It writes profile.pb.gz.\n"
            "\n"
            "The inputs are one perf.data, samply capture or file of collapsed stacks (by default\n"
            "./perf.data; - is stdin) and any jitdumps and perf maps, in any order.\n",
        .tool.default_output = "profile.pb.gz",
        .shows_totals = true,
        .write = write_pprof,
    };
    return (int)converter_run(&converter, arguments);
}
