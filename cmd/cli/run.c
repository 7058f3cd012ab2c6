/* The steps that every tool goes through. */
#include "cmd/cli/run.h"

#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include "cmd/cli/steps.h"
#include "formats/base/json.h"
#include "libsym/native/cache_folder.h"

/* cJSON leaves out of a tree what it cannot allocate, and goes on. */
static _Atomic bool has_json_run_out;

static void *allocate_json(size_t size)
{
    void *block = malloc(size);
    has_json_run_out |= !block;
    return block;
}

static void show_progress(void *context, const char *stage, double fraction)
{
    console_progress(context, stage, fraction);
}

static void show_trace(void *context, const char *line)
{
    console_say(context, TONE_PLAIN, "%s", line);
}

static void show_warning(void *context, enum warning_code code, const char *text)
{
    console_say(context, TONE_WARNING, "[%s] %s", warning_name(code), text);
}

void run_warn_at_once(struct run *run)
{
    run->report.observer.warn = show_warning;
}

static unsigned usable_processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
}

/* Each change to the process's mappings interrupts all its threads, so the heap grows in large steps and
 * keeps what is freed. Large tables still get mappings of their own, which grow without a copy. */
static void tune_heap(void)
{
#ifdef M_TOP_PAD
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

static enum exit_status print_help(const struct tool *tool, const struct option_group *groups)
{
    printf("usage: %s %s%s[options] %s\n\n", tool->name, tool->jobs ? tool->jobs : "", tool->jobs ? " " : "",
           tool->operands);
    if (tool->examples)
        printf("Examples:\n%s\n", tool->examples);
    printf("%s", tool->description);
    option_print_help(stdout, groups);
    printf("\nExit status: 0 done, 1 failed, 2 wrong usage, 3 written but a check failed.\n");
    return fflush(stdout) ? EXIT_FAILED : EXIT_DONE;
}

/* A cache changes no result, so one that cannot be used stops nothing. */
static int prepare_symbol_cache(struct run *run, struct error *err)
{
    struct cache_folder *cache = &run->settings.options.native.symbol_cache;
    const char *limit = getenv(SYMBOL_CACHE_VARIABLE "_MB");
    long long megabytes = DEFAULT_CACHE_LIMIT >> 20;
    cache->path = cache->path ? cache->path : getenv(SYMBOL_CACHE_VARIABLE);
    if (!cache->path || !*cache->path) {
        cache->path = NULL;
        return 0;
    }
    if (limit && *limit && (!option_read_integer(&limit, 0, INT32_MAX, &megabytes) || *limit))
        return error_usage(err, SYMBOL_CACHE_VARIABLE "_MB wants a whole number of megabytes");
    cache->limit = (uint64_t)megabytes << 20;
    if (cache_folder_make(cache->path, err)) {
        console_say(&run->console, TONE_PLAIN, "the symbol cache is not used: %s", err->message);
        cache->path = NULL;
    }
    return 0;
}

static int apply_defaults(struct run *run, struct error *err)
{
    struct settings *settings = &run->settings;
    run->console.is_quiet = settings->is_quiet;
    run->report.observer =
        (struct observer){show_progress, settings->is_verbose ? show_trace : NULL, &run->console, NULL};
    if (settings->options.jobs == 0)
        settings->options.jobs = usable_processors();
    if (settings->options.sources.prefixes.count && !settings->options.sources.folders.count)
        return error_usage(err, "--source-prefix needs --sources DIR, below which files may be read");
    if (each_check_usage(settings, err) || prepare_symbol_cache(run, err))
        return -1;
    if (settings->is_each)
        return 0;
    if (!settings->output)
        settings->output =
            run->tool->choose_output ? run->tool->choose_output(run) : run->tool->default_output;
    if (!settings->output)
        return error_usage(err, "name the output with -o FILE");
    if (settings->report && output_paths_collide(settings->report, settings->output))
        return error_usage(err, "the output and the report cannot both go to '%s'", settings->output);
    if (settings->paths.count || run->tool->opens_own_inputs)
        return 0;
    if (!run->tool->default_input)
        return error_usage(err, "name an input");
    return vector_push(&settings->paths, run->tool->default_input) ? 0 : error_memory(err);
}

static int check_folders(const char *const *folders, uint32_t count, struct error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        if (access(folders[i], R_OK | X_OK))
            return error_system(err, "%s: cannot list", folders[i]);
    }
    return 0;
}

