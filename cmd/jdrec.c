/* jdrec: records a program, and writes its profile. */
#include "cmd/open/open.h"
#include "cmd/rec/request.h"
#include "libsym/record/probes.h"

#define FIELD(member) offsetof(struct request, member)

static const char *set_event(void *field, const char *value)
{
    *(const char **)field = value;
    return probes_know_event(value) ? NULL
                                    : "one of perf's hardware or software events, such as cycles, "
                                      "cache-misses or page-faults, or rHEX";
}

static const struct option_spec recording_options[] = {
    {"pid", 'p', "PID", "record this process and its descendants", recorder_set_pid, FIELD(recorder.pid)},
    {"rate", 'r', "HZ", "samples a second (default: 999)", recorder_set_rate, FIELD(recorder.rate)},
    {"duration", 'd', "SECONDS", "stop after this long", recorder_set_duration, FIELD(recorder.seconds)},
    {"delay", 0, "SECONDS", "leave out this much at the start", recorder_set_seconds, FIELD(delay)},
    {"event", 'e', "NAME", "what to sample (default: cpu-clock)", set_event, FIELD(event)},
    {"off-cpu", 0, NULL, "add the time that threads were blocked", option_set_flag, FIELD(wants_off_cpu)},
    {"no-runtime-setup", 0, NULL, "leave the command's environment alone", option_set_flag,
     FIELD(skips_runtime_setup)},
    {0},
};

static const struct option_spec output_options[] = {
    {"format", 'f', "FORMAT", "firefox, collapsed, flamegraph, pprof or perf (default: by the output's name)",
     recorder_set_format, FIELD(recorder)},
    {"open", 0, NULL, OPEN_HELP, option_set_flag, FIELD(recorder.wants_open)},
    {0},
};

static const struct option_spec stack_options[] = {
    {"no-tidy", 0, NULL, "keep the runtime's dispatch and start-up frames", option_set_flag,
     FIELD(keeps_all_frames)},
    {0},
};

static bool asks_for_names(const struct settings *settings)
{
    const struct options *options = &settings->options;
    return options->is_script_only || options->is_tidy || options->focus || options->merges_threads ||
           options->sources.folders.count || settings->min_resolved;
}

static int check_usage(const struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    if (recorder_format(&request->recorder, run) == FORMAT_PERF && asks_for_names(&run->settings))
        return error_usage(err, "a perf recording keeps every frame and has no names yet; give the options "
                                "on those to the tool that converts it");
    return recorder_check_usage(&request->recorder, run, err);
}

static const char *choose_output(const struct run *run)
{
    const struct request *request = run->tool->context;
    return recorder_default_output(&request->recorder);
}

static int show_profile(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    return request->recorder.wants_open ? server_show(run, err) : 0;
}

int main(int count, char **arguments)
{
    (void)count;
    struct run run = {0};
    struct request request = {.recorder.writes_perf = true, .arguments = arguments};
    const struct option_group groups[] = {
        {"Recording", recording_options, &request},
        {"Output", settings_output, &run.settings},
        {NULL, output_options, &request},
        {"Stacks", settings_stacks, &run.settings},
        {NULL, stack_options, &request},
        {NULL, settings_sources, &run.settings},
        {"Names", settings_jit, &run.settings},
        {NULL, settings_symbols, &run.settings},
        {NULL, settings_kernel, &run.settings},
        {"Checks", settings_profile_checks, &run.settings},
        {NULL, settings_checks, &run.settings},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdrec",
        .operands = "[-- COMMAND...]",
        .examples = "  jdrec -- python app.py          # write profile.json.gz\n"
                    "  jdrec -p 4711 -d 30 -o app.svg  # a flame graph of a running process\n",
        .description =
            "Profiles a command, or -p PID, with its threads and children. It needs no perf and no\n"
            "root. It stops when the program ends, the duration is over, or at Ctrl-C, and writes\n"
            "profile.json.gz, for https://profiler.firefox.com.\n"
            "\n"
            "For a command, it turns on the perf support of CPython (3.12 on), Node, .NET, the JVM,\n"
            "Erlang, Julia and Bun, so that their functions have names.\n",
        .choose_output = choose_output,
        .opens_own_inputs = true,
        .check_usage = check_usage,
        .work = rec_work,
        .afterwards = show_profile,
        .context = &request,
    };
    return (int)run_tool(&run, &tool, groups, arguments);
}
