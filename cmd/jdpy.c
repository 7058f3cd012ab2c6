/* jdpy: reads Python stacks from a running process or a core file. */
#include "cmd/open/open.h"
#include "cmd/py/request.h"

#define FIELD(member) offsetof(struct request, member)

static const struct option_spec target_options[] = {
    {"pid", 'p', "PID", "the process to read", recorder_set_pid, FIELD(recorder.pid)},
    {"subprocesses", 's', NULL, "read its descendants too", option_set_flag, FIELD(wants_subprocesses)},
    {"native", 'n', NULL, "add the C frames; this stops the thread for each read", option_set_flag,
     FIELD(wants_native)},
    {"tasks", 0, NULL, "show asyncio's tasks, and who awaits whom (from 3.14)", option_set_flag,
     FIELD(wants_tasks)},
    {"nonblocking", 0, NULL, "never stop a thread, and drop a stack that keeps changing", option_set_flag,
     FIELD(is_nonblocking)},
    {0},
};

static const struct option_spec dump_options[] = {
    {"core", 0, "FILE", "read a core file", option_set_text, FIELD(core)},
    {"locals", 'l', NULL, "show each frame's arguments and local variables", option_set_flag,
     FIELD(wants_locals)},
    {"json", 0, NULL, "print JSON", option_set_flag, FIELD(wants_json)},
    {0},
};

static const struct option_spec sampling_options[] = {
    {"rate", 'r', "HZ", "samples a second (default: 100)", recorder_set_rate, FIELD(recorder.rate)},
    {"duration", 'd', "SECONDS", "stop after this long", recorder_set_duration, FIELD(recorder.seconds)},
    {"idle", 'i', NULL, "keep threads that are waiting", option_set_flag, FIELD(choice.wants_idle)},
    {"gil", 'g', NULL, "keep only the thread that holds the GIL", option_set_flag,
     FIELD(choice.wants_only_gil)},
    {"states", 0, NULL, "mark garbage collection, and with --idle, waits for the GIL", option_set_flag,
     FIELD(wants_states)},
    {0},
};

static const struct option_spec record_options[] = {
    {"format", 'f', "FORMAT", "firefox, collapsed, flamegraph or pprof (default: by the output's name)",
     recorder_set_format, FIELD(recorder)},
    {"open", 0, NULL, OPEN_HELP, option_set_flag, FIELD(recorder.wants_open)},
    {0},
};

static const struct option_spec top_options[] = {
    {"delay", 0, "SECONDS", "the time between tables (default: 1)", recorder_set_duration, FIELD(delay)},
    {0},
};

static int check_job_options(const struct request *request, struct error *err)
{
    const struct recorder *recorder = &request->recorder;
    if (request->job != JOB_DUMP && (request->core || request->wants_json || request->wants_locals))
        return error_usage(err, "--core, --locals and --json are for dump");
    if (request->job == JOB_DUMP && (recorder->rate || recorder->seconds || request->choice.wants_idle ||
                                     request->choice.wants_only_gil || request->wants_states))
        return error_usage(err, "--rate, --duration, --idle, --gil and --states are for record and top");
    if (request->job != JOB_RECORD && (recorder->format || recorder->wants_open))
        return error_usage(err, "--format and --open are for record");
    return request->job != JOB_TOP && request->delay ? error_usage(err, "--delay is for top") : 0;
}

static int check_usage(const struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    if (request->job == JOB_NONE)
        return error_usage(err, "start with dump, record or top");
    if (check_job_options(request, err))
        return -1;
    if (request->wants_native && request->is_nonblocking && !request->core)
        return error_usage(err, "--native has to stop each thread, and does not go with --nonblocking");
    if (request->wants_tasks && request->is_nonblocking && !request->core)
        return error_usage(err, "--tasks has to stop the process, and does not go with --nonblocking");
    if (request->job != JOB_DUMP && request->wants_tasks && request->wants_native)
        return error_usage(err,
                           "a task has no C frames while it waits, so --tasks does not go with --native");
    if (request->job != JOB_DUMP)
        return recorder_check_usage(&request->recorder, run, err);
    if (!request->recorder.pid == !request->core || run->settings.paths.count)
        return error_usage(err, "dump wants either -p PID or --core FILE");
    return request->core && request->wants_subprocesses
               ? error_usage(err, "a core holds one process, so --subprocesses needs -p PID")
               : 0;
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
    struct python_watch watch;
    run->settings.options.is_only_copy = true;
    py_start_watch(&watch, &profile, run, request);
    int status = request->job == JOB_DUMP
                     ? py_dump(run, request, &watch, err)
                     : (request->job == JOB_TOP ? py_top : py_record)(run, request, &watch, err);
    py_end_watch(&watch);
    return status;
}

static int show_profile(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    return request->recorder.wants_open ? server_show(run, err) : 0;
}

static enum job job_named(const char *word)
{
    static const char *const names[] = {[JOB_DUMP] = "dump", [JOB_RECORD] = "record", [JOB_TOP] = "top"};
    for (enum job job = JOB_DUMP; job < JOB_COUNT; job++) {
        if (strcmp(word, names[job]) == 0)
            return job;
    }
    return JOB_NONE;
}

int main(int count, char **arguments)
{
    struct run run = {0};
    struct request request = {.job = count > 1 ? job_named(arguments[1]) : JOB_NONE};
    const struct option_group groups[] = {
        {"Target", target_options, &request},
        {"Dump", dump_options, &request},
        {"Record and top", sampling_options, &request},
        {"Record", record_options, &request},
        {"Top", top_options, &request},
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
        .jobs = "dump|record|top",
        .operands = "[-- COMMAND...]",
        .examples = "  jdpy record -- python app.py  # write profile.json.gz\n"
                    "  jdpy top -p 4711              # a live table of the hottest functions\n"
                    "  jdpy dump -p 4711 --locals    # what is each thread doing now?\n",
        .description =
            "Reads the stacks of CPython 3.8 to 3.15, which needs no flag and no restart.\n"
            "\n"
            "dump prints each thread's stack, innermost frame first, from -p PID or --core FILE.\n"
            "\n"
            "record samples -p PID, or a command that it starts, until that ends, the duration is\n"
            "over, or Ctrl-C. It writes profile.json.gz, for https://profiler.firefox.com.\n"
            "\n"
            "top samples in the same way, and shows a live table of the hottest functions.\n",
        .choose_output = choose_output,
        .opens_own_inputs = true,
        .check_usage = check_usage,
        .work = work,
        .afterwards = show_profile,
        .context = &request,
    };
    return (int)run_tool(&run, &tool, groups, arguments + (request.job != JOB_NONE));
}
