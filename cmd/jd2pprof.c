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
        .tool.examples =
            "  jd2pprof perf.data                            # write profile.pb.gz\n"
            "  jd2pprof --tidy profile.json.gz -o app.pb.gz  # without the interpreter's own calls\n",
        .tool.description =
            "Converts a perf recording to a pprof profile, with lines, inline frames, mappings and\n"
            "thread labels. It writes profile.pb.gz.\n"
            "\n" RUN_INPUTS_HELP,
        .tool.default_output = "profile.pb.gz",
        .shows_totals = true,
        .write = write_pprof,
    };
    return (int)converter_run(&converter, arguments);
}
