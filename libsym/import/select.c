/* Applies the sample filters, and works out each sample's weight and CPU time. */
#include "libsym/import/select.h"

#include <inttypes.h>
#include <sys/param.h>

#define SECOND UINT64_C(1000000000)
#define DEFAULT_INTERVAL UINT64_C(1000000)

struct selector {
    const struct recording *recording;
    const struct sample_filter *filter;
    struct profile *profile;
    VECTOR(uint32_t) event_rows; /* the profile's row for each of the file's events; NO_INDEX if unwanted */
    struct index_map previous_samples; /* by thread and event */
};

/* `cycles` also asks for `cycles:u`. */
static bool event_has_name(const struct perf_event *event, const char *name)
{
    size_t length = strlen(name);
    return strncmp(event->name, name, length) == 0 && event->name[length] &&
           strchr(":/", event->name[length]);
}

static uint32_t busiest_event(const struct recording *recording, const char *name)
{
    const uint64_t *samples = recording->event_samples.items;
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        const struct perf_event *event = &recording->file.events.items[i];
        if (name && strcmp(event->name, name) == 0 && samples[i])
            return i;
        if (samples[i] && (!name || event_has_name(event, name)) &&
            (best == NO_INDEX || samples[i] > samples[best]))
            best = i;
    }
    return best;
}

/* The events that have samples, but for one. */
static const char *list_events(const struct recording *recording, uint32_t except)
{
    const char *list = "";
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        if (i != except && recording->event_samples.items[i])
            list = report_format(recording->report, "%s%s%s", list, *list ? ", " : "",
                                 recording->file.events.items[i].name);
    }
    return list;
}

static int choose_events(struct selector *selector, struct error *err)
{
    const struct recording *recording = selector->recording;
    const struct sample_filter *filter = selector->filter;
    uint32_t only =
        filter->event || filter->wants_one_event ? busiest_event(recording, filter->event) : NO_INDEX;
    if (filter->event && only == NO_INDEX)
        return error_set(err, "has no samples of the event '%s'; it has %s", filter->event,
                         list_events(recording, NO_INDEX));
    if (!filter->event && only != NO_INDEX && *list_events(recording, only))
        report_note(recording->report, "showing %s, the event with the most samples; --event chooses %s",
                    recording->file.events.items[only].name, list_events(recording, only));

    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        const struct perf_event *event = &recording->file.events.items[i];
        bool is_wanted = only == NO_INDEX ? recording->event_samples.items[i] > 0 : i == only;
        struct profile_event row = {profile_string(selector->profile, event->name),
                                    perf_event_counts_time(event)};
        if (!vector_push(&selector->event_rows, is_wanted ? selector->profile->events.count : NO_INDEX) ||
            (is_wanted && !vector_push(&selector->profile->events, row)))
            return error_memory(err);
    }
    return 0;
}

static bool is_listed(const id_list *ids, int32_t id)
{
    for (uint32_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == id)
            return true;
    }
    return ids->count == 0;
}

static bool contains_any(const char *text, const text_list *parts)
{
    for (uint32_t i = 0; i < parts->count; i++) {
        if (strstr(text, parts->items[i]))
            return true;
    }
    return parts->count == 0;
}

static bool is_wanted(const struct selector *selector, const struct sample_head *sample)
{
    const struct sample_filter *filter = selector->filter;
    uint64_t elapsed = sample->time - selector->recording->samples.items[0].time;
    return selector->event_rows.items[sample->event] != NO_INDEX && is_listed(&filter->pids, sample->pid) &&
           is_listed(&filter->tids, sample->tid) && elapsed >= filter->from &&
           (!filter->has_until || elapsed <= filter->until) &&
           contains_any(profile_text(selector->profile, sample->thread_name), &filter->thread_names);
}

