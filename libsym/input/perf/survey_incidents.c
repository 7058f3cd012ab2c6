/* Counts what the kernel dropped or held back, and keeps when. */
#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/input/perf/survey.h"

enum {
    LOST_PERCENT_WORTH_A_WARNING = 5,
};

static bool add_incident(struct survey *survey, enum marker_kind kind, const struct perf_stamp *stamp,
                         uint64_t count)
{
    struct incident incident = {stamp->time, NO_TIME, kind, stamp->pid, stamp->tid, count};
    return vector_push(&survey->recording->incidents, incident);
}

/* When it stops, perf asks the kernel for each event's total and writes that without a time. The total
 * repeats what the LOST records said, and may be more. */
bool survey_loss(struct survey *survey, const struct perf_record *record, const struct perf_stamp *stamp,
                 bool is_timed)
{
    struct losses *losses = &survey->recording->losses;
    uint64_t count;
    if (!perf_read_loss(record, &count))
        return survey_skip_damaged(survey);
    bool is_total = record->type == RECORD_LOST_SAMPLES && !is_timed;
    if (record->type == RECORD_LOST)
        losses->in_buffers += count;
    else
        *(is_total ? &losses->total_at_end : &losses->in_hardware) += count;
    return is_total || count == 0 || add_incident(survey, MARKER_LOST, stamp, count);
}

bool survey_throttle(struct survey *survey, const struct perf_record *record, struct perf_stamp stamp)
{
    struct recording *recording = survey->recording;
    struct perf_throttle throttle;
    if (!perf_read_throttle(record, &throttle))
        return survey_skip_damaged(survey);
    if (recording_has_times(recording))
        stamp.time = throttle.time;
    if (record->type == RECORD_THROTTLE) {
        recording->report->throttles++;
        return index_map_put(&survey->open_throttles, throttle.stream, 0, recording->incidents.count) &&
               add_incident(survey, MARKER_THROTTLED, &stamp, 0);
    }
    uint32_t open = index_map_get(&survey->open_throttles, throttle.stream, 0);
    struct incident *incident = open == NO_INDEX ? NULL : &recording->incidents.items[open];
    if (incident && incident->end_time == NO_TIME && stamp.time >= incident->time)
        incident->end_time = stamp.time;
    return true;
}

void survey_report_incidents(const struct survey *survey)
{
    const struct recording *recording = survey->recording;
    const struct losses *losses = &recording->losses;
    struct report *report = recording->report;
    uint64_t lost = MAX(losses->in_buffers, losses->total_at_end) + losses->in_hardware;
    double share = text_percent(lost, lost + recording->sample_records);
    report->lost_records += lost;
    if (lost) {
        const char *text = report_format(report, "%" PRIu64 " %s lost while recording, %.1f%% of the samples",
                                         lost, text_plural(lost, "record was", "records were"), share);
        if (share >= LOST_PERCENT_WORTH_A_WARNING)
            report_warn(report, WARNING_SAMPLES_LOST, "%s", text);
        else
            report_note(report, "%s", text);
    }
    if (survey->open_throttles.count)
        report_note(report, "the kernel throttled sampling %" PRIu64 " %s; a lower %s avoids that",
                    report->throttles, text_plural(report->throttles, "time", "times"),
                    perf_is_own_recording(&recording->file.features) ? "--rate" : "-F");
}
