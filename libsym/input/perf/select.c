/* Puts the samples of the chosen events through the filters. */
#include "libsym/input/perf/select.h"

#include "formats/base/sort.h"
#include "libsym/input/perf/schedule.h"
#include "libsym/model/filter.h"

struct selector {
    const struct recording *recording;
    const struct sample_filter *filter;
    struct profile *profile;
    struct event_choice events;
    uint64_t first_time;
};

static bool is_of_chosen_event(const struct selector *selector, const struct sample_head *sample)
{
    bool only_lends_its_stack =
        sample->event == selector->events.blocking_event && !sample->blocked_intervals;
    return selector->events.rows.items[sample->event] != NO_INDEX && !only_lends_its_stack;
}

static uint64_t weight_of(const struct selector *selector, const struct sample_head *head)
{
    const struct recording *recording = selector->recording;
    if (!recording->options->weighs_by_period)
        return head->blocked_intervals ? head->blocked_intervals : 1;
    return head->period;
}

static bool add_sample(struct selector *selector, const struct sample_head *head, struct selection *selection)
{
    struct profile_sample sample = {
        .time = head->time,
        .weight = weight_of(selector, head),
        .stack = NO_INDEX,
        .thread = head->thread,
        .event = selector->events.rows.items[head->event],
        .thread_name = head->thread_name,
        .cpu_microseconds = head->cpu_microseconds,
    };
    if (!filter_keeps_sample(selector->filter, selector->profile, selector->first_time, &sample))
        return true;
    if (head->record != NO_INDEX && selection->records.items[head->record].process == NO_INDEX)
        selection->records.items[head->record] =
            (struct wanted_record){head->time, recording_process_of(selector->recording, head), NO_INDEX};
    uint64_t fields = selector->recording->file.events.items[head->event].sample_fields;
    struct sample_source source = {head->record, head->blocked_intervals > 0,
                                   head->record != NO_INDEX &&
                                       fields & (SAMPLE_CALL_CHAIN | SAMPLE_USER_STACK)};
    return vector_push(&selector->profile->samples, sample) && vector_push(&selection->sources, source);
}

static bool add_samples(struct selector *selector, struct selection *selection)
{
    const struct recording *recording = selector->recording;
    for (uint32_t i = 0; i < recording->sample_records; i++) {
        if (!vector_push(&selection->records, (struct wanted_record){0, NO_INDEX, NO_INDEX}))
            return false;
    }
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        const struct sample_head *head = &recording->samples.items[i];
        if (is_of_chosen_event(selector, head) && !add_sample(selector, head, selection))
            return false;
    }
    return true;
}

/* A loss is of a whole buffer, whichever thread it was noticed in, so only the time filter applies. */
static bool add_markers(struct selector *selector)
{
    const struct recording *recording = selector->recording;
    for (uint32_t i = 0; i < recording->incidents.count; i++) {
        const struct incident *incident = &recording->incidents.items[i];
        uint32_t thread = index_map_get(&recording->session->processes.thread_by_tid, (uint32_t)incident->tid,
                                        (uint32_t)incident->pid);
        uint32_t name =
            profile_string(selector->profile, incident->kind == MARKER_LOST ? "Lost" : "Throttled");
        struct profile_marker marker = {
            incident->time, incident->end_time, incident->count, incident->kind, name, thread};
        if (filter_keeps_time(selector->filter, selector->first_time, incident->time) &&
            !vector_push(&selector->profile->markers, marker))
            return false;
    }
    return vector_sort_by_key(&selector->profile->markers);
}

static int fill_profile(struct selector *selector, struct selection *selection, struct error *err)
{
    const struct recording *recording = selector->recording;
    struct profile *profile = selector->profile;
    profile->start_time = selector->first_time;
    profile->interval = event_interval(&recording->file.events.items[selector->events.main_event]);
    profile->is_weighted = recording->options->weighs_by_period || recording->options->adds_off_cpu;
    profile->weights_are_counts = !recording->options->weighs_by_period;
    if (!processes_copy_to_profile(&recording->session->processes, profile) ||
        !add_samples(selector, selection) || !add_markers(selector))
        return error_memory(err);
    return 0;
}

/* Blocked time is in nanoseconds, which cannot be added to cycles. */
static int check_units(const struct recording *recording, const struct event_choice *events,
                       struct error *err)
{
    const struct perf_event *event = &recording->file.events.items[events->main_event];
    bool is_time = perf_event_counts_time(event) || events->main_event == events->blocking_event;
    if (recording->options->adds_off_cpu && recording->options->weighs_by_period && !is_time)
        return error_set(
            err, "the periods of %s are not time, so --off-cpu cannot add to them; use --weight samples",
            event->name);
    return 0;
}

int select_samples(struct recording *recording, struct profile *profile, struct selection *selection,
                   struct error *err)
{
    const struct warning *warnings = recording->report->warnings;
    if (recording->samples.count == 0 && (warnings[WARNING_RECORDING_TRUNCATED].case_count ||
                                          warnings[WARNING_COMPRESSION_DAMAGED].case_count))
        return error_set(err,
                         "is cut short, and holds no samples before the cut; copy it again, or record again");
    if (recording->samples.count == 0)
        return error_set(err, "holds no samples; record for longer, or more often with -F");
    struct selector selector = {
        .recording = recording,
        .filter = &recording->options->filter,
        .profile = profile,
        .first_time = recording->samples.items[0].time,
    };
    bool failed = choose_events(recording, profile, &selector.events, err) ||
                  check_units(recording, &selector.events, err) ||
                  schedule_samples(recording, &selector.events, err) ||
                  fill_profile(&selector, selection, err);
    vector_free(&selector.events.rows);
    return failed ? -1 : 0;
}

void selection_free(struct selection *selection)
{
    vector_free(&selection->sources);
    vector_free(&selection->records);
}