/* A place that the user names and that is not there is a mistake, not something to search past. */
static int check_named_places(const struct options *options, struct error *err)
{
    const struct native_options *native = &options->native;
    if (native->kallsyms && access(native->kallsyms, R_OK))
        return error_system(err, "%s: cannot open", native->kallsyms);
    if (check_folders(options->sources.folders.items, options->sources.folders.count, err) ||
        check_folders(options->jit.folders.items, options->jit.folders.count, err) ||
        check_folders(native->symbol_folders.items, native->symbol_folders.count, err))
        return -1;
    return check_folders(&native->sysroot, native->sysroot != NULL, err);
}

int run_skip_input(struct run *run, struct error *err)
{
    if (!run->tool->skips_bad_inputs || err->code == ERROR_MEMORY ||
        run->input_errors.count + 1 >= run->settings.paths.count)
        return -1;
    console_say(&run->console, TONE_ERROR, "%s", err->message);
    const char *message = report_format(&run->report, "%s", err->message);
    return vector_push(&run->input_errors, message) ? 0 : error_memory(err);
}

static int open_inputs(struct run *run, struct error *err)
{
    if (run->tool->opens_own_inputs)
        return check_named_places(&run->settings.options, err);
    for (uint32_t i = 0; i < run->settings.paths.count; i++) {
        if (inputs_add(&run->inputs, run->settings.paths.items[i], err) && run_skip_input(run, err))
            return -1;
    }
    if (!run->tool->skips_bad_inputs && inputs_check_not_empty(&run->inputs, err))
        return -1;
    return check_named_places(&run->settings.options, err);
}

static bool path_is(const char *path, const struct stat *file)
{
    struct stat status;
    return path && stat(path, &status) == 0 && is_same_file(&status, file);
}

static bool is_input(const struct run *run, const struct stat *file)
{
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        if (is_same_file(&run->inputs.items[i].file.status, file))
            return true;
    }
    for (uint32_t i = 0; i < run->report.found_files.count; i++) {
        const struct file_identity *found = &run->report.found_files.items[i];
        if (found->device == file->st_dev && found->inode == file->st_ino)
            return true;
    }
    /* An input that was skipped is still the user's. */
    for (uint32_t i = 0; run->input_errors.count && i < run->settings.paths.count; i++) {
        if (path_is(run->settings.paths.items[i], file))
            return true;
    }
    return path_is(run->settings.options.native.kallsyms, file);
}

static int protect_inputs(const struct run *run, struct error *err)
{
    const char *const outputs[] = {run->settings.output, run->settings.report};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        struct stat status;
        if (!outputs[i] ||
            (strcmp(outputs[i], "-") == 0 ? fstat(STDOUT_FILENO, &status) : stat(outputs[i], &status)))
            continue;
        if (S_ISREG(status.st_mode) && is_input(run, &status))
            return error_set(err, "%s: is an input, and would be overwritten; name another output",
                             outputs[i]);
    }
    return 0;
}

/* A cut within a file's last page raises no signal: the bytes read as zeros. */
static int check_inputs_are_whole(const struct run *run, struct error *err)
{
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        const struct input *input = &run->inputs.items[i];
        struct stat now;
        if (stat(input->path, &now) == 0 && S_ISREG(now.st_mode) && is_same_file(&now, &input->file.status) &&
            now.st_size < input->file.status.st_size)
            return error_set(err, "%s: shrank while it was read", input->path);
    }
    return 0;
}

static const char *shown_name(const char *output)
{
    return strcmp(output, "-") == 0 ? "standard output" : output;
}

static int open_output(struct output_file *file, const char *path, unsigned jobs, struct error *err)
{
    return output_file_open(file, path, jobs, err) ? error_in_file(err, shown_name(path)) : 0;
}

static int check_memory(const struct run *run, struct error *err)
{
    return has_json_run_out || run->console.out_of_memory ? error_memory(err)
                                                          : report_check(&run->report, err);
}

static int commit_output(struct run *run, struct output_file *file, const char *path, struct error *err)
{
    if (check_memory(run, err))
        return -1;
    return output_file_commit(file, err) ? error_in_file(err, shown_name(path)) : 0;
}

int run_write_output(struct run *run, struct error *err)
{
    const struct settings *settings = &run->settings;
    if (protect_inputs(run, err) || open_output(&run->output, settings->output, settings->options.jobs, err))
        return -1;
    int status = run->tool->work(run, err);
    /* The work may have found more inputs. */
    if (check_inputs_are_whole(run, err) || status || protect_inputs(run, err))
        return -1;
    return commit_output(run, &run->output, settings->output, err);
}

