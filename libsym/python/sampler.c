/* Chooses threads, and interns their stacks. */
#include "libsym/python/sampler.h"

#include <stdio.h>

enum {
    /* A name is read at a thread's first sample, and again ever more rarely, since it may be given late. */
    NAME_READ_FACTOR = 16,
    /* After this many samples that are alike, a cheaper check stands in for a full one, for a limited time.
     */
    RUNNING_STREAK = 4,
    CALLER_STREAK = 32, /* a glance that fails makes its sample late, like a torn read */
    LOOKS_TO_GIVE_UP_ON_THREAD = 8,
    NANOSECONDS_BETWEEN_POLLS = 25 * 1000 * 1000,
    NANOSECONDS_BETWEEN_LOOKS = 100 * 1000 * 1000,
};

static uint32_t named_location(struct python_watch *watch, uint32_t frame)
{
    return frame == NO_INDEX ? NO_INDEX
                             : raw_stacks_location(&watch->session.raw, LOCATION_NAMED, 0, frame, NULL);
}

/* It is spelt as perf would show its trampoline, so that profiles of both kinds compare. */
static uint32_t locate_site(struct python_watch *watch, const struct python_site *site)
{
    struct profile *profile = watch->profile;
    char *spelling;
    if (asprintf(&spelling, "py::%s:%s", profile_text(profile, site->qualified_name),
                 profile_text(profile, site->file)) < 0)
        return NO_INDEX;
    struct profile_function function = {.name = site->qualified_name,
                                        .spelling = profile_string(profile, spelling),
                                        .module = NO_INDEX,
                                        .file = site->file,
                                        .line = site->first_line,
                                        .category = CATEGORY_PYTHON,
                                        .is_script = true};
    free(spelling);
    return named_location(
        watch, profile_intern_call(profile, &function, (struct profile_frame){.line = site->line}));
}

static uint32_t location_of(struct python_sampler *sampler, struct merged_frame frame)
{
    struct python_watch *watch = sampler->process.watch;
    if (frame.kind == MERGED_NATIVE)
        return frame.row;
    if (frame.kind == MERGED_GAP)
        return named_location(watch, profile_intern_label(watch->profile, NATIVE_GAP_LABEL, CATEGORY_OTHER));
    while (sampler->location_of_site.count <= frame.row) {
        if (!vector_push(&sampler->location_of_site, NO_INDEX))
            return NO_INDEX;
    }
    uint32_t *location = &sampler->location_of_site.items[frame.row];
    if (*location == NO_INDEX)
        *location = locate_site(watch, &sampler->process.codes.sites.items[frame.row]);
    return *location;
}

/* The stack is not empty. NO_INDEX when memory runs out. */
static uint32_t intern_stack(struct python_sampler *sampler, const merged_list *frames)
{
    sampler->locations.count = 0;
    for (uint32_t i = 0; i < frames->count; i++) {
        uint32_t location = location_of(sampler, frames->items[i]);
        if (location == NO_INDEX || !vector_push(&sampler->locations, location))
            return NO_INDEX;
    }
    return raw_stacks_add(&sampler->process.watch->session.raw, &sampler->locations, &sampler->trail);
}

/* A process gets its row with its first thread. */
static bool add_process(struct python_sampler *sampler, uint64_t now)
{
    struct profile *profile = sampler->process.watch->profile;
    const struct target *target = sampler->process.target;
    sampler->row = profile->processes.count;
    return vector_push(
        &profile->processes,
        (struct profile_process){now, now, target->pid, .name = profile_string(profile, target->name)});
}

