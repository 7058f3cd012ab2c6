/* jdfix: rewrites a jitdump so that other tools read it, or a recording so that it is small. */
#include "cmd/cli/run.h"
#include "libsym/tools/compact.h"
#include "libsym/tools/repair.h"

struct request {
    struct repair repair;
    bool wants_unwinding;
};

static const struct option_spec form_options[] = {
    {"map", 0, NULL, "write a perf map instead", option_set_flag, offsetof(struct request, repair.wants_map)},
    {"unwind", 0, NULL, "rewrite the recording, with call chains for its stack copies", option_set_flag,
     offsetof(struct request, wants_unwinding)},
    {0},
};

static int check_unwinding(const struct run *run, const struct request *request, struct error *err)
{
    const struct input *recording = inputs_with_samples(&run->inputs);
    if (request->repair.wants_map)
        return error_usage(err, "--map rewrites a jitdump, and --unwind a recording; choose one");
    if (inputs_count_with_samples(&run->inputs) != 1 || recording->kind != INPUT_RECORDING)
        return error_usage(err, "--unwind wants one perf recording, and any dumps and maps");
    return 0;
}

static int check_inputs(const struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    if (request->wants_unwinding)
        return check_unwinding(run, request, err);
    uint32_t dumps = 0;
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        const struct input *input = &run->inputs.items[i];
        if (input->kind != INPUT_JITDUMP && input->kind != INPUT_RECORDING)
            return error_usage(err, "%s is neither a jitdump nor a perf recording", input->path);
        dumps += input->kind == INPUT_JITDUMP;
    }
    if (dumps != 1 || run->inputs.count > 2)
        return error_usage(err, "name one jitdump, and at most one recording");
    return 0;
}

static int fix(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    if (request->wants_unwinding)
        return compact_write(&run->inputs, &run->settings.options, &run->output, &run->report, err);
    return repair_dump(&request->repair, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    struct run run = {.settings.options.needs_only_totals = true};
    struct request request = {
        .repair = {.inputs = &run.inputs, .options = &run.settings.options, .report = &run.report}};
    const struct option_group groups[] = {
        {"Output", settings_output, &run.settings},
        {NULL, form_options, &request},
        {"Reading", settings_jit, &run.settings},
        {NULL, settings_symbols, &run.settings},
        {"Checks", settings_checks, &run.settings},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdfix",
        .operands = "DUMP [perf.data] -o OUT",
        .examples =
            "  jdfix python.jit.dump perf.data -o clean.dump  # repair a dump, and put it on perf's clock\n"
            "  jdfix --unwind perf.data -o small.data         # drop a recording's stack copies\n",
        .description =
            "Rewrites a jitdump without its damage and in the standard layout, for perf inject and\n"
            "samply. Given the recording too, it puts the dump on that recording's clock.\n"
            "\n"
            "Those tools open the path that the process wrote, such as /tmp/jit-PID.dump: move the\n"
            "original away, and write the result there.\n"
            "\n"
            "It can also rewrite a recording that has stack copies. The result has the same stacks,\n"
            "and no stack memory.\n",
        .check_inputs = check_inputs,
        .work = fix,
        .context = &request,
    };
    return (int)run_tool(&run, &tool, groups, arguments);
}
