/* Turns what a pass over a recording skipped into warnings and notes. */
#include "libsym/import/losses.h"

#include <inttypes.h>

#include "formats/base/text.h"

#define WITHOUT_FEATURES                                                                                     \
    "every whole sample was kept, but the build ids and the machine's description are lost"

static const char *describe_ending(const struct input *input, const struct perf_file *file)
{
    switch (file->ending) {
    case ENDING_UNFINISHED:
        return "is unfinished, as perf record was killed or is still running; " WITHOUT_FEATURES;
    case ENDING_CUT_IN_RECORDS:
        return "is cut short; " WITHOUT_FEATURES;
    case ENDING_CUT_IN_FEATURES:
        return "is cut short after its last sample; build ids and event names may be lost";
    default:
        break;
    }
    if (input->lacks_parts)
        return "lacks some of its data.N files, and the samples in them";
    return file->losses.cut_bytes ? "ends in the middle of a record; every whole sample was kept" : NULL;
}

static void warn_of_damage(struct report *report, const char *path, const struct perf_file *file)
{
    const struct perf_losses *losses = &file->losses;
    if (losses->gaps)
        report_warn(report, WARNING_RECORDS_DAMAGED,
                    "%s: %" PRIu64 " bytes that are not records were skipped in %" PRIu64
                    " %s, from byte %" PRIu64 "%s",
                    path, losses->gap_bytes, losses->gaps, plural(losses->gaps, "place", "places"),
                    losses->first_gap_offset, file->parts.count ? " of one of its files" : "");
    if (losses->undecodable_bytes)
        report_warn(report, WARNING_RECORDS_DAMAGED,
                    "%s: %" PRIu64 " compressed bytes follow damage and cannot be decoded", path,
                    losses->undecodable_bytes);
}

static void note_skipped(struct report *report, const char *path, const struct perf_file *file)
{
    const struct perf_losses *losses = &file->losses;
    uint32_t features = file->features.unknown_count;
    if (losses->unknown_records || features)
        report_note(report, "%s: skipped %" PRIu64 " %s and %" PRIu32 " %s of unknown kinds", path,
                    losses->unknown_records, plural(losses->unknown_records, "record", "records"), features,
                    plural(features, "feature", "features"));
    if (losses->text_bytes)
        report_note(report, "%s: skipped %" PRIu64 " bytes of text after the last record", path,
                    losses->text_bytes);
    if (losses->trace_bytes)
        report_note(report,
                    "%s: skipped %" PRIu64
                    " bytes of hardware trace; `perf inject --itrace` makes samples of it",
                    path, losses->trace_bytes);
}

void report_losses(struct report *report, const struct input *input, const struct perf_file *file)
{
    const char *ending = describe_ending(input, file);
    if (ending)
        report_warn(report, WARNING_RECORDING_TRUNCATED, "%s %s", input->path, ending);
    warn_of_damage(report, input->path, file);
    note_skipped(report, input->path, file);
}

void report_wrapping_fault(struct report *report, const struct input *input)
{
    if (input->wrapping_fault == WRAPPING_CUT)
        report_warn(report, WARNING_COMPRESSION_DAMAGED,
                    "%s: the compressed stream is cut short, and was read to there", input->path);
    if (input->wrapping_fault == WRAPPING_DAMAGED)
        report_warn(
            report, WARNING_COMPRESSION_DAMAGED,
            "%s: the compressed stream is damaged, so what was read from it may be incomplete or wrong",
            input->path);
}
