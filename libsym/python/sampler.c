/* Chooses the threads to sample, and the cheapest true way to read each. */
#include "libsym/python/sampler.h"

#include "libsym/python/states.h"

enum {
    /* A thread counts as calm after this many polls that found it running, and this many samples with the
     * same callers. A glance then replaces the full read. The second is high, since a glance that fails makes
     * its sample late. */
    RUNNING_STREAK = 4,
    CALLER_STREAK = 32,
    LOOKS_TO_GIVE_UP_ON_THREAD = 8,
    NANOSECONDS_BETWEEN_LEARNING = 5 * 1000 * 1000,
    NANOSECONDS_BETWEEN_POLLS = 25 * 1000 * 1000,
    NANOSECONDS_BETWEEN_LOOKS = 100 * 1000 * 1000,
};

/* Asks the kernel whether the thread is running, which costs as much as reading its stack. A thread that
 * keeps the GIL rarely waits, so if it was running at the last few polls, it is asked less often. False if it
 * has ended. */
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

static void keep_stack(struct python_sampler *sampler, struct python_thread *thread, const char *label)
{
    const merged_list *stack = &sampler->process.stack;
    thread->last_stack = sampler_intern_stack(sampler, stack, label);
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
    return !process->watch->wants_native && !process->watch->wants_states && !may_share &&
           thread->stops_due == 0 && thread->running_streak >= RUNNING_STREAK &&
           thread->caller_streak >= CALLER_STREAK;
}

/* Sets `has_last_stack` if the stack will hold until the thread runs again. */
static bool read_stack(struct python_sampler *sampler, struct python_thread *thread,
                       struct sample_choice choice)
{
    struct python_process *process = &sampler->process;
    bool wants_states = process->watch->wants_states;
    struct thread_state state = {0};
    if (wants_states && choice.wants_idle && states_is_sleeper(process, thread))
        state = states_of_sleeper(process, thread);
    if (!python_process_read(process, thread)) {
        process->watch->dropped_reads +=
            process->target->operations->poll_thread(process->target, thread->system);
        return false;
    }
    struct standpoint standpoint = states_standpoint(process);
    if (wants_states && thread_is_running(thread))
        state = states_of_runner(process, thread);
    const char *label = state_label_at(state, standpoint);
    thread->has_last_stack = label || !wants_states;
    thread->last_stack = NO_INDEX;
    if (process->stack.count)
        keep_stack(sampler, thread, label);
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
    if ((thread->has_last_stack || read_stack(sampler, thread, choice)) && thread->last_stack != NO_INDEX)
        sampler->process.watch->out_of_memory |=
            !sampler_add_sample(sampler, thread, thread->last_stack, thread_is_running(thread));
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
        sampler_location(sampler, (struct merged_frame){MERGED_PYTHON, sampler->glance.frames.items[0].site});
    thread->last_stack = leaf == NO_INDEX
                             ? NO_INDEX
                             : raw_stacks_intern(&process->watch->session.raw, thread->last_caller, leaf);
    process->watch->out_of_memory |= !sampler_add_sample(sampler, thread, thread->last_stack, true);
    return true;
}

static enum threads_outcome sample_threads(struct python_sampler *sampler, struct sample_choice choice,
                                           uint64_t now)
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
    for (uint32_t i = 0; outcome == THREADS_LISTED && i < table->threads.count; i++) {
        if (&table->threads.items[i] != sampled)
            sample_thread(sampler, &table->threads.items[i], choice, now);
    }
    return outcome;
}

static void count_threads(const struct python_sampler *sampler)
{
    const struct thread_table *table = &sampler->process.threads;
    struct python_watch *watch = sampler->process.watch;
    bool is_held = false;
    for (uint32_t i = 0; i < table->threads.count; i++)
        is_held |= table->threads.items[i].holds_gil;
    watch->gil_weight += is_held ? sampler->tick.weight : 0;
    watch->thread_count += table->threads.count;
}

bool sampler_take(struct python_sampler *sampler, struct sample_choice choice, struct tick tick)
{
    struct python_watch *watch = sampler->process.watch;
    sampler->tick = tick;
    target_start_round(sampler->process.target);
    enum threads_outcome outcome = watch->wants_tasks ? threads_look(&sampler->process.threads)
                                                      : sample_threads(sampler, choice, tick.time);
    watch->out_of_memory |= outcome == THREADS_OUT_OF_MEMORY;
    if (outcome != THREADS_LISTED)
        return false;
    if (watch->wants_tasks)
        sampler_take_tasks(sampler, choice);
    if (watch->wants_states && tick.time >= sampler->next_learning) {
        sampler->next_learning = tick.time + NANOSECONDS_BETWEEN_LEARNING;
        states_learn_functions(&sampler->process);
    }
    count_threads(sampler);
    return true;
}

void sampler_close(struct python_sampler *sampler)
{
    tasks_free(&sampler->tasks);
    index_map_free(&sampler->sample_by_stack);
    python_process_close(&sampler->process);
    glance_free(&sampler->glance);
    index_map_free(&sampler->thread_by_id);
    vector_free(&sampler->location_of_site);
    vector_free(&sampler->locations);
    vector_free(&sampler->trail);
}
