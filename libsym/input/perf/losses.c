/* Turns what a pass over a recording skipped into warnings and notes. */
#include "libsym/input/perf/survey.h"

#include <inttypes.h>

#include "formats/base/text.h"

#define WITHOUT_FEATURES                                                                                     \
    "every whole sample was kept, but the build ids and the machine's description are lost"

static const char *describe_ending(const struct input *input, const struct perf_file *file)
{
    if (file->ending == ENDING_UNFINISHED)
        return "is unfinished, as perf record was killed or is still running; " WITHOUT_FEATURES;
    if (file->ending == ENDING_CUT_IN_RECORDS)
        return "is cut short; " WITHOUT_FEATURES;
    if (file->ending == ENDING_CUT_IN_FEATURES)
        return "is cut short after its last sample; build ids and event names may be lost";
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
                    path, losses->gap_bytes, losses->gaps, text_plural(losses->gaps, "place", "places"),
                    losses->first_gap_offset, file->parts.count ? " of one of its files" : "");
    if (losses->undecodable_bytes)
        report_warn(report, WARNING_RECORDS_DAMAGED,
                    "%s: %" PRIu64 " compressed bytes follow damage and cannot be decoded", path,
                    losses->undecodable_bytes);
}

/* As "bits 25, 30". */
static const char *name_bits(struct report *report, uint64_t bits)
{
    const char *names = text_plural((uint64_t)__builtin_popcountll(bits), "bit", "bits");
    for (uint64_t left = bits; left; left &= left - 1)
        names = report_format(report, "%s%s %d", names, left == bits ? "" : ",", __builtin_ctzll(left));
    return names;
}

const char *survey_describe_obstacle(const struct survey *survey, enum perf_obstacle obstacle)
{
    struct report *report = survey->recording->report;
    const struct obstacle_tally *tally = &survey->obstacles[obstacle];
    static const char *const parts[OBSTACLE_COUNT] = {
        [OBSTACLE_SAMPLE_FIELDS] = "sample_type",
        [OBSTACLE_READ_FIELDS] = "read_format",
        [OBSTACLE_BRANCH_FIELDS] = "branch_sample_type",
        [OBSTACLE_REGISTER_FLAGS] = "the registers' ABI word",
    };
    const char *cause = obstacle == OBSTACLE_SIMD_BLOCK
                            ? "the layout of the SIMD registers"
                            : report_format(report, "the meaning of %s of %s", name_bits(report, tally->bits),
                                            parts[obstacle]);
    return report_format(report, "%s is not known, so %" PRIu64 " %s %s", cause, tally->samples,
                         text_plural(tally->samples, "sample was", "samples were"),
                         obstacle == OBSTACLE_SAMPLE_FIELDS ? "skipped" : "read only up to there");
}

static void note_unknown_kinds(struct report *report, const char *path, const struct perf_kinds *kinds,
                               const char *what)
{
    if (kinds->total == 0)
        return;
    const char *numbers = text_plural(kinds->number_count, "type", "types");
    for (uint32_t i = 0; i < kinds->number_count; i++)
        numbers = report_format(report, "%s%s %" PRIu64, numbers, i ? "," : "", kinds->numbers[i]);
    report_note(report, "%s: skipped %" PRIu64 " %s%s of the unknown %s%s", path, kinds->total, what,
                text_plural(kinds->total, "", "s"), numbers, kinds->has_more_numbers ? " and others" : "");
}

static void note_unknown_flags(struct report *report, const char *path, const struct perf_file *file)
{
    uint64_t flags = 0;
    for (uint32_t i = 0; i < file->events.count; i++)
        flags |= file->events.items[i].unknown_flags;
    if (flags)
        report_note(report, "%s: ignored the unknown %s of perf_event_attr's flags", path,
                    name_bits(report, flags));
}

static void note_skipped(struct report *report, const char *path, const struct perf_file *file)
{
    const struct perf_losses *losses = &file->losses;
    note_unknown_kinds(report, path, &losses->unknown_records, "record");
    note_unknown_kinds(report, path, &file->features.unknown, "feature");
    note_unknown_flags(report, path, file);
    if (losses->scheduler_records)
        report_note(
            report, "%s: skipped %" PRIu64 " %s of scheduler statistics (SCHEDSTAT_CPU and SCHEDSTAT_DOMAIN)",
            path, losses->scheduler_records, text_plural(losses->scheduler_records, "record", "records"));
    if (losses->text_bytes)
        report_note(report, "%s: skipped %" PRIu64 " bytes of text after the last record", path,
                    losses->text_bytes);
    if (losses->trace_bytes)
        report_note(report,
                    "%s: skipped %" PRIu64
                    " bytes of hardware trace; `perf inject --itrace` makes samples of it",
                    path, losses->trace_bytes);
}

void survey_report_losses(const struct survey *survey)
{
    const struct recording *recording = survey->recording;
    const char *ending = describe_ending(recording->input, &recording->file);
    if (ending)
        report_warn(recording->report, WARNING_RECORDING_TRUNCATED, "%s %s", recording->input->path, ending);
    warn_of_damage(recording->report, recording->input->path, &recording->file);
    note_skipped(recording->report, recording->input->path, &recording->file);
}
