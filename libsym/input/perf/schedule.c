/* Follows each thread through its context switches and samples, in time order. */
#include "libsym/input/perf/stacks.h"

#include <sys/param.h>

#include "formats/base/sort.h"

enum {
    SHORTEST_PIECE = 10000000, /* nanoseconds */
    MOST_PIECES_OF_A_WAIT = 100,
};

struct thread_state {
    bool is_known; /* whether it runs; false until its first switch or sample */
    bool is_running;
    bool is_blocked;
    uint64_t since;
    uint64_t last_seen;      /* running */
    uint64_t cpu_time;       /* up to `since` */
    uint64_t blocked_credit; /* blocked time that did not fill an interval */
    uint32_t name;
    uint32_t blocking_record; /* the sample record with the stack at its latest switch, or NO_INDEX */
};

struct scheduler {
    struct recording *recording;
    const struct selection *selection;
    uint64_t interval;
    struct thread_state *threads;
    /* For each thread and event of the profile: its CPU time, or the time, at its previous sample. */
    struct index_map mark_index;
    VECTOR(uint64_t) marks;
    VECTOR(struct sample_head) blocked_samples;
};

/* The part of a wait that the time filter keeps. */
static void clip_to_filter(const struct recording *recording, uint64_t *start, uint64_t *end)
{
    const struct sample_filter *filter = &recording->options->filter;
    uint64_t first = recording_start_time(recording);
    *start = MAX(*start, first + filter->from);
    *end = MAX(*start, filter->has_until ? MIN(*end, first + filter->until) : *end);
}

/* A wait is a few weighted samples, so that idle threads cost little and a range still gets its share. */
static bool add_blocked_time(struct scheduler *scheduler, uint32_t index, uint64_t end)
{
    struct thread_state *state = &scheduler->threads[index];
    const struct process_table *table = &scheduler->recording->session->processes;
    const struct profile_thread *thread = &table->threads.items[index];
    struct sample_head sample = {
        .time = state->since,
        .record = state->blocking_record,
        .event = scheduler->selection->main_event,
        .pid = table->processes.items[thread->process].facts.pid,
        .tid = thread->tid,
        .thread = index,
        .thread_name = state->name,
    };
    clip_to_filter(scheduler->recording, &sample.time, &end);
    uint64_t piece = MAX((end - sample.time) / MOST_PIECES_OF_A_WAIT, SHORTEST_PIECE);
    for (uint64_t length; (length = MIN(piece, end - sample.time)) > 0; sample.time += length) {
        state->blocked_credit += length;
        sample.blocked_intervals = (uint32_t)MIN(state->blocked_credit / scheduler->interval, INT32_MAX);
        sample.period = sample.blocked_intervals * scheduler->interval;
        state->blocked_credit %= scheduler->interval;
        if (sample.blocked_intervals && !vector_push(&scheduler->blocked_samples, sample))
            return false;
    }
    return true;
}

static bool start_running(struct scheduler *scheduler, uint32_t thread, uint64_t time)
{
    struct thread_state *state = &scheduler->threads[thread];
    if (state->is_running)
        return true;
    bool ok = !state->is_blocked || !scheduler->recording->options->adds_off_cpu ||
              add_blocked_time(scheduler, thread, time);
    state->is_known = true;
    state->is_running = true;
    state->is_blocked = false;
    state->since = time;
    state->last_seen = time;
    state->blocking_record = NO_INDEX;
    return ok;
}

/* The thread is seen to run. If that is the first news of it, it has run since its start, or for a moment. */
static bool note_running(struct scheduler *scheduler, uint32_t thread, uint64_t time)
{
    uint64_t start = scheduler->recording->session->processes.threads.items[thread].start_time;
    if (!scheduler->threads[thread].is_known)
        time = start ? MIN(start, time) : time - MIN(time, scheduler->interval);
    return start_running(scheduler, thread, time);
}

static bool stop_running(struct scheduler *scheduler, uint32_t thread, uint64_t time, bool is_blocked)
{
    struct thread_state *state = &scheduler->threads[thread];
    if (!note_running(scheduler, thread, time))
        return false;
    state->cpu_time += time - state->since;
    state->is_running = false;
    state->is_blocked = is_blocked;
    state->since = time;
    return true;
}

static bool apply_switch(struct scheduler *scheduler, const struct context_switch *change)
{
    /* Then its switch out was lost, and it is only known to have run until it was last seen. */
    const struct thread_state *state = &scheduler->threads[change->thread];
    if (change->kind == SWITCH_IN && state->is_running &&
        !stop_running(scheduler, change->thread, state->last_seen, false))
        return false;
    if (change->kind == SWITCH_IN)
        return start_running(scheduler, change->thread, change->time);
    return stop_running(scheduler, change->thread, change->time, change->kind == SWITCH_BLOCKED);
}

/* How far `value` has come since the thread's previous sample of the event, or since 0. */
static bool advance_mark(struct scheduler *scheduler, const struct sample_head *sample, uint64_t value,
                         uint64_t *advance)
{
    uint32_t row = scheduler->selection->event_rows[sample->event];
    uint32_t mark = index_map_intern(&scheduler->mark_index, sample->thread, row, &scheduler->marks, 0);
    if (mark == NO_INDEX)
        return false;
    *advance = value - scheduler->marks.items[mark];
    scheduler->marks.items[mark] = value;
    return true;
}

/* Switches give the true CPU time, and a clock's period is CPU time too. Any other sample shows only that
 * the thread ran for about an interval, and for no longer than has passed since its previous one. */