/* Before 3.10 several Python threads may be one of the system's. */
static bool add_thread(struct python_sampler *sampler, struct python_thread *thread, uint64_t now)
{
    struct profile *profile = sampler->process.watch->profile;
    int32_t id = thread->system->id;
    thread->profile_thread = index_map_get(&sampler->thread_by_id, (uint64_t)id, 0);
    if (thread->profile_thread != NO_INDEX)
        return true;
    thread->profile_thread = profile->threads.count;
    return (sampler->thread_by_id.count || add_process(sampler, now)) &&
           vector_push(&profile->threads,
                       (struct profile_thread){now, now, id, sampler->row,
                                               profile_string(profile, thread->system->name)}) &&
           index_map_put(&sampler->thread_by_id, (uint64_t)id, 0, thread->profile_thread);
}

static bool is_time_to_read_name(uint32_t sample_count)
{
    while (sample_count && sample_count % NAME_READ_FACTOR == 0)
        sample_count /= NAME_READ_FACTOR;
    return sample_count == 1;
}

static bool add_sample(struct python_sampler *sampler, struct python_thread *thread, uint64_t now)
{
    struct profile *profile = sampler->process.watch->profile;
    if (thread->sample_count++ == 0 && !add_thread(sampler, thread, now))
        return false;
    if (is_time_to_read_name(thread->sample_count))
        threads_read_name(&sampler->process.threads, thread, &profile->strings);
    struct profile_thread *row = &profile->threads.items[thread->profile_thread];
    row->name = thread->name == EMPTY_STRING ? row->name : thread->name;
    row->end_time = now + profile->interval;
    profile->processes.items[row->process].end_time = row->end_time;
    struct profile_sample sample = {
        .time = now,
        .weight = 1,
        .stack = thread->last_stack,
        .thread = thread->profile_thread,
        .cpu_microseconds = thread_is_running(thread) ? (uint32_t)(profile->interval / 1000) : 0,
    };
    return vector_push(&profile->samples, sample);
}

/* Asking the system costs as much as reading a stack. A thread that stays attached waits only if it blocks
 * without giving up the GIL, so one that keeps proving to run is asked less often. False if it has ended. */
static bool update_state(struct target *target, struct python_thread *thread, uint64_t now)
{
    if (thread->is_attached && thread->running_streak >= RUNNING_STREAK &&
        now - thread->poll_time < NANOSECONDS_BETWEEN_POLLS)
        return true;
    if (!target->operations->poll_thread(target, thread->system))
        return false;
    thread->poll_time = now;
    thread->running_streak = thread->system->is_running ? thread->running_streak + 1 : 0;
    return true;
}

static void keep_stack(struct python_sampler *sampler, struct python_thread *thread)
{
    const merged_list *stack = &sampler->process.stack;
    thread->last_stack = intern_stack(sampler, stack);
    sampler->process.watch->out_of_memory |= thread->last_stack == NO_INDEX;
    uint32_t caller = thread->last_stack != NO_INDEX && stack->count > 1
                          ? sampler->trail.items[stack->count - 2].stack
                          : NO_INDEX;
    thread->caller_streak = caller == thread->last_caller ? thread->caller_streak + 1 : 0;
    thread->last_caller = caller;
}

/* Without a GIL, other threads attach and detach unseen by a glance. */
static bool is_calm(const struct python_sampler *sampler, const struct python_thread *thread)
{
    const struct python_process *process = &sampler->process;
    bool may_share = process->runtime.is_free_threaded && process->threads.threads.count > 1;
    return !process->watch->wants_native && !may_share && thread->stops_due == 0 &&
           thread->running_streak >= RUNNING_STREAK && thread->caller_streak >= CALLER_STREAK;
}

static bool read_stack(struct python_sampler *sampler, struct python_thread *thread)
{
    struct python_process *process = &sampler->process;
    if (!python_process_read(process, thread)) {
        process->watch->dropped_reads +=
            process->target->operations->poll_thread(process->target, thread->system);
        return false;
    }
    thread->last_stack = NO_INDEX;
    if (process->frames.count)
        keep_stack(sampler, thread);
    if (!sampler->calm_thread && is_calm(sampler, thread) &&
        glance_prepare(&sampler->glance, process, thread))
        sampler->calm_thread = thread;
    return true;
}

