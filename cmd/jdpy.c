/* jdpy: reads Python stacks from a running process or a core file. */
#include "cmd/py/request.h"
#include "formats/base/text.h"

#define FIELD(member) offsetof(struct request, member)
#define HIGHEST_RATE 1e6
#define LOWEST_RATE 1e-3
#define LONGEST_DURATION 1e9

static const char *set_pid(void *field, const char *value)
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

static const char *set_rate(void *field, const char *value)
{
    return read_between(value, LOWEST_RATE, HIGHEST_RATE, field) ? NULL : "samples a second, up to 1000000";
}

static const char *set_duration(void *field, const char *value)
{
    *(double *)field = 0;
    bool is_valid =
        strcmp(value, "unlimited") == 0 || read_between(value, 1 / HIGHEST_RATE, LONGEST_DURATION, field);
    return is_valid ? NULL : "a number of seconds";
}

/* raw is py-spy's name for collapsed stacks. */
static const char *set_format(void *field, const char *value)
{
    bool is_collapsed = strcmp(value, "collapsed") == 0 || strcmp(value, "raw") == 0;
    *(enum profile_format *)field = is_collapsed ? FORMAT_COLLAPSED : FORMAT_FIREFOX;
    return is_collapsed || strcmp(value, "firefox") == 0 ? NULL : "firefox or collapsed";
}

static const struct option_spec target_options[] = {
    {"pid", 'p', "PID", "the process to read", set_pid, FIELD(pid)},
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
    {"rate", 'r', "HZ", "samples a second (default: 100)", set_rate, FIELD(rate)},
    {"duration", 'd', "SECONDS", "stop after this long", set_duration, FIELD(seconds)},
    {"format", 'f', "firefox|collapsed", "collapsed stacks go to stdout (default: firefox)", set_format,
     FIELD(format)},
    {"idle", 'i', NULL, "keep threads that are waiting", option_set_flag, FIELD(choice.wants_idle)},
    {"gil", 'g', NULL, "keep only the thread that holds the GIL", option_set_flag,
     FIELD(choice.wants_only_gil)},
    {"subprocesses", 's', NULL, "sample its descendants too", option_set_flag, FIELD(wants_subprocesses)},
    {0},
};

static int check_dump(const struct run *run, const struct request *request, struct error *err)
{
    if (request->rate || request->seconds || request->format || request->choice.wants_idle ||
        request->choice.wants_only_gil || request->wants_subprocesses)
        return error_usage(err,
                           "--rate, --duration, --format, --idle, --gil and --subprocesses are for record");
    if (!request->pid == !request->core || run->settings.paths.count)
        return error_usage(err, "dump wants either -p PID or --core FILE");
    if (request->wants_tasks && request->is_nonblocking && request->pid)
        return error_usage(err, "--tasks has to stop the process, and does not go with --nonblocking");
    return 0;
}

static int check_record(const struct run *run, const struct request *request, struct error *err)
{
    if (request->core || request->wants_json || request->wants_tasks)
        return error_usage(err, "--core, --json and --tasks are for dump");
    if (!request->pid == !run->settings.paths.count)
        return error_usage(err, "record wants either -p PID or -- COMMAND");
    return 0;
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
    return request->job == JOB_RECORD && request->format != FORMAT_COLLAPSED ? "profile.json.gz" : "-";
}

static int work(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    struct profile profile = {0};
    struct python_watch watch = {.profile = &profile,
                                 .wants_native = request->wants_native,
                                 .may_stop = !request->is_nonblocking || request->core};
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
        .context = &request,
    };
    return (int)run_tool(&run, &tool, groups, arguments + (request.job != JOB_NONE));
}
