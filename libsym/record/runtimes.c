/* The table of runtimes, and what is done with it. */
#include "libsym/record/runtimes.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "libsym/process/linux/proc.h"

#define LOG_OPTIONS "*--@(prof|log-@(all|code|deopt|ic|maps|function-events|timer-events))?( *)"
#define JULIA_FOLDER "llvm-IR-jit-"

enum {
    LONGEST_COMMAND_LINE = 4096, /* a runtime's options come first */
    MOST_FILES_NAMED = 3,
};

struct runtime {
    const char *variable;
    const char *value;
    bool is_list;             /* of options. Ours go before the user's, which so have the last word */
    const char *own_option;   /* a pattern for a command line or list by which the user asks for the files */
    const char *yields_to[2]; /* variables that the user sets for another way, or that ours would defeat */
    const char *modules[2];   /* patterns for the name of a file that its processes map */
};

static const struct runtime runtimes[] = {
    /* A map is not buffered as a dump is, so it is whole however the process ends. */
    {"PYTHONPERFSUPPORT", "1", .own_option = "*-X?( )perf*",
     .yields_to = {"PYTHON_PERF_JIT_SUPPORT", "PYTHON_JIT"}, .modules = {"python*", "libpython*"}},
    {"NODE_OPTIONS", "--perf-prof --interpreted-frames-native-stack", true, "*--perf[-_]?(basic[-_])prof*",
     .modules = {"node?(js)", "libnode.*"}},
    {"DOTNET_PerfMapEnabled", "1", .yields_to = {"COMPlus_PerfMapEnabled"}, .modules = {"libcoreclr.*"}},
    /* A JVM before 16 has no map, and would refuse to start without the first option. */
    {"JAVA_TOOL_OPTIONS",
     "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
     "-XX:+PreserveFramePointer",
     true, "*DumpPerfMapAtExit*", .modules = {"libjvm.*"}},
    {"ERL_FLAGS", "+JPperf true", true, "*+JPperf*", .modules = {"beam.*"}},
    {"ENABLE_JITPROFILING", "1", .modules = {"libjulia*"}},
    {"BUN_JSC_useJITDump", "1", .modules = {"bun?(-*)"}},
};

static bool matches(const char *pattern, const char *text)
{
    return pattern && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Where the variable is in the environment, or NULL. */
static const char **find_variable(const struct runtime_setup *setup, const char *name)
{
    for (uint32_t i = 0; name && i < setup->environment.count; i++) {
        const char *entry = setup->environment.items[i];
        if (text_starts_with(entry, name) && entry[strlen(name)] == '=')
            return &setup->environment.items[i];
    }
    return NULL;
}

static const char *value_of(const struct runtime_setup *setup, const char *name)
{
    const char **entry = find_variable(setup, name);
    return entry ? *entry + strlen(name) + 1 : "";
}

static bool is_left_to_user(const struct runtime_setup *setup, const struct runtime *runtime)
{
    for (size_t i = 0; i < COUNT_OF(runtime->yields_to); i++) {
        const char *value = value_of(setup, runtime->yields_to[i]);
        if (*value && strcmp(value, "0") != 0)
            return true;
    }
    const char *own = value_of(setup, runtime->variable);
    return runtime->is_list ? matches(runtime->own_option, own) : *own;
}

static bool set_variable(struct runtime_setup *setup, const struct runtime *runtime, struct report *report)
{
    const char *own = value_of(setup, runtime->variable);
    const char *text =
        arena_format(&setup->arena, "%s=%s%s%s", runtime->variable, runtime->value, *own ? " " : "", own);
    if (!text)
        return false;
    report_trace(report, "set %s", text);
    const char **entry = find_variable(setup, runtime->variable);
    if (entry)
        *entry = text;
    return entry || vector_push(&setup->environment, text);
}

static void see_command_line(struct runtime_setup *setup, const char *line)
{
    setup->keeps_logs |= matches(LOG_OPTIONS, line);
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        const char *const *others = runtimes[i].yields_to;
        if (matches(runtimes[i].own_option, line) || strstr(line, runtimes[i].variable) ||
            (others[0] && strstr(line, others[0])))
            setup->caused &= ~(1U << i);
    }
}

bool runtimes_prepare(struct runtime_setup *setup, const text_list *command, char *const *environment,
                      struct report *report)
{
    setup->start_time = clock_now(CLOCK_REALTIME_COARSE);
    bool ok = true;
    for (; ok && *environment; environment++)
        ok = vector_push(&setup->environment, *environment);
    const char *names = "";
    for (size_t i = 0; ok && i < COUNT_OF(runtimes); i++) {
        if (is_left_to_user(setup, &runtimes[i]))
            continue;
        ok = set_variable(setup, &runtimes[i], report);
        setup->caused |= 1U << i;
        names = report_format(report, "%s%s%s", names, *names ? ", " : "", runtimes[i].variable);
    }
    if (*names)
        report_note(report, "the command runs with %s set, so that runtimes name their code", names);
    for (uint32_t i = 0; i < command->count; i++)
        see_command_line(setup,
                         report_format(report, "%s %s", i ? command->items[i - 1] : "", command->items[i]));
    return ok && vector_push(&setup->environment, NULL);
}

