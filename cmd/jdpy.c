/* jdpy: reads Python stacks from a running process or a core file. */
#include "cmd/open/open.h"
#include "cmd/py/request.h"
#include "formats/base/text.h"

#define FIELD(member) offsetof(struct request, member)

static const struct option_spec target_options[] = {
    {"pid", 'p', "PID", "the process to read", recorder_set_pid, FIELD(recorder.pid)},
    {"native", 'n', NULL, "add the C frames; this stops the thread for each read", option_set_flag,
     FIELD(wants_native)},
    {"nonblocking", 0, NULL, "never stop a thread, and drop a stack that keeps changing", option_set_flag,
     FIELD(is_nonblocking)},
    {0},
};

static const struct option_spec dump_options[] = {
    {"core", 0, "FILE", "read a core file", option_set_text, FIELD(core)},
    {"json", 0, NULL, "print JSON", option_set_flag, FIELD(wants_json)},
    {"tasks", 0, NULL, "add asyncio's tasks, and who awaits whom (from 3.14)", option_set_flag,
     FIELD(wants_tasks)},
    {0},
};

static const struct option_spec record_options[] = {
    {"rate", 'r', "HZ", "samples a second (default: 100)", recorder_set_rate, FIELD(recorder.rate)},
    {"duration", 'd', "SECONDS", "stop after this long", recorder_set_duration, FIELD(recorder.seconds)},
    {"format", 'f', "FORMAT", "firefox, collapsed, flamegraph or pprof (default: by the output's name)",
     recorder_set_format, FIELD(recorder)},
    {"open", 0, NULL, OPEN_HELP, option_set_flag, FIELD(recorder.wants_open)},
    {"idle", 'i', NULL, "keep threads that are waiting", option_set_flag, FIELD(choice.wants_idle)},
    {"gil", 'g', NULL, "keep only the thread that holds the GIL", option_set_flag,
     FIELD(choice.wants_only_gil)},
    {"subprocesses", 's', NULL, "sample its descendants too", option_set_flag, FIELD(wants_subprocesses)},
    {0},
};

static int check_dump(const struct run *run, const struct request *request, struct error *err)
{
    if (request->recorder.rate || request->recorder.seconds || request->recorder.format ||
        request->recorder.wants_open || request->choice.wants_idle || request->choice.wants_only_gil ||
        request->wants_subprocesses)
        return error_usage(
            err, "--rate, --duration, --format, --open, --idle, --gil and --subprocesses are for record");
    if (!request->recorder.pid == !request->core || run->settings.paths.count)
        return error_usage(err, "dump wants either -p PID or --core FILE");
    if (request->wants_tasks && request->is_nonblocking && request->recorder.pid)
        return error_usage(err, "--tasks has to stop the process, and does not go with --nonblocking");
    return 0;
}

static int check_record(const struct run *run, const struct request *request, struct error *err)
{
    if (request->core || request->wants_json || request->wants_tasks)
        return error_usage(err, "--core, --json and --tasks are for dump");
    return recorder_check_usage(&request->recorder, run, err);
}

static int check_usage(const struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    if (request->job == JOB_NONE)
        return error_usage(err, "start with dump or record");
    if (request->wants_native && request->is_nonblocking && !request->core)
        return error_usage(err, "--native has to stop each thread, and does not go with --nonblocking");
    return request->job == JOB_DUMP ? check_dump(run, request, err) : check_record(run, request, err);
}

static const char *choose_output(const struct run *run)
{
    const struct request *request = run->tool->context;
    return request->job == JOB_RECORD ? recorder_default_output(&request->recorder) : "-";
}

static int work(struct run *run, struct error *err)
{
    struct request *request = run->tool->context;
    struct profile profile = {0};
    struct python_watch watch = {.profile = &profile,
                                 .wants_native = request->wants_native,
                                 .may_stop = !request->is_nonblocking || request->core};
    run->settings.options.is_only_copy = true;
    session_start(&watch.session, &run->settings.options, &profile.strings, &run->report);
    int status =
        request->job == JOB_DUMP ? py_dump(run, request, &watch, err) : py_record(run, request, &watch, err);
    if (watch.cut_native_stacks)
        report_warn(&run->report, WARNING_NATIVE_STACK_CUT, "C frames are missing from %llu %s",
                    (unsigned long long)watch.cut_native_stacks,
                    text_plural(watch.cut_native_stacks, "stack", "stacks"));
    session_free(&watch.session);
    profile_free(&profile);
    return status;
}

static int show_profile(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    return request->recorder.wants_open ? server_show(run, err) : 0;
}

static enum job job_named(const char *word)
{
    if (strcmp(word, "dump") == 0)
        return JOB_DUMP;
    return strcmp(word, "record") == 0 ? JOB_RECORD : JOB_NONE;
}

int main(int count, char **arguments)
{
    struct run run = {0};
    struct request request = {.job = count > 1 ? job_named(arguments[1]) : JOB_NONE};
    const struct option_group groups[] = {
        {"Target", target_options, &request},
        {"Dump", dump_options, &request},
        {"Record", record_options, &request},
        {"Output", settings_output, &run.settings},
        {"Stacks, in a recording", settings_stacks, &run.settings},
        {NULL, settings_sources, &run.settings},
        {"Names", settings_symbols, &run.settings},
        {"Checks", settings_profile_checks, &run.settings},
        {NULL, settings_checks, &run.settings},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdpy",
        .jobs = "dump|record",
        .operands = "[-- COMMAND...]",
        .description =
            "Reads the stacks of CPython 3.8 to 3.15, which needs no flag and no restart.\n"
            "\n"
            "dump prints each thread's stack, innermost frame first, from -p PID or --core FILE.\n"
            "\n"
            "record samples -p PID, or a command that it starts, until that ends, the duration is\n"
            "over, or Ctrl-C. It writes profile.json.gz, for https://profiler.firefox.com.\n",
        .choose_output = choose_output,
        .opens_own_inputs = true,
        .check_usage = check_usage,
        .work = work,
        .afterwards = show_profile,
        .context = &request,
    };
    return (int)run_tool(&run, &tool, groups, arguments + (request.job != JOB_NONE));
}
