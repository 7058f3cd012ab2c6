/* Puts the samples of the chosen events through the filters. */
#include "libsym/input/perf/stacks.h"

#include "formats/base/sort.h"
#include "libsym/model/filter.h"

static bool is_of_chosen_event(const struct selection *selection, const struct sample_head *sample)
{
    bool only_lends_its_stack = sample->event == selection->blocking_event && !sample->blocked_intervals;
    return selection->event_rows[sample->event] != NO_INDEX && !only_lends_its_stack;
}

static bool add_sample(struct selection *selection, const struct sample_head *head)
{
    const struct options *options = selection->recording->options;
    struct profile *profile = selection->profile;
    struct profile_sample sample = {
        .time = head->time,
        .weight = options->weighs_by_period ? head->period : MAX((uint32_t)head->blocked_intervals, 1),
        .stack = NO_INDEX,
        .thread = head->thread,
        .event = selection->event_rows[head->event],
        .thread_name = head->thread_name,
        .cpu_microseconds = head->cpu_microseconds,
    };
    if (!filter_keeps_sample(&options->filter, profile, profile->start_time, &sample))
        return true;
    if (head->record != NO_INDEX && selection->records.items[head->record].process == NO_INDEX)
        selection->records.items[head->record] =
            (struct wanted_record){head->time, recording_process_of(selection->recording, head), NO_INDEX};
    uint64_t fields = selection->recording->file.events.items[head->event].sample_fields;
    struct sample_source source = {head->record, head->blocked_intervals > 0,
                                   head->record != NO_INDEX &&
                                       fields & (SAMPLE_CALL_CHAIN | SAMPLE_USER_STACK)};
    return vector_push(&profile->samples, sample) && vector_push(&selection->sources, source);
}

static bool add_samples(struct selection *selection)
{
    size_t usual_count = selection->recording->samples.count;
    if (!vector_reserve(&selection->profile->samples, usual_count) ||
        !vector_reserve(&selection->sources, usual_count))
        return false;
    const struct recording *recording = selection->recording;
    for (uint32_t i = 0; i < recording->sample_records; i++) {
        if (!vector_push(&selection->records, (struct wanted_record){0, NO_INDEX, NO_INDEX}))
            return false;
    }
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        const struct sample_head *head = &recording->samples.items[i];
        if (is_of_chosen_event(selection, head) && !add_sample(selection, head))
            return false;
    }
    return true;
}

/* A loss is of a whole buffer, whichever thread it was noticed in, so only the time filter applies. */
static bool add_markers(struct selection *selection)
{
    const struct recording *recording = selection->recording;
    for (uint32_t i = 0; i < recording->incidents.count; i++) {
        const struct incident *incident = &recording->incidents.items[i];
        uint32_t thread = index_map_get(&recording->session->processes.thread_by_tid, (uint32_t)incident->tid,
                                        (uint32_t)incident->pid);
        uint32_t name =
            profile_string(selection->profile, incident->kind == MARKER_LOST ? "Lost" : "Throttled");
        struct profile_marker marker = {
            incident->time, incident->end_time, incident->count, incident->kind, name, thread};
        if (filter_keeps_marker(&recording->options->filter, selection->profile->start_time, &marker) &&
            !vector_push(&selection->profile->markers, marker))
            return false;
    }
    return vector_sort_by_key(&selection->profile->markers);
}

static bool fill_profile(struct selection *selection)
{
    const struct recording *recording = selection->recording;
    struct profile *profile = selection->profile;
    profile->interval = perf_event_interval(&recording->file.events.items[selection->main_event]);
    profile->is_weighted = recording->options->weighs_by_period || recording->options->adds_off_cpu;
    profile->weights_are_counts = !recording->options->weighs_by_period;
    return processes_copy_to_profile(&recording->session->processes, profile) && add_samples(selection) &&
           add_markers(selection);
}

/* Blocked time is in nanoseconds, which cannot be added to cycles. */
static int check_units(const struct selection *selection, struct error *err)
{
    const struct recording *recording = selection->recording;
    const struct perf_event *event = &recording->file.events.items[selection->main_event];
    bool is_time = perf_event_counts_time(event) || selection->main_event == selection->blocking_event;
    if (recording->options->adds_off_cpu && recording->options->weighs_by_period && !is_time)
        return error_set(
            err, "the periods of %s are not time, so --off-cpu cannot add to them; use --weight samples",
            event->name);
    return 0;
}

int perf_select_samples(struct selection *selection, struct error *err)
{
    const struct recording *recording = selection->recording;
    const struct warning *warnings = recording->report->warnings;
    if (recording->samples.count == 0 && (warnings[WARNING_RECORDING_TRUNCATED].case_count ||
                                          warnings[WARNING_COMPRESSION_DAMAGED].case_count))
        return error_set(err,
                         "is cut short, and holds no samples before the cut; copy it again, or record again");
    selection->profile->start_time = recording_start_time(recording);
    if (selection->profile->start_time == NO_TIME && recording->samples.count == 0)
        return error_set(err, "holds no samples; record for longer, or more often with -F");
    if (perf_choose_events(selection, err) || check_units(selection, err) ||
        perf_schedule_samples(selection, err))
        return -1;
    return fill_profile(selection) ? 0 : error_memory(err);
}
