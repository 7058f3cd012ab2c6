/* The first pass over a recording: keeps the head of each sample, and each change to a process. */
#include "libsym/input/perf/survey.h"

#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/text.h"

enum {
    RECORDS_BETWEEN_PROGRESS = 4096,
};

bool survey_skip_damaged(struct survey *survey)
{
    survey->damaged_records++;
    return true;
}

static bool survey_comm(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct perf_comm comm;
    if (!perf_read_comm(record, &comm))
        return survey_skip_damaged(survey);
    struct change change = {
        .time = time,
        .kind = comm.is_exec ? CHANGE_EXEC : CHANGE_NAME,
        .pid = comm.pid,
        .tid = comm.tid,
        .text = string_intern(survey->recording->session->processes.strings, comm.name),
    };
    return vector_push(&survey->recording->changes, change);
}

static bool survey_task(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct perf_task task;
    if (!perf_read_task(record, &task))
        return survey_skip_damaged(survey);
    struct change change = {
        .time = record->type == RECORD_FORK && task.was_running ? 0 : time,
        .kind = record->type == RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT,
        .pid = task.pid,
        .tid = task.tid,
        .parent = {task.parent_pid, task.parent_tid},
    };
    return vector_push(&survey->recording->changes, change);
}

static bool survey_switch(struct survey *survey, const struct perf_record *record,
                          const struct perf_stamp *stamp)
{
    struct context_switch change = {stamp->time, stamp->pid, stamp->tid, NO_INDEX, perf_switch_kind(record)};
    return stamp->tid <= 0 || vector_push(&survey->recording->switches, change);
}

static void survey_time_conversion(struct survey *survey, const struct perf_record *record)
{
    struct perf_time_conversion conversion;
    if (!perf_read_time_conversion(record, &conversion))
        return;
    struct tick_rates *ticks = &survey->recording->session->jit.clock.ticks;
    ticks->recorded_length = (double)conversion.multiplier / (double)(UINT64_C(1) << conversion.shift);
    ticks->recorded_zero = MAX(MIN((int64_t)conversion.zero, FARTHEST_OFFSET), -FARTHEST_OFFSET);
}

bool survey_record(struct survey *survey, struct perf_record *record)
{
    if (record->type == RECORD_SAMPLE)
        return survey_sample(survey, record);
    if (record->type == RECORD_TIME_CONV) {
        survey_time_conversion(survey, record);
        return true;
    }
    struct perf_stamp stamp;
    bool has_time = perf_read_trailer(&survey->recording->file, record, &stamp);
    bool is_timed = has_time && stamp.time;
    /* A record without a time happened, as far as can be told, just after the sample before it. */
    if (!has_time)
        stamp.time = survey->latest_time + (survey->latest_time > 0);
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        return survey_mapping(survey, record, stamp.time);
    case RECORD_KERNEL_SYMBOL:
        return survey_kernel_symbol(survey, record, stamp.time);
    case RECORD_COMM:
        return survey_comm(survey, record, stamp.time);
    case RECORD_FORK:
    case RECORD_EXIT:
        return survey_task(survey, record, stamp.time);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        return !is_timed || survey_switch(survey, record, &stamp);
    case RECORD_LOST:
    case RECORD_LOST_SAMPLES:
        return survey_loss(survey, record, &stamp, is_timed);
    case RECORD_THROTTLE:
    case RECORD_UNTHROTTLE:
        return survey_throttle(survey, record, stamp);
    case RECORD_DEFERRED_CHAIN:
        return survey_deferred_chain(survey, record, &stamp);
    default:
        return true;
    }
}

/* Compressed data can only be read from its start, so a pass may start later only in the kept samples. */
static bool prepare_walk(struct recording *recording, const struct perf_stream *stream,
                         const struct perf_record *record)
{
    if (record->type != RECORD_SAMPLE)
        return true;
    kept_samples_add(&recording->kept, &recording->file, record);
    if (stream->has_met_chunk && !recording->kept.memory) {
        recording->bookmarks.count = 0;
        return true;
    }
    struct bookmark bookmark = {stream->place, recording->sample_records, recording->kept.size};
    return recording->sample_records % SAMPLES_BETWEEN_BOOKMARKS ||
           vector_push(&recording->bookmarks, bookmark);
}

static int survey_records(struct survey *survey, struct error *err)
{
    struct perf_stream stream;
    struct perf_record record;
    int status;
    perf_stream_start(&stream, &survey->recording->file);
    kept_samples_start(&survey->recording->kept, &survey->recording->file);
    for (uint64_t count = 1; (status = perf_stream_next(&stream, &record, err)) > 0; count++) {
        if (!survey_record(survey, &record) || !prepare_walk(survey->recording, &stream, &record)) {
            status = error_memory(err);
            break;
        }
        if (count % RECORDS_BETWEEN_PROGRESS == 0)
            report_progress(survey->recording->report, "reading", perf_stream_progress(&stream));
    }
    perf_stream_free(&stream);
    return status;
}

static void report_survey(const struct survey *survey)
{
    struct recording *recording = survey->recording;
    if (survey->damaged_records)
        report_warn(recording->report, WARNING_RECORDS_DAMAGED,
                    "%s: records that are too short or of no known event were skipped: %" PRIu64,
                    recording->input->path, survey->damaged_records);
    for (enum perf_obstacle obstacle = OBSTACLE_NONE; obstacle < OBSTACLE_COUNT; obstacle++) {
        if (survey->obstacles[obstacle].samples)
            report_warn(recording->report, WARNING_RECORDING_TOO_NEW, "%s: %s", recording->input->path,
                        survey_describe_obstacle(survey, obstacle));
    }
    if (survey->chains_of_build_ids)
        report_warn(
            recording->report, WARNING_RECORDING_TOO_NEW,
            "%s: deferred call chains that hold build ids in place of addresses were skipped: %" PRIu64,
            recording->input->path, survey->chains_of_build_ids);
    if (survey->partial_mapping_lists)
        report_note(recording->report,
                    "perf ran out of time while it listed the mappings of %" PRIu64
                    " running %s, so some of the code has no names",
                    survey->partial_mapping_lists,
                    text_plural(survey->partial_mapping_lists, "process", "processes"));
    if (recording->samples.count && !recording_has_times(recording))
        report_note(recording->report,
                    "the samples have no times, so they are spaced evenly; record with -T for true ones");
    survey_report_incidents(survey);
    survey_report_losses(survey);
}

int recording_survey(struct recording *recording, struct error *err)
{
    struct survey survey = {.recording = recording, .latest_pid = -1};
    int status = survey_records(&survey, err);
    if (status == 0 && !survey_finish_samples(&survey))
        status = error_memory(err);
    if (status == 0 && recording->samples.count == 0 && survey.obstacles[OBSTACLE_SAMPLE_FIELDS].samples)
        status = error_set(err, "%s, and there are no others. %s",
                           survey_describe_obstacle(&survey, OBSTACLE_SAMPLE_FIELDS),
                           warning_cure(WARNING_RECORDING_TOO_NEW));
    if (status == 0)
        report_survey(&survey);
    index_map_free(&survey.counter_by_id);
    index_map_free(&survey.open_throttles);
    return status;
}
