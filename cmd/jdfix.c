/* jdfix: rewrites a jitdump so that other tools read it. */
#include "cmd/cli/run.h"
#include "libsym/tools/repair.h"

static const struct option_spec form_options[] = {
    {"map", 0, NULL, "write a perf map instead", option_set_flag, offsetof(struct repair, wants_map)},
    {0},
};

static int check_inputs(const struct run *run, struct error *err)
{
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
    return repair_dump(run->tool->context, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    struct run run = {0};
    struct repair repair = {.inputs = &run.inputs, .options = &run.settings.options, .report = &run.report};
    const struct option_group groups[] = {
        {"Output", settings_output, &run.settings},   {NULL, form_options, &repair},
        {"Reading", settings_jit, &run.settings},     {"Checks", settings_checks, &run.settings},
        {"General", settings_general, &run.settings}, {0},
    };
    const struct tool tool = {
        .name = "jdfix",
        .operands = "DUMP [perf.data] -o OUT",
        .description =
            "Rewrites a jitdump without its damage and in the standard layout, for perf inject and\n"
            "samply. Given the recording too, it puts the dump on that recording's clock.\n"
            "\n"
            "Those tools open the path that the process wrote, such as /tmp/jit-PID.dump: move the\n"
            "original away, and write the result there.\n",
        .check_inputs = check_inputs,
        .work = fix,
        .context = &repair,
    };
    return (int)run_tool(&run, &tool, groups, arguments);
}
