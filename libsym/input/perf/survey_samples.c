/* Keeps the head of each sample. A record that reads a group of counters gives one for each that moved. */
#include <sys/param.h>

#include "formats/base/sort.h"
#include "libsym/input/perf/survey.h"

static void note_call_chain(struct recording *recording, struct cursor chain)
{
    if (cursor_left(&chain) / sizeof(uint64_t) <= recording->longest_call_chain)
        return;
    uint32_t addresses = 0;
    while (cursor_left(&chain))
        addresses += cursor_u64(&chain) < CHAIN_FIRST_MARKER;
    recording->longest_call_chain = MAX(recording->longest_call_chain, addresses);
}

/* Samples without times are spaced by their nominal interval, in the order of the file. */
static uint64_t time_of_sample(struct survey *survey, const struct perf_event *event,
                               const struct perf_sample *sample)
{
    if (event->sample_fields & SAMPLE_TIME)
        survey->latest_time = sample->stamp.time;
    else if (!recording_has_times(survey->recording))
        survey->latest_time += perf_event_interval(event);
    return survey->latest_time;
}

/* An event that children inherit counts for each thread separately. */
static uint32_t counter_of(struct survey *survey, const struct perf_event *event, uint64_t id, int32_t tid)
{
    uint32_t scope = event->is_inherited ? (uint32_t)tid : 0;
    uint32_t counter = index_map_get(&survey->counter_by_id, id, scope);
    if (counter != NO_INDEX)
        return counter;
    counter = (uint32_t)survey->counter_by_id.count;
    return index_map_put(&survey->counter_by_id, id, scope, counter) ? counter : NO_INDEX;
}

static bool add_readings(struct survey *survey, const struct perf_sample *sample, struct sample_head head)
{
    const struct perf_file *file = &survey->recording->file;
    const struct perf_event *leader = &file->events.items[head.event];
    struct cursor counters = sample->counters;
    struct perf_counter reading;
    while (perf_next_counter(&counters, leader->read_fields, &reading)) {
        head.event = index_map_get(&file->event_by_id, reading.id, 0);
        if (head.event == NO_INDEX)
            continue;
        head.period = reading.value;
        head.counter = counter_of(survey, leader, reading.id, head.tid);
        if (head.counter == NO_INDEX || !vector_push(&survey->recording->samples, head))
            return false;
    }
    return true;
}

bool survey_sample(struct survey *survey, const struct perf_record *record)
{
    struct recording *recording = survey->recording;
    uint32_t ordinal = recording->sample_records++;
    struct perf_sample sample;
    bool is_read = perf_read_sample(&recording->file, record, &sample);
    if (sample.obstacle) {
        survey->obstacles[sample.obstacle].samples++;
        survey->obstacles[sample.obstacle].bits |= sample.unknown_bits;
    }
    if (!is_read)
        return sample.obstacle || survey_skip_damaged(survey);
    const struct perf_event *event = &recording->file.events.items[sample.stamp.event];
    enum switch_sign sign = event->type == EVENT_TYPE_TRACEPOINT ? perf_switch_sign(&sample) : NOT_A_SWITCH;
    if (sign != NOT_A_SWITCH)
        recording->switch_like_event = sample.stamp.event + 1;
    bool has_ids = event->sample_fields & SAMPLE_TID;
    struct sample_head head = {
        .time = time_of_sample(survey, event, &sample),
        .period = sample.period,
        .user_address = sample.mode == CPU_MODE_USER ? sample.address : 0,
        .record = ordinal,
        .event = sample.stamp.event,
        .pid = has_ids ? sample.stamp.pid : survey->latest_pid,
        .tid = has_ids ? sample.stamp.tid : survey->latest_pid,
        .counter = NO_INDEX,
        .was_preempted = sign == SIGN_OF_PREEMPTION,
    };
    if (sample.mode == CPU_MODE_KERNEL && !recording->has_kernel_samples)
        recording_note_kernel_sample(recording);
    note_call_chain(recording, sample.call_chain);
    if (event->sample_fields & SAMPLE_READ && event->read_fields & READ_ID &&
        sample.obstacle != OBSTACLE_READ_FIELDS && recording->file.event_by_id.count)
        return add_readings(survey, &sample, head);
    return vector_push(&recording->samples, head);
}

/* The chain is copied, since the samples that it completes come before it. */
bool survey_deferred_chain(struct survey *survey, const struct perf_record *record,
                           const struct perf_stamp *stamp)
{
    struct recording *recording = survey->recording;
    struct perf_deferred_chain deferred;
    if (!perf_read_deferred_chain(record, &deferred))
        return survey_skip_damaged(survey);
    if (deferred.has_build_ids) {
        survey->chains_of_build_ids++;
        return true;
    }
    note_call_chain(recording, cursor_over(deferred.entries, record->body.swapped));
    const char *copy = arena_copy(&recording->file.arena, deferred.entries);
    return copy &&
           index_map_put(&recording->deferred_by_cookie, deferred.cookie, (uint32_t)stamp->tid,
                         recording->deferred_chains.count) &&
           vector_push(&recording->deferred_chains, bytes_of(copy, deferred.entries.size));
}

static bool take_differences(struct survey *survey)
{
    struct recording *recording = survey->recording;
    uint64_t *previous = calloc(survey->counter_by_id.count, sizeof *previous);
    if (!previous)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        struct sample_head head = recording->samples.items[i];
        if (head.counter != NO_INDEX) {
            uint64_t value = head.period;
            const struct perf_event *event = &recording->file.events.items[head.event];
            /* The earlier readings were overwritten, so the first holds the counter's whole history. */
            if (event->writes_backward && previous[head.counter] == 0)
                head.period = MIN(value, perf_event_counts_time(event) ? perf_event_interval(event) : 1);
            else
                head.period -= MIN(value, previous[head.counter]);
            previous[head.counter] = value;
        }
        if (head.counter == NO_INDEX || head.period)
            recording->samples.items[kept++] = head;
    }
    recording->samples.count = kept;
    free(previous);
    return true;
}

bool survey_finish_samples(struct survey *survey)
{
    struct recording *recording = survey->recording;
    recording->event_samples = recording_allocate_by_event(recording, sizeof(uint64_t));
    if (!recording->event_samples || !vector_sort_by_key(&recording->samples) ||
        (survey->counter_by_id.count && !take_differences(survey)))
        return false;
    for (uint32_t i = 0; i < recording->samples.count; i++)
        recording->event_samples[recording->samples.items[i].event]++;
    return true;
}
