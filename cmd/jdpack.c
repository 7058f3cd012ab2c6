/* jdpack: bundles a recording with all that is needed to convert it elsewhere. */
#include "cmd/cli/run.h"
#include "formats/base/text.h"
#include "libsym/tools/pack.h"

static const struct option_spec form_options[] = {
    {"compact", 0, NULL, "pack call chains and the symbols in use, not stack copies and binaries",
     option_set_flag, offsetof(struct pack_style, is_compact)},
    {0},
};

static int check_inputs(const struct run *run, struct error *err)
{
    if (text_ends_with(run->settings.output, ".xz") || text_ends_with(run->settings.output, ".bz2"))
        return error_usage(err,
                           "a bundle is compressed with zstd or gzip; name it .tar.zst, .tar.gz or .tar");
    uint32_t captures = 0;
    for (uint32_t i = 0; i < run->inputs.count; i++)
        captures += input_has_samples(&run->inputs.items[i]);
    return captures == 1 ? 0
                         : error_usage(err, "a bundle holds one recording, and the inputs have %u", captures);
}

static int pack(struct run *run, struct error *err)
{
    struct pack_style *style = run->tool->context;
    style->is_zstd = text_ends_with(run->settings.output, ".zst");
    return pack_bundle(&run->inputs, &run->settings.options, style, &run->output, &run->report, err);
}

int main(int count, char **arguments)
{
    (void)count;
    struct run run = {.settings.options.needs_only_totals = true};
    struct pack_style style = {0};
    const struct option_group groups[] = {
        {"Output", settings_output, &run.settings},
        {NULL, form_options, &style},
        {"Names", settings_jit, &run.settings},
        {NULL, settings_symbols, &run.settings},
        {NULL, settings_kernel, &run.settings},
        {"Checks", settings_profile_checks, &run.settings},
        {NULL, settings_checks, &run.settings},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdpack",
        .operands = "[INPUT...] -o BUNDLE",
        .examples = "  jdpack --compact perf.data -o run.tar.zst  # a small bundle, with no stack memory\n"
                    "  jdpack perf.data -o run.tar.zst            # the recording and its binaries, whole\n",
        .description =
            "Packs a perf recording with the dumps, maps, binaries, debug files and kernel symbols\n"
            "that it needs, so that it converts to the same stacks on any machine.\n"
            "\n"
            "The bundle is a tar file, compressed if its name ends in .zst or .gz. The other tools\n"
            "read it as it is. Whatever could not be packed is warned of.\n"
            "A bundle can hold the program's secrets, and is no more readable than its inputs.\n",
        .default_input = "perf.data",
        .check_inputs = check_inputs,
        .work = pack,
        .context = &style,
    };
    return (int)run_tool(&run, &tool, groups, arguments);
}
