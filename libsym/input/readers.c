/* Lists the readers. */
#include "libsym/input/readers.h"

#include "formats/collapsed/read.h"
#include "formats/perfmap/perfmap.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/input/foreign.h"
#include "libsym/input/perf/recording.h"
#include "libsym/input/text/collapsed.h"
#include "libsym/input/text/script.h"

static const struct reader readers[INPUT_KIND_COUNT] = {
    [INPUT_RECORDING] = {perf_is_recording, .has_times = true, .has_ids = true, .has_events = true,
                         .has_code = true, .has_binaries = true, .marks_all_cuts = true,
                         .state_size = sizeof(struct recording), recording_open, recording_read,
                         recording_close},
    [INPUT_JITDUMP] = {.recognises = jitdump_is_dump},
    [INPUT_CAPTURE] = {capture_is_document, .description = "is a Firefox profile, which has",
                       .has_times = true, .has_ids = true, .has_code = true, .has_binaries = true,
                       .state_size = sizeof(struct named_capture), firefox_open, firefox_to_profile,
                       firefox_close},
    [INPUT_SCRIPT] = {perfscript_is_text, .is_lines = true,
                      "is the text of `perf script`, whose samples have", .has_times = true, .has_ids = true,
                      .has_events = true, .has_code = true, .state_size = sizeof(struct script), script_open,
                      script_to_profile, script_close},
    [INPUT_PERF_MAP] = {perfmap_is_map, .is_lines = true},
    [INPUT_COLLAPSED] = {collapsed_is_stacks, .is_lines = true, "holds collapsed stacks, which have",
                         .open = collapsed_open, collapsed_to_profile},
};

const struct reader *readers_row(enum input_kind kind)
{
    return &readers[kind];
}

int readers_recognise(struct bytes contents, enum input_kind *kind, struct error *err)
{
    const char *other = NULL;
    for (enum input_kind row = 0; !other && row < INPUT_KIND_COUNT; row++) {
        other = readers[row].is_lines ? foreign_describe_text(contents) : NULL;
        if (!other && readers[row].recognises(contents)) {
            *kind = row;
            return 0;
        }
    }
    if (!other)
        other = foreign_describe_file(contents);
    if (!other)
        other = "is not a perf.data file, a Firefox profile, the text of `perf script`, collapsed stacks, a "
                "jitdump or a perf map";
    return error_set(err, "%s", other);
}
