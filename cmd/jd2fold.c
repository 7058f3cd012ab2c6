/* jd2fold: writes collapsed stacks, in place of `perf script | stackcollapse-perf.pl`. */
#include "cmd/cli/converter.h"
#include "formats/collapsed/collapsed.h"
#include "libsym/model/counts.h"

#define STYLE(member) offsetof(struct collapsed_style, member)

static const char *set_all_marks(void *field, const char *value)
{
    (void)value;
    struct collapsed_style *style = field;
    style->marks_kernel = true;
    style->marks_jit = true;
    return NULL;
}

static const struct option_spec style_options[] = {
    {"pid", 0, NULL, "start each line with comm-PID", option_set_flag, STYLE(with_pid)},
    {"tid", 0, NULL, "start each line with comm-PID/TID", option_set_flag, STYLE(with_tid)},
    {"kernel", 0, NULL, "mark kernel frames with _[k]", option_set_flag, STYLE(marks_kernel)},
    {"jit", 0, NULL, "mark JIT frames with _[j]", option_set_flag, STYLE(marks_jit)},
    {"all", 0, NULL, "mark both", set_all_marks, 0},
    {"addrs", 0, NULL, "keep the addresses of frames without names", option_set_flag, STYLE(with_addresses)},
    {"lines", 0, NULL, "a frame for each source line", option_set_flag, STYLE(with_lines)},
    {0},
};

static const struct option_spec script_options[] = {
    {"inline", 0, NULL, "expand inline frames, as is the default", option_clear_flag,
     offsetof(struct settings, options.native.skips_dwarf)},
    {"event-filter", 0, "NAME", "the same as --event", option_set_text,
     offsetof(struct settings, options.filter.event)},
    {0},
};

static int write_stacks(struct run *run, const struct profile *profile, struct error *err)
{
    const struct collapsed_style *style = run->tool->context;
    if (style->with_lines)
        counts_note_lack_of_lines(profile, &run->report);
    return collapsed_write(profile, style, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    struct collapsed_style style = {0};
    struct converter converter = {
        .tool.name = "jd2fold",
        .tool.examples = "  jd2fold perf.data >stacks              # one line for each stack\n"
                         "  jd2fold --script-only profile.json.gz  # only Python and other script frames\n",
        .tool.description = "Converts a perf recording to collapsed stacks, `comm;root;...;leaf COUNT`, for\n"
                            "flamegraph.pl, inferno and speedscope. It writes to stdout.\n"
                            "\n" RUN_INPUTS_HELP,
        .tool.default_output = "-",
        .tool.context = &style,
        .shows_totals = true,
        .own_options = style_options,
        .own_settings = script_options,
        .write = write_stacks,
    };
    return (int)converter_run(&converter, arguments);
}
