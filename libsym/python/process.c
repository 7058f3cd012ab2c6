/* A stack is first read while its thread runs. If that is torn, it is read again under a stop: to drop it, or
 * to wait for a quiet moment, would favour the stacks that change least. */
#include "libsym/python/process.h"

#include "formats/base/clock.h"

enum {
    PASSES_TO_CONFIRM = 2,
    PASSES_WITHOUT_STOP = 16,
    NANOSECONDS_BETWEEN_STOPS = 20 * 1000,
    /* A stop comes too late for a short burst of calls, so if only torn reads were replaced, bursts would
     * vanish. After one, the next reads are under a stop whatever they are like. About 1% of the samples, at
     * most, are then torn ones that came unannounced. */
    STOPS_AFTER_TORN_READ = 32,
};

enum runtime_finding python_process_open(struct python_process *process, struct python_watch *watch,
                                         struct target *target, struct error *err)
{
    *process = (struct python_process){
        .watch = watch,
        .target = target,
        .images = {.target = target, .modules = &watch->session.modules},
        .threads = {.runtime = &process->runtime,
                    .snapshot = {.target = target},
                    .wants_all = watch->wants_native},
        .codes = {.runtime = &process->runtime, .strings = &watch->profile->strings},
        .unwinder = {.target = target,
                     .images = &process->images,
                     .runtime = &process->runtime,
                     .session = &watch->session},
    };
    if (image_list_read(&process->images, err))
        return RUNTIME_ABSENT;
    return runtime_find(&process->runtime, &process->images, err);
}

static enum read_verdict read_running(struct python_process *process, struct python_thread *thread)
{
    enum read_verdict verdict = READ_UNCONFIRMED;
    for (unsigned pass = 0; verdict == READ_UNCONFIRMED && pass < PASSES_TO_CONFIRM; pass++)
        verdict = frames_read(process, thread, (struct frame_request){0});
    return verdict;
}

/* If a stack looks half left at every read and never changes, it really is so, as in a debugger's hook. */
static bool read_without_stop(struct python_process *process, struct python_thread *thread,
                              unsigned most_passes)
{
    bool is_ever_torn = false;
    enum read_verdict verdict = READ_TORN;
    for (unsigned pass = 0; verdict != READ_SOUND && pass < most_passes; pass++) {
        verdict = read_running(process, thread);
        is_ever_torn |= verdict != READ_DOUBTFUL;
    }
    return verdict == READ_SOUND || !is_ever_torn;
}

static bool is_believed_without_stop(struct python_process *process, struct python_thread *thread)
{
    if (!thread->system->is_running)
        return read_without_stop(process, thread, PASSES_TO_CONFIRM);
    bool is_sound = read_running(process, thread) == READ_SOUND;
    if (!is_sound)
        thread->stops_due = STOPS_AFTER_TORN_READ;
    return is_sound;
}

static void read_locals(struct python_process *process)
{
    if (process->watch->wants_locals)
        process->watch->out_of_memory |=
            !locals_read(&process->codes, process->frames.items, process->frames.count, &process->locals);
}

static void note_refusal(struct python_process *process)
{
    if (!process->was_refused_a_stop)
        report_warn(process->watch->session.report, WARNING_STOP_REFUSED, "%s: cannot be stopped%s",
                    process->target->subject,
                    process->watch->wants_native ? ", so it has no native frames" : "");
    process->was_refused_a_stop = true;
}

enum stop_result python_process_stop(struct python_process *process, struct python_thread *thread,
                                     struct target_registers *registers)
{
    enum stop_result result =
        process->target->operations->stop_thread(process->target, thread->system, registers);
    if (result == STOP_REFUSED)
        note_refusal(process);
    process->watch->has_missed_stop |= result == STOP_MISSED;
    return result;
}

void python_wait_between_stops(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_BETWEEN_STOPS}, NULL);
}

static void count_due_stop(struct python_process *process, struct python_thread *thread)
{
    bool is_restless = frames_were_changing(process, thread);
    thread->stops_due = is_restless ? STOPS_AFTER_TORN_READ : thread->stops_due - 1;
}

