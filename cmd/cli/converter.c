/* Joins the shared options, the importer and a writer. */
#include "cmd/cli/converter.h"

#include "cmd/cli/each.h"
#include "libsym/import/import.h"

static int check_inputs(const struct run *run, struct error *err)
{
    const struct input *recording = NULL;
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        const struct input *input = &run->inputs.items[i];
        if (input->kind != INPUT_RECORDING)
            continue;
        if (recording)
            return error_set(err, "%s and %s are both recordings; convert one at a time, or use jd2ff --each",
                             recording->path, input->path);
        recording = input;
    }
    if (!recording)
        return error_set(err, "%s names code but holds no samples; add the perf.data that it belongs to",
                         run->inputs.items[0].path);
    return 0;
}

static int convert(struct run *run, struct error *err)
{
    const struct converter *converter = run->tool->context;
    struct profile profile = {0};
    int status = import_profile(&run->inputs, &run->settings.options, &profile, &run->report, err);
    if (status == 0) {
        console_progress(&run->console, "writing", 1);
        if (!run->output.target[0])
            console_clear_progress(&run->console);
        status = converter->write(&profile, converter->context, &run->output.sink, err);
    }
    uint64_t size = sink_size(&run->output.sink);
    if (converter->largest_usable_output && size > converter->largest_usable_output)
        report_warn(&run->report, WARNING_PROFILE_TOO_LARGE,
                    "the profile is %.0f MB of JSON, which a browser may fail to open", (double)size / 1e6);
    profile_free(&profile);
    return status;
}

enum exit_status run_converter(const struct converter *converter, char **arguments)
{
    static const struct option_spec none[] = {{0}};
    struct run run = {.settings.options.filter.wants_one_event = converter->shows_one_event};
    struct settings *settings = &run.settings;
    const struct option_group groups[] = {
        {"Output", output_options, settings},
        {NULL, converter->takes_each ? each_options : none, settings},
        {NULL, converter->own_options ? converter->own_options : none, converter->context},
        {"Samples", sample_options, settings},
        {NULL, converter->own_settings ? converter->own_settings : none, settings},
        {"Names", jit_options, settings},
        {NULL, symbol_options, settings},
        {"Checks", profile_check_options, settings},
        {NULL, check_options, settings},
        {"General", general_options, settings},
        {0},
    };
    const struct tool tool = {
        .name = converter->name,
        .operands = "[INPUT...]",
        .description = converter->description,
        .default_output = converter->default_output,
        .default_input = "perf.data",
        .check_inputs = check_inputs,
        .work = convert,
        .context = (void *)converter,
    };
    return run_tool(&run, &tool, groups, arguments);
}
