/* The recorders' options, and the formats that they choose among. */
#include "cmd/cli/summary.h"
#include "cmd/open/open.h"
#include "cmd/recorder/recorder.h"
#include "formats/base/text.h"
#include "formats/collapsed/collapsed.h"
#include "formats/firefox/firefox.h"
#include "formats/pprof/pprof.h"
#include "formats/svg/svg.h"

#define HIGHEST_RATE 1e6
#define LOWEST_RATE 1e-3
#define LONGEST_DURATION 1e9

static const struct {
    const char *name;
    const char *ending; /* of an output that chooses it, or NULL */
    const char *default_output;
} formats[] = {
    [FORMAT_FIREFOX] = {"firefox", NULL, "profile.json.gz"},
    [FORMAT_COLLAPSED] = {"collapsed", NULL, "-"},
    [FORMAT_FLAME_GRAPH] = {"flamegraph", ".svg", "flamegraph.svg"},
    [FORMAT_PPROF] = {"pprof", ".pb.gz", "profile.pb.gz"},
    [FORMAT_PERF] = {"perf", ".data", "perf.data"},
};

const char *recorder_set_pid(void *field, const char *value)
{
    long long pid;
    if (!option_read_integer(&value, 1, INT32_MAX, &pid) || *value)
        return "a process id";
    *(int32_t *)field = (int32_t)pid;
    return NULL;
}

static bool read_between(const char *value, double lowest, double highest, double *number)
{
    return option_read_real(&value, highest, number) && !*value && *number >= lowest;
}

const char *recorder_set_rate(void *field, const char *value)
{
    return read_between(value, LOWEST_RATE, HIGHEST_RATE, field) ? NULL : "samples a second, up to 1000000";
}

const char *recorder_set_duration(void *field, const char *value)
{
    *(double *)field = 0;
    bool is_valid =
        strcmp(value, "unlimited") == 0 || read_between(value, 1 / HIGHEST_RATE, LONGEST_DURATION, field);
    return is_valid ? NULL : "a number of seconds";
}

const char *recorder_set_seconds(void *field, const char *value)
{
    return read_between(value, 0, LONGEST_DURATION, field) ? NULL : "a number of seconds";
}

static enum profile_format last_format(const struct recorder *recorder)
{
    return recorder->writes_perf ? FORMAT_PERF : FORMAT_PPROF;
}

/* raw is py-spy's name for collapsed stacks. */
const char *recorder_set_format(void *field, const char *value)
{
    struct recorder *recorder = field;
    for (recorder->format = FORMAT_FIREFOX; recorder->format <= last_format(recorder); recorder->format++) {
        if (strcmp(strcmp(value, "raw") == 0 ? "collapsed" : value, formats[recorder->format].name) == 0)
            return NULL;
    }
    return recorder->writes_perf ? "firefox, collapsed, flamegraph, pprof or perf"
                                 : "firefox, collapsed, flamegraph or pprof";
}

enum profile_format recorder_format(const struct recorder *recorder, const struct run *run)
{
    if (recorder->format)
        return recorder->format;
    for (enum profile_format format = FORMAT_FIREFOX; format <= last_format(recorder); format++) {
        if (formats[format].ending && text_ends_with(run->settings.output, formats[format].ending))
            return format;
    }
    return FORMAT_FIREFOX;
}

const char *recorder_default_output(const struct recorder *recorder)
{
    return formats[recorder->format ? recorder->format : FORMAT_FIREFOX].default_output;
}

int recorder_check_usage(const struct recorder *recorder, const struct run *run, struct error *err)
{
    if (!recorder->pid == !run->settings.paths.count)
        return error_usage(err, "it wants either -p PID or -- COMMAND");
    if (!recorder->wants_open)
        return 0;
    enum profile_format format = recorder_format(recorder, run);
    if (format != FORMAT_FIREFOX)
        return error_usage(err, "--open shows a Firefox profile, and the format is %s", formats[format].name);
    return open_check_usage(run, err);
}

int recorder_write(const struct recorder *recorder, struct run *run, struct profile *profile,
                   struct error *err)
{
    struct sink *out = &run->output.sink;
    switch (recorder_format(recorder, run)) {
    case FORMAT_COLLAPSED:
        return collapsed_write(profile, &(struct collapsed_style){0}, out, err);
    case FORMAT_FLAME_GRAPH:
        return svg_write(profile, NULL, &(struct svg_style){0}, out, err);
    case FORMAT_PPROF:
        return pprof_write(profile, out, err);
    default:
        return summary_add_to_profile(run, profile, err) ? -1 : firefox_write(profile, out, err);
    }
}