/* If the stop `is_due`, a copy of the running thread tells whether more are needed. It is judged only during
 * the stop: the time that takes depends on the stack, and would move the stop towards some stacks. */
static enum stop_result read_stopped(struct python_process *process, struct python_thread *thread,
                                     bool is_due, enum read_verdict *verdict)
{
    struct target *target = process->target;
    bool wants_native = process->watch->wants_native;
    if (is_due)
        snapshot_take(&thread->snapshot);
    for (unsigned stops = 1;; stops++) {
        enum stop_result result =
            python_process_stop(process, thread, wants_native ? &process->unwinder.registers : NULL);
        if (is_due && stops == 1)
            count_due_stop(process, thread);
        if (result != STOP_DONE)
            return result;
        *verdict = frames_read(process, thread, (struct frame_request){true, wants_native});
        bool is_last = *verdict == READ_SOUND || stops == MOST_STOPS || !target->is_live;
        if (is_last && wants_native)
            native_copy_stack(&process->unwinder, clock_now(CLOCK_MONOTONIC));
        if (is_last)
            read_locals(process);
        target->operations->resume_thread(target, thread->system);
        if (is_last)
            return STOP_DONE;
        python_wait_between_stops();
    }
}

static bool read_frames(struct python_process *process, struct python_thread *thread, bool *was_stopped)
{
    struct python_watch *watch = process->watch;
    if (!thread->system && !process->target->is_live)
        return frames_read(process, thread, (struct frame_request){.is_still = true}) != READ_TORN;
    if (!thread->system || !watch->may_stop || thread_is_lent(thread))
        return read_without_stop(process, thread, PASSES_WITHOUT_STOP);
    bool is_due = thread->stops_due && thread->system->is_running;
    if (!is_due && !watch->wants_native && !watch->wants_locals && process->target->is_live &&
        is_believed_without_stop(process, thread))
        return true;
    enum read_verdict verdict = READ_TORN;
    if (read_stopped(process, thread, is_due, &verdict) != STOP_DONE)
        return read_without_stop(process, thread, PASSES_WITHOUT_STOP);
    watch->stopped_reads += process->frames.count > 0;
    *was_stopped = true;
    return verdict != READ_TORN;
}

static bool has_gap(const merged_list *stack)
{
    for (uint32_t i = 0; i < stack->count; i++) {
        if (stack->items[i].kind == MERGED_GAP)
            return true;
    }
    return false;
}

static bool is_in_loop(const struct native_stack *native)
{
    for (uint32_t i = 0; i < native->frames.count; i++) {
        if (native->frames.items[i].is_loop)
            return true;
    }
    return false;
}

bool python_process_read(struct python_process *process, struct python_thread *thread)
{
    struct python_watch *watch = process->watch;
    bool was_stopped = false;
    bool is_read = read_frames(process, thread, &was_stopped);
    bool has_copy = was_stopped && watch->wants_native;
    if (!was_stopped)
        read_locals(process);
    process->native.frames.count = 0;
    process->native.is_whole = false;
    watch->out_of_memory |=
        has_copy && !native_unwind(&process->unwinder, clock_now(CLOCK_MONOTONIC), &process->native);
    watch->out_of_memory |=
        !merge_stacks(&process->frames, watch->wants_native ? &process->native : NULL, &process->stack);
    /* A thread that entered Python after the threads were listed has lost those frames. */
    if (process->frames.count == 0 && (!has_copy || is_in_loop(&process->native)))
        process->stack.count = 0;
    watch->cut_native_stacks += is_read && has_gap(&process->stack);
    return is_read;
}

void python_process_close(struct python_process *process)
{
    threads_free(&process->threads);
    codes_free(&process->codes);
    native_free(&process->unwinder);
    image_list_free(&process->images);
    vector_free(&process->frames);
    vector_free(&process->native.frames);
    vector_free(&process->stack);
    vector_free(&process->locals);
    index_map_free(&process->ordinary_functions);
    process->target->operations->close(process->target);
}