/* A thread may be unknown for a moment as it starts or ends. */
static void note_unknown_thread(struct python_sampler *sampler, const struct python_thread *thread)
{
    if (sampler->has_unknown_thread || !thread->is_attached || thread->looks < LOOKS_TO_GIVE_UP_ON_THREAD)
        return;
    sampler->has_unknown_thread = true;
    report_warn(sampler->process.watch->session.report, WARNING_THREAD_UNKNOWN,
                "%s: ran Python code on a thread that could not be identified, which has no samples",
                sampler->process.target->subject);
}

/* A thread that has not run since its last sample still has that stack. */
static void sample_thread(struct python_sampler *sampler, struct python_thread *thread,
                          struct sample_choice choice, uint64_t now)
{
    if (!thread->system)
        note_unknown_thread(sampler, thread);
    if (!thread->system || thread->may_lack_host || (choice.wants_only_gil && !thread->is_attached) ||
        !update_state(sampler->process.target, thread, now))
        return;
    thread->has_last_stack &= !thread->system->may_have_run && !thread->may_be_lent &&
                              thread->state_digest == thread->last_state_digest;
    thread->last_state_digest = thread->state_digest;
    if (!thread_is_running(thread) && !choice.wants_idle)
        return;
    thread->has_last_stack = thread->has_last_stack || read_stack(sampler, thread);
    if (thread->has_last_stack && thread->last_stack != NO_INDEX)
        sampler->process.watch->out_of_memory |= !add_sample(sampler, thread, now);
}

/* While the calm thread keeps the GIL, no other can have taken it, so the last list of threads still holds.
 */
static bool sample_by_glance(struct python_sampler *sampler, uint64_t now)
{
    struct python_process *process = &sampler->process;
    struct python_thread *thread = sampler->calm_thread;
    bool is_same = thread && now - sampler->look_time < NANOSECONDS_BETWEEN_LOOKS &&
                   glance_take(&sampler->glance, &process->codes);
    if (!is_same || !update_state(process->target, thread, now) || !thread->system->is_running)
        return false;
    uint32_t leaf =
        location_of(sampler, (struct merged_frame){MERGED_PYTHON, sampler->glance.frames.items[0].site});
    thread->last_stack = leaf == NO_INDEX
                             ? NO_INDEX
                             : raw_stacks_intern(&process->watch->session.raw, thread->last_caller, leaf);
    process->watch->out_of_memory |= thread->last_stack == NO_INDEX || !add_sample(sampler, thread, now);
    return true;
}

bool sampler_take(struct python_sampler *sampler, struct sample_choice choice, uint64_t now)
{
    struct thread_table *table = &sampler->process.threads;
    enum threads_outcome outcome = THREADS_LISTED;
    if (!sample_by_glance(sampler, now)) {
        if (sampler->calm_thread && now - sampler->look_time < NANOSECONDS_BETWEEN_LOOKS)
            sampler->calm_thread->caller_streak = 0;
        sampler->calm_thread = NULL;
        sampler->look_time = now;
        outcome = threads_look(table);
    }
    const struct python_thread *sampled = sampler->calm_thread;
    sampler->process.watch->out_of_memory |= outcome == THREADS_OUT_OF_MEMORY;
    for (uint32_t i = 0; outcome == THREADS_LISTED && i < table->threads.count; i++) {
        if (&table->threads.items[i] != sampled)
            sample_thread(sampler, &table->threads.items[i], choice, now);
    }
    return outcome == THREADS_LISTED;
}

void sampler_close(struct python_sampler *sampler)
{
    python_process_close(&sampler->process);
    glance_free(&sampler->glance);
    index_map_free(&sampler->thread_by_id);
    vector_free(&sampler->location_of_site);
    vector_free(&sampler->locations);
    vector_free(&sampler->trail);
}