static bool set_cpu_time(struct scheduler *scheduler, struct sample_head *sample)
{
    const struct perf_event *event = &scheduler->recording->file.events.items[sample->event];
    const struct thread_state *state = &scheduler->threads[sample->thread];
    bool has_period = event->sample_fields & (SAMPLE_PERIOD | SAMPLE_READ);
    uint64_t nanoseconds = has_period ? sample->period : perf_event_interval(event);
    bool ok = true;
    bool has_gaps = scheduler->recording->losses.in_buffers > 0;
    if (scheduler->recording->switches.count && !(has_gaps && perf_event_counts_time(event))) {
        ok = advance_mark(scheduler, sample, state->cpu_time + sample->time - state->since, &nanoseconds);
    } else if (!perf_event_counts_time(event)) {
        ok = advance_mark(scheduler, sample, sample->time, &nanoseconds);
        nanoseconds = MIN(nanoseconds, perf_event_interval(event));
    }
    bool is_idle = sample->pid == 0;
    sample->cpu_microseconds = is_idle ? 0 : (uint32_t)MIN(nanoseconds / 1000, UINT32_MAX);
    return ok;
}

static bool apply_sample(struct scheduler *scheduler, struct sample_head *sample)
{
    struct thread_state *state = &scheduler->threads[sample->thread];
    state->name = sample->thread_name;
    if (!note_running(scheduler, sample->thread, sample->time))
        return false;
    state->last_seen = sample->time;
    if (sample->event != scheduler->selection->blocking_event)
        return scheduler->selection->event_rows[sample->event] == NO_INDEX || set_cpu_time(scheduler, sample);
    state->blocking_record = sample->record;
    /* Without switch records, the wait is taken to last until the thread is next seen. */
    return scheduler->recording->switches.count || sample->pid == 0 ||
           stop_running(scheduler, sample->thread, sample->time, !sample->was_preempted);
}

static bool follow_threads(struct scheduler *scheduler)
{
    struct recording *recording = scheduler->recording;
    uint32_t next = 0;
    uint64_t end = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && (i < recording->samples.count || next < recording->switches.count);) {
        bool is_switch = next < recording->switches.count &&
                         (i == recording->samples.count ||
                          recording->switches.items[next].time < recording->samples.items[i].time);
        end = is_switch ? recording->switches.items[next].time : recording->samples.items[i].time;
        ok = is_switch ? apply_switch(scheduler, &recording->switches.items[next++])
                       : apply_sample(scheduler, &recording->samples.items[i++]);
    }
    for (uint32_t thread = 0; ok && thread < recording->session->processes.threads.count; thread++)
        ok = start_running(scheduler, thread,
                           MIN(end, recording->session->processes.threads.items[thread].end_time));
    return ok;
}

static bool merge_blocked_samples(struct scheduler *scheduler)
{
    struct recording *recording = scheduler->recording;
    for (uint32_t i = 0; i < scheduler->blocked_samples.count; i++) {
        if (!vector_push(&recording->samples, scheduler->blocked_samples.items[i]))
            return false;
    }
    return vector_sort_by_key(&recording->samples);
}

/* perf refuses a period on a tracepoint, and would apply an -F to it too. */
#define EVERY_SWITCH "-e cpu-clock/freq=499/ -e sched:sched_switch --switch-events -g, and no -F or -c"

static bool samples_every_switch(const struct perf_event *event)
{
    return !event->has_frequency && event->period_or_frequency <= 1;
}

static int check_off_cpu(const struct recording *recording, uint32_t blocking_event, struct error *err)
{
    struct report *report = recording->report;
    bool has_stacks = blocking_event != NO_INDEX;
    if (recording->switches.count && recording->losses.in_buffers)
        report_note(
            report,
            "context switches may be among the lost records, so CPU use and blocked time are not exact");
    if (!recording->options->adds_off_cpu)
        return 0;
    if (!recording_has_times(recording))
        return error_set(err, "has no times, which --off-cpu needs; record with -T");
    bool is_own = perf_is_own_recording(&recording->file.features);
    if (!has_stacks && recording->switches.count == 0)
        return error_set(err, "has no context switches for --off-cpu; record with %s",
                         is_own ? "jdrec --off-cpu" : EVERY_SWITCH);
    if (!has_stacks && is_own)
        report_note(report, "blocked time has no stack, which only the right to sample the kernel gives");
    else if (!has_stacks || !samples_every_switch(&recording->file.events.items[blocking_event]))
        report_note(report, "%s has no stack; to get them all, record with " EVERY_SWITCH,
                    has_stacks ? "some blocked time" : "blocked time");
    if (recording->switches.count == 0)
        report_note(report, "blocked time is taken to last until a thread's next sample; record with "
                            "--switch-events for its true length");
    return 0;
}

int perf_schedule_samples(const struct selection *selection, struct error *err)
{
    struct recording *recording = selection->recording;
    const struct process_table *table = &recording->session->processes;
    if (check_off_cpu(recording, selection->blocking_event, err))
        return -1;
    struct scheduler scheduler = {
        .recording = recording,
        .selection = selection,
        .interval = perf_event_interval(&recording->file.events.items[selection->main_event]),
        .threads = calloc(table->threads.count, sizeof(struct thread_state)),
    };
    for (uint32_t i = 0; scheduler.threads && i < table->threads.count; i++)
        scheduler.threads[i].name = table->threads.items[i].name;
    bool ok = scheduler.threads && follow_threads(&scheduler) && merge_blocked_samples(&scheduler);
    free(scheduler.threads);
    index_map_free(&scheduler.mark_index);
    vector_free(&scheduler.marks);
    vector_free(&scheduler.blocked_samples);
    return ok ? 0 : error_memory(err);
}