void runtimes_see_process(struct runtime_setup *setup, int32_t pid)
{
    char line[LONGEST_COMMAND_LINE];
    int descriptor = proc_open(pid, pid, "cmdline");
    if (descriptor < 0)
        return;
    ssize_t length = read(descriptor, line, sizeof line - 1);
    close(descriptor);
    for (ssize_t i = 0; i < length; i++)
        line[i] = (char)(line[i] ? line[i] : ' ');
    line[length > 0 ? length : 0] = '\0';
    see_command_line(setup, line);
}

static uint32_t runtime_of_module(const struct module *module)
{
    for (uint32_t i = 0; i < COUNT_OF(runtimes); i++) {
        if (matches(runtimes[i].modules[0], module->name) || matches(runtimes[i].modules[1], module->name))
            return i;
    }
    return NO_INDEX;
}

/* `known` has the runtime of each earlier process. */
static uint32_t runtime_of_process(const struct session *session, const struct process *process,
                                   const uint32_t *known)
{
    uint32_t runtime = process->forked_from == NO_INDEX ? NO_INDEX : known[process->forked_from];
    for (uint32_t i = 0; runtime == NO_INDEX && i < process->space.mappings.count; i++) {
        uint32_t module = process->space.mappings.items[i].module;
        if (module != NO_INDEX)
            runtime = runtime_of_module(&session->modules.modules.items[module]);
    }
    return runtime;
}

static bool add_file(struct runtime_setup *setup, struct runtime_file file, const char *path)
{
    file.path = path;
    return path && vector_push(&setup->files, file);
}

/* V8 opens a log for each isolate, beside its dump. */
static bool add_logs(struct runtime_setup *setup, struct runtime_file file, const char *dump)
{
    char pattern[sizeof "isolate-*-2147483647-v8.log"];
    snprintf(pattern, sizeof pattern, "isolate-*-%d-v8.log", jit_pid_from_path(dump, JIT_DUMP));
    const char *folder = arena_copy(&setup->arena, bytes_of(dump, (size_t)(text_base_name(dump) - dump)));
    DIR *listing = folder ? opendir(folder) : NULL;
    bool ok = folder != NULL;
    for (const struct dirent *entry; ok && listing && (entry = readdir(listing));) {
        if (matches(pattern, entry->d_name))
            ok = add_file(setup, file, arena_format(&setup->arena, "%s%s", folder, entry->d_name));
    }
    if (listing)
        closedir(listing);
    return ok;
}

static bool add_files(struct runtime_setup *setup, struct runtime_file file, const char *dump)
{
    struct arena *arena = &setup->arena;
    return add_file(setup, file, arena_format(arena, "/tmp/perf-%d.map", file.pid)) &&
           add_file(setup, file, arena_format(arena, "/tmp/perfinfo-%d.map", file.pid)) &&
           (!*dump || (add_file(setup, file, arena_format(arena, "%s", dump)) &&
                       (setup->keeps_logs || add_logs(setup, file, dump))));
}

bool runtimes_list_files(struct runtime_setup *setup, const struct session *session)
{
    const struct process_table *table = &session->processes;
    uint32_t *known = calloc((size_t)table->processes.count + 1, sizeof *known);
    bool ok = known != NULL;
    for (uint32_t i = 0; ok && i < table->processes.count; i++) {
        const struct process *process = &table->processes.items[i];
        known[i] = runtime_of_process(session, process, known);
        if (known[i] != NO_INDEX)
            ok = add_files(setup, (struct runtime_file){.pid = process->facts.pid, .runtime = known[i]},
                           string_text(table->strings, process->dump_path));
    }
    free(known);
    return ok;
}

/* One that an earlier process with the same pid left is not. */
static bool is_ours(const struct runtime_setup *setup, const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_BTIME | STATX_MTIME, &status))
        return false;
    struct statx_timestamp made = status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime;
    return S_ISREG(status.stx_mode) &&
           nanoseconds_of((struct timespec){made.tv_sec, made.tv_nsec}) >= setup->start_time;
}

static void remove_file(const char *path, struct report *report)
{
    if (unlink(path) == 0)
        report_trace(report, "removed %s", path);
    const char *folder = report_format(report, "%.*s", (int)(text_base_name(path) - path - 1), path);
    if (text_starts_with(text_base_name(folder), JULIA_FOLDER))
        rmdir(folder);
}

void runtimes_remove_files(const struct runtime_setup *setup, bool are_needed, struct report *report)
{
    const char *kept = "";
    uint32_t count = 0;
    for (uint32_t i = 0; i < setup->files.count; i++) {
        const struct runtime_file *file = &setup->files.items[i];
        if (!(setup->caused >> file->runtime & 1) || !is_ours(setup, file->path))
            continue;
        bool is_running = (kill(file->pid, 0) == 0 || errno == EPERM) && proc_live_thread(file->pid);
        if (!is_running && (!are_needed || text_ends_with(file->path, ".log")))
            remove_file(file->path, report);
        else if (!strstr(kept, file->path) && count++ < MOST_FILES_NAMED)
            kept = report_format(report, "%s%s%s", kept, *kept ? ", " : "", file->path);
    }
    if (count)
        report_note(report, "kept %s%s, %s", kept, count > MOST_FILES_NAMED ? " and others" : "",
                    are_needed ? "for the names of the recording's JIT code" : "whose process still runs");
}

void runtimes_free(struct runtime_setup *setup)
{
    arena_free(&setup->arena);
    vector_free(&setup->environment);
    vector_free(&setup->files);
}