int run_open_report(struct run *run, struct error *err)
{
    const char *path = run->settings.report;
    return path && (protect_inputs(run, err) || open_output(&run->report_file, path, 1, err)) ? -1 : 0;
}

int run_commit_report(struct run *run, cJSON *report, struct error *err)
{
    if (!run->settings.report) {
        cJSON_Delete(report);
        return 0;
    }
    json_write_tree(&run->report_file.sink, report, true);
    return commit_output(run, &run->report_file, run->settings.report, err);
}

/* The report is opened first, so that a bad path fails before the work and not after it. */
static int produce(struct run *run, struct error *err)
{
    if (run_open_report(run, err) || run_write_output(run, err))
        return -1;
    return run_commit_report(run, summary_json(&run->report), err);
}

static void spare_input_named_as_default(struct run *run)
{
    const struct tool *tool = run->tool;
    struct stat status;
    if (!tool->spare_output || run->settings.output != tool->default_output ||
        stat(tool->default_output, &status) || !is_input(run, &status))
        return;
    run->settings.output = tool->spare_output;
    report_note(&run->report, "%s is an input, so the output is %s", tool->default_output,
                tool->spare_output);
}

static enum exit_status fail(struct run *run, const struct error *err)
{
    if (err->code == ERROR_USAGE) {
        console_say(&run->console, TONE_ERROR, "%s (see %s --help)", err->message, run->tool->name);
        return EXIT_USAGE;
    }
    if (err->number != EPIPE) /* a reader such as head has simply seen enough */
        console_say(&run->console, TONE_ERROR, "%s", err->message);
    return EXIT_FAILED;
}

static int check_inputs(struct run *run, struct error *err)
{
    spare_input_named_as_default(run);
    if (run->tool->check_inputs && run->tool->check_inputs(run, err))
        return -1;
    /* Only here is that wrong usage. Later it concerns a file that the user did not name. */
    struct error clash;
    return protect_inputs(run, &clash) ? error_usage(err, "%s", clash.message) : 0;
}

static enum exit_status run_steps(struct run *run, const struct option_group *groups, char **arguments)
{
    struct error err;
    if (option_parse(arguments, groups, &run->settings.paths, &err))
        return fail(run, &err);
    if (run->settings.wants_help)
        return print_help(run->tool, groups);
    if (run->settings.wants_version)
        return printf("%s %s\n", run->tool->name, JD2FF_VERSION) > 0 ? EXIT_DONE : EXIT_FAILED;
    if (apply_defaults(run, &err) || (run->tool->check_usage && run->tool->check_usage(run, &err)))
        return fail(run, &err);
    if (run->settings.is_each)
        return check_named_places(&run->settings.options, &err) ? fail(run, &err) : each_run(run);
    if (open_inputs(run, &err) || check_inputs(run, &err) || produce(run, &err))
        return fail(run, &err);
    summary_print(run);
    enum exit_status status =
        summary_check_gates(run) && !run->has_failed_gate ? EXIT_DONE : EXIT_GATE_FAILED;
    if (check_memory(run, &err) || (run->tool->afterwards && run->tool->afterwards(run, &err)))
        return fail(run, &err);
    return run->input_errors.count ? EXIT_FAILED : status;
}

enum exit_status run_tool(struct run *run, const struct tool *tool, const struct option_group *groups,
                          char **arguments)
{
    tune_heap();
    has_json_run_out = false;
    cJSON_InitHooks(&(cJSON_Hooks){allocate_json, free});
    run->tool = tool;
    run->output.descriptor = -1;
    run->report_file.descriptor = -1;
    console_start(&run->console, tool->name);
    signals_watch(run);
    enum exit_status status = run_steps(run, groups, arguments);
    console_clear_progress(&run->console);
    output_file_close(&run->output);
    output_file_close(&run->report_file);
    signals_watch(NULL);
    report_free(&run->report);
    inputs_free(&run->inputs);
    vector_free(&run->input_errors);
    settings_free(&run->settings);
    return status;
}

/* Finishing a plain sink only flushes it. */
int run_flush(struct run *run, struct error *err)
{
    struct sink *out = &run->output.sink;
    return !out->is_gzip && sink_finish(out, err) ? error_in_file(err, run->settings.output) : 0;
}
