/* Quotes and edits a recorded command line. */
#include "libsym/input/perf/recording.h"

#include "formats/base/text.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

enum {
    MOST_ARGUMENTS_SHOWN = 100,
    MOST_QUOTES_SHOWN = 100,
};

static const char *quote(const char *word, struct report *report)
{
    if (*word && word[strspn(word, SHELL_SAFE)] == '\0')
        return word;
    const char *done = "";
    for (int quotes = 0; strchr(word, '\''); quotes++) {
        if (quotes == MOST_QUOTES_SHOWN)
            return "...";
        int length = (int)strcspn(word, "'");
        done = report_format(report, "%s%.*s'\\''", done, length, word);
        word += length + 1;
    }
    return report_format(report, "'%s%s'", done, word);
}

/* Each argument from `first` up to `end`, with a space before it. */
static const char *join(const struct perf_features *features, uint32_t first, uint32_t end,
                        struct report *report)
{
    const char *text = "";
    for (uint32_t i = first; i < end; i++) {
        if (i - first == MOST_ARGUMENTS_SHOWN)
            return report_format(report, "%s ...", text);
        text = report_format(report, "%s %s", text, quote(features->command_line.items[i], report));
    }
    return text;
}

bool perf_is_own_recording(const struct perf_features *features)
{
    return features->perf_version && text_starts_with(features->perf_version, OWN_RECORDER " ");
}

const char *perf_record_command(const struct perf_features *features, struct report *report)
{
    uint32_t count = features->command_line.count;
    const char *program = perf_is_own_recording(features) ? OWN_RECORDER : "perf";
    return count ? report_format(report, "%s%s", program, join(features, 1, count, report)) : "";
}

static uint32_t find_argument(const struct perf_features *features, const char *prefix)
{
    for (uint32_t i = 1;
         i < features->command_line.count && strcmp(features->command_line.items[i], "--") != 0; i++) {
        if (text_starts_with(features->command_line.items[i], prefix))
            return i;
    }
    return NO_INDEX;
}

/* A -g stays, since it may be the workload's own argument, and --call-graph overrides it. */
const char *perf_record_command_with(const struct perf_features *features, const char *call_graph,
                                     struct report *report)
{
    uint32_t subcommand = find_argument(features, "record");
    if (subcommand == NO_INDEX || perf_is_own_recording(features))
        return report_format(report, "perf record -k 1 %s COMMAND", call_graph);
    uint32_t place = find_argument(features, "--call-graph");
    uint32_t replaced = 0;
    if (place == NO_INDEX)
        place = subcommand + 1;
    else
        replaced = strchr(features->command_line.items[place], '=') ? 1 : 2;
    return report_format(report, "perf%s %s%s", join(features, 1, place, report), call_graph,
                         join(features, place + replaced, features->command_line.count, report));
}
