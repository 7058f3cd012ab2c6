/* Joins the shared options, the importer and a writer. */
#include "cmd/cli/converter.h"

#include "cmd/cli/steps.h"
#include "formats/base/text.h"
#include "libsym/input/conversion.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/model/filter.h"

/* The tool is its first member. */
static const struct converter *converter_of(const struct run *run)
{
    return (const struct converter *)run->tool;
}

static bool takes_runs(const struct run *run)
{
    const struct converter *converter = converter_of(run);
    return converter->takes_runs && !run->settings.options.merges_inputs && converter->takes_runs(run) &&
           inputs_count_with_samples(&run->inputs) > 1;
}

static int check_inputs(const struct run *run, struct error *err)
{
    const struct input *recording = NULL;
    if (run->settings.options.filter.is_on_cpu && run->settings.options.adds_off_cpu)
        return error_usage(err, "--on-cpu leaves out what --off-cpu adds");
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        const struct input *input = &run->inputs.items[i];
        if (!input_has_samples(input))
            continue;
        if (recording && !run->settings.options.merges_inputs && !takes_runs(run))
            return error_usage(err,
                               "%s and %s both hold samples; take them as one with --merge, or convert one "
                               "at a time with jd2ff --each --out-dir DIR",
                               recording->path, input->path);
        recording = input;
    }
    if (!recording)
        return error_usage(
            err,
            "%s names code but holds no samples; add the perf.data or the samply capture that it belongs to",
            run->inputs.items[0].path);
    return 0;
}

static void show_writing(struct run *run)
{
    console_progress(&run->console, "writing", 1);
    if (!run->output.target[0])
        console_clear_progress(&run->console);
}

static int patch_capture(struct run *run, struct profile *names, struct error *err)
{
    struct conversion conversion;
    int status = conversion_open(&conversion, &run->inputs, &run->settings.options, names, &run->report, err);
    if (status == 0)
        status = firefox_count_named(&conversion, err) ? -1 : summary_add_to_profile(run, names, err);
    if (status == 0) {
        show_writing(run);
        status = firefox_write_named(&conversion, strstr(text_base_name(run->settings.output), ".jslb"),
                                     &run->output.sink, err);
    }
    conversion_close(&conversion);
    return status;
}

/* Leaves the last run's profile. */
static int read_runs(struct run *run, struct profile *profile, struct error *err)
{
    uint32_t left = inputs_count_with_samples(&run->inputs);
    for (const struct input *input = run->inputs.items; left; input++) {
        if (!input_has_samples(input))
            continue;
        if (conversion_run_one(&run->inputs, input, &run->settings.options, profile, &run->report, err))
            return -1;
        if (--left == 0)
            break;
        if (converter_of(run)->add_run(run, profile, err))
            return -1;
        profile_free(profile);
        *profile = (struct profile){0};
    }
    return 0;
}

static int write_profile(struct run *run, struct profile *profile, struct error *err)
{
    const struct converter *converter = converter_of(run);
    const struct input *input = inputs_with_samples(&run->inputs);
    if (converter->patches_captures && input->kind == INPUT_CAPTURE) {
        bool is_merged = inputs_count_with_samples(&run->inputs) > 1;
        bool is_filtered = filter_changes_samples(&run->settings.options);
        if (!is_merged && !is_filtered && !run->settings.options.sources.folders.count)
            return patch_capture(run, profile, err);
        report_note(
            &run->report,
            "%s: %s, so it is written anew as JSON, with its samples and without its markers and counters",
            input->path,
            is_merged     ? "merged"
            : is_filtered ? "filtered"
                          : "given its sources");
    }
    int status = takes_runs(run)
                     ? read_runs(run, profile, err)
                     : conversion_run(&run->inputs, &run->settings.options, profile, &run->report, err);
    if (status || summary_add_to_profile(run, profile, err))
        return -1;
    show_writing(run);
    return converter->write(run, profile, err);
}

static int convert(struct run *run, struct error *err)
{
    const struct converter *converter = converter_of(run);
    struct profile profile = {0};
    int status = write_profile(run, &profile, err);
    uint64_t size = sink_size(&run->output.sink);
    if (converter->largest_usable_output && size > converter->largest_usable_output)
        report_warn(&run->report, WARNING_PROFILE_TOO_LARGE,
                    "the profile is %.0f MB of JSON, which a browser may fail to open", (double)size / 1e6);
    profile_free(&profile);
    return status;
}

static int add_base_input(struct run *run, input_list *inputs, const char *path, struct error *err)
{
    uint32_t first = inputs->count;
    if (inputs_add(inputs, path, err))
        return -1;
    if (first == inputs->count)
        return 0;
    report_add_found_file(&run->report, &inputs->items[first].file.status);
    return input_has_samples(&inputs->items[first])
               ? 0
               : error_set(err, "%s: holds no samples to compare with", path);
}

int converter_import_base(struct run *run, const char *const *paths, uint32_t count, struct profile *base,
                          struct error *err)
{
    input_list inputs = {0};
    struct report report = {.observer = run->report.observer};
    struct options options = run->settings.options;
    options.sources = (struct source_options){0};
    int status = 0;
    for (uint32_t i = 0; status == 0 && i < count; i++)
        status = add_base_input(run, &inputs, paths[i], err);
    if (status == 0)
        status = conversion_run(&inputs, &options, base, &report, err);
    for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
        if (report.warnings[code].case_count)
            report_warn(&run->report, code, "in the base: %s", report.warnings[code].cases[0]);
    }
    report_free(&report);
    inputs_free(&inputs);
    return status;
}

enum exit_status converter_run(struct converter *converter, char **arguments)
{
    static const struct option_spec none[] = {{0}};
    struct run run = {0};
    struct settings *settings = &run.settings;
    settings->options.filter.wants_one_event = converter->shows_totals;
    settings->options.needs_only_totals = converter->shows_totals;
    const struct option_group groups[] = {
        {"Output", settings_output, settings},
        {NULL, converter->takes_each ? each_options : none, settings},
        {NULL, converter->own_options ? converter->own_options : none, converter->tool.context},
        {converter->comparing_options ? "Comparing" : NULL,
         converter->comparing_options ? converter->comparing_options : none, converter->tool.context},
        {"Samples", settings_samples, settings},
        {NULL, converter->own_settings ? converter->own_settings : none, settings},
        {"Stacks", settings_stacks, settings},
        {NULL, converter->takes_sources ? settings_sources : none, settings},
        {"Names", settings_jit, settings},
        {NULL, settings_symbols, settings},
        {NULL, settings_kernel, settings},
        {"Checks", settings_profile_checks, settings},
        {NULL, settings_checks, settings},
        {"General", settings_general, settings},
        {0},
    };
    struct tool *tool = &converter->tool;
    tool->operands = "[INPUT...]";
    tool->default_input = "perf.data";
    tool->check_inputs = check_inputs;
    tool->work = convert;
    return run_tool(&run, tool, groups, arguments);
}