static uint64_t interval_of(const struct perf_event *event)
{
    if (event->period_or_frequency == 0)
        return DEFAULT_INTERVAL;
    if (event->has_frequency)
        return MAX(SECOND / event->period_or_frequency, 1);
    return perf_event_counts_time(event) ? event->period_or_frequency : DEFAULT_INTERVAL;
}

/* A clock's period is the CPU time itself. Any other sample shows only that the thread ran for about an
 * interval, and for no longer than has passed since its previous one. */
static bool estimate_cpu_time(struct selector *selector, uint32_t index, uint64_t *nanoseconds)
{
    const struct sample_head *samples = selector->recording->samples.items;
    const struct sample_head *sample = &samples[index];
    const struct perf_event *event = &selector->recording->file.events.items[sample->event];
    if (perf_event_counts_time(event)) {
        *nanoseconds = event->sample_fields & SAMPLE_PERIOD ? sample->period : interval_of(event);
        return true;
    }
    uint32_t previous = index_map_get(&selector->previous_samples, sample->thread, sample->event);
    *nanoseconds =
        MIN(interval_of(event), previous == NO_INDEX ? UINT64_MAX : sample->time - samples[previous].time);
    return index_map_put(&selector->previous_samples, sample->thread, sample->event, index);
}

static bool add_sample(struct selector *selector, uint32_t index, struct selection *selection)
{
    const struct recording *recording = selector->recording;
    const struct sample_head *head = &recording->samples.items[index];
    uint64_t cpu_time;
    if (!estimate_cpu_time(selector, index, &cpu_time))
        return false;
    struct profile_sample sample = {
        .time = head->time,
        .weight = recording->options->weighs_by_period ? head->period : 1,
        .stack = NO_INDEX,
        .thread = head->thread,
        .event = selector->event_rows.items[head->event],
        .thread_name = head->thread_name,
        .cpu_microseconds = (uint32_t)MIN(cpu_time / 1000, UINT32_MAX),
    };
    if (selector->profile->samples.count == 0)
        selector->profile->interval = interval_of(&recording->file.events.items[head->event]);
    selection->process_of_record.items[head->record] = recording_process_of(recording, head);
    return vector_push(&selector->profile->samples, sample) &&
           vector_push(&selection->record_of_sample, head->record);
}

static bool add_samples(struct selector *selector, struct selection *selection)
{
    const struct recording *recording = selector->recording;
    for (uint32_t i = 0; i < recording->sample_records; i++) {
        if (!vector_push(&selection->process_of_record, NO_INDEX))
            return false;
    }
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        if (is_wanted(selector, &recording->samples.items[i]) && !add_sample(selector, i, selection))
            return false;
    }
    return true;
}

static bool copy_threads(const struct process_table *table, struct profile *profile)
{
    for (uint32_t i = 0; i < table->processes.count; i++) {
        if (!vector_push(&profile->processes, table->processes.items[i].facts))
            return false;
    }
    for (uint32_t i = 0; i < table->threads.count; i++) {
        if (!vector_push(&profile->threads, table->threads.items[i]))
            return false;
    }
    return true;
}

int select_samples(const struct recording *recording, struct profile *profile, struct selection *selection,
                   struct error *err)
{
    if (recording->samples.count == 0)
        return error_set(err, "holds no samples; record for longer, or more often with -F");
    struct selector selector = {
        .recording = recording, .filter = &recording->options->filter, .profile = profile};
    int status = choose_events(&selector, err);
    if (status == 0 && !(add_samples(&selector, selection) && copy_threads(&recording->processes, profile)))
        status = error_memory(err);
    if (status == 0 && profile->samples.count == 0)
        status = error_set(err, "no sample passes the filters, of %" PRIu32, recording->samples.count);
    profile->is_weighted = recording->options->weighs_by_period;
    vector_free(&selector.event_rows);
    index_map_free(&selector.previous_samples);
    return status;
}

void selection_free(struct selection *selection)
{
    vector_free(&selection->record_of_sample);
    vector_free(&selection->process_of_record);
}
