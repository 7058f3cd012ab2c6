/* The first pass over a recording: keeps the head of each sample, and each change to a process. */
#include <inttypes.h>
#include <sys/param.h>

#include "libsym/import/mappings.h"
#include "libsym/jit/votes.h"

enum {
    RECORDS_BETWEEN_PROGRESS = 4096,
};

struct survey {
    struct recording *recording;
    uint64_t damaged_records;
};

static void note_call_chain(struct recording *recording, struct cursor chain)
{
    if (cursor_left(&chain) / sizeof(uint64_t) <= recording->longest_call_chain)
        return;
    uint32_t addresses = 0;
    while (cursor_left(&chain))
        addresses += cursor_u64(&chain) < CHAIN_FIRST_MARKER;
    recording->longest_call_chain = MAX(recording->longest_call_chain, addresses);
}

static bool survey_sample(struct survey *survey, const struct perf_record *record)
{
    struct recording *recording = survey->recording;
    uint32_t ordinal = recording->sample_records++;
    struct perf_sample sample;
    if (!perf_read_sample(&recording->file, record, &sample)) {
        survey->damaged_records++;
        return true;
    }
    struct sample_head head = {
        .time = sample.stamp.time,
        .period = sample.period,
        .user_address = sample.mode == CPU_MODE_USER ? sample.address : 0,
        .record = ordinal,
        .event = sample.stamp.event,
        .pid = sample.stamp.pid,
        .tid = sample.stamp.tid,
    };
    recording->has_kernel_samples |= sample.mode == CPU_MODE_KERNEL;
    note_call_chain(recording, sample.call_chain);
    return vector_push(&recording->samples, head);
}

static bool survey_mmap(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct perf_mmap mmap;
    if (perf_read_mmap(record, &mmap))
        return survey_mapping(survey->recording, &mmap, perf_record_mode(record), time);
    survey->damaged_records++;
    return true;
}

static bool survey_comm(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct perf_comm comm;
    if (!perf_read_comm(record, &comm)) {
        survey->damaged_records++;
        return true;
    }
    struct change change = {
        .time = time,
        .kind = comm.is_exec ? CHANGE_EXEC : CHANGE_NAME,
        .pid = comm.pid,
        .tid = comm.tid,
        .text = string_intern(survey->recording->processes.strings, comm.name),
    };
    return vector_push(&survey->recording->changes, change);
}

static bool survey_task(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct perf_task task;
    if (!perf_read_task(record, &task)) {
        survey->damaged_records++;
        return true;
    }
    struct change change = {
        .time = record->type == RECORD_FORK && task.was_running ? 0 : time,
        .kind = record->type == RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT,
        .pid = task.pid,
        .tid = task.tid,
        .parent = {task.parent_pid, task.parent_tid},
    };
    return vector_push(&survey->recording->changes, change);
}

static void survey_time_conversion(struct survey *survey, const struct perf_record *record)
{
    struct perf_time_conversion conversion;
    if (!perf_read_time_conversion(record, &conversion))
        return;
    struct tick_rates *ticks = &survey->recording->jit.clock.ticks;
    ticks->recorded_length = (double)conversion.multiplier / (double)(UINT64_C(1) << conversion.shift);
    ticks->recorded_zero = MAX(MIN((int64_t)conversion.zero, FARTHEST_OFFSET), -FARTHEST_OFFSET);
}

static uint64_t take_time(const struct survey *survey, struct perf_record *record)
{
    struct perf_stamp stamp;
    perf_read_trailer(&survey->recording->file, record, &stamp);
    return stamp.time;
}

static bool survey_record(struct survey *survey, struct perf_record *record)
{
    switch (record->type) {
    case RECORD_SAMPLE:
        return survey_sample(survey, record);
    case RECORD_MMAP:
    case RECORD_MMAP2:
        return survey_mmap(survey, record, take_time(survey, record));
    case RECORD_COMM:
        return survey_comm(survey, record, take_time(survey, record));
    case RECORD_FORK:
    case RECORD_EXIT:
        return survey_task(survey, record, take_time(survey, record));
    case RECORD_TIME_CONV:
        survey_time_conversion(survey, record);
        return true;
    default:
        return true;
    }
}

static bool count_samples(struct recording *recording)
{
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        if (!vector_push(&recording->event_samples, 0))
            return false;
    }
    for (uint32_t i = 0; i < recording->samples.count; i++)
        recording->event_samples.items[recording->samples.items[i].event]++;
    return true;
}

int recording_survey(struct recording *recording, struct error *err)
{
    struct survey survey = {.recording = recording};
    struct perf_stream stream;
    struct perf_record record;
    int status;
    perf_stream_start(&stream, &recording->file);
    for (uint64_t count = 1; (status = perf_stream_next(&stream, &record, err)) > 0; count++) {
        if (!survey_record(&survey, &record)) {
            status = error_memory(err);
            break;
        }
        if (count % RECORDS_BETWEEN_PROGRESS == 0)
            report_progress(recording->report, "reading", perf_stream_progress(&stream));
    }
    perf_stream_free(&stream);
    if (status)
        return -1;
    if (survey.damaged_records)
        report_warn(recording->report, WARNING_RECORDS_DAMAGED,
                    "%s: records that are too short or of no known event were skipped: %" PRIu64,
                    recording->input->path, survey.damaged_records);
    return count_samples(recording) ? 0 : error_memory(err);
}
