/* A state and a stack are read one after the other, so each state is checked to have lasted over both. */
#include "libsym/python/states.h"

#include <time.h>

#define FINALIZER_NAME "__del__"

enum {
    SLEEP_ATTEMPTS = 3,
    NANOSECONDS_TO_SETTLE = 30 * 1000,
    STILL_READS = 4,
};

struct standpoint states_standpoint(const struct python_process *process)
{
    return standpoint_of(process->frames.count ? &process->frames.items[0] : NULL);
}

/* The locks and conditions that a thread waits on for the GIL are parts of the GIL's own structure. */
static bool is_in_a_gil(const struct python_runtime *runtime, const struct python_thread *thread,
                        uint64_t futex)
{
    const struct python_layout *layout = &runtime->layout;
    for (uint32_t i = 0; futex && i < thread->states.count; i++) {
        uint64_t gil =
            layout->runtime_gil
                ? runtime->address + layout->runtime_gil
                : target_word(runtime->target, thread->states.items[i].interpreter + layout->interpreter_gil);
        if (futex - gil < (uint64_t)layout->gil_size)
            return true;
    }
    return false;
}

bool states_is_sleeper(struct python_process *process, struct python_thread *thread)
{
    if (!thread_is_running(thread) || thread->is_attached || thread->states.count == 0)
        return !thread_is_running(thread);
    nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_TO_SETTLE}, NULL);
    return thread_is_asleep(process->target, thread->system);
}

struct thread_state states_of_sleeper(struct python_process *process, struct python_thread *thread)
{
    struct target *target = process->target;
    for (unsigned i = 0; i < SLEEP_ATTEMPTS && thread_is_asleep(target, thread->system); i++) {
        uint64_t futex;
        if (target->operations->read_wait(target, thread->system, &futex) &&
            frames_read(process, thread, (struct frame_request){.is_still = true}) != READ_TORN &&
            thread_slept_on(target, thread->system))
            return (struct thread_state){is_in_a_gil(&process->runtime, thread, futex) ? GIL_LABEL
                                                                                       : IDLE_LABEL,
                                         states_standpoint(process)};
    }
    return (struct thread_state){0};
}

static bool has_frame(const struct python_process *process, uint64_t address)
{
    for (uint32_t i = 0; i < process->frames.count; i++) {
        if (process->frames.items[i].address == address)
            return true;
    }
    return false;
}

static bool has_finalizer(const struct python_process *process)
{
    for (uint32_t i = 0; i < process->frames.count; i++) {
        uint32_t name = process->codes.sites.items[process->frames.items[i].site].name;
        if (strcmp(string_text(process->codes.strings, name), FINALIZER_NAME) == 0)
            return true;
    }
    return false;
}

static bool has_threads_to_tell_apart(const struct python_process *process)
{
    return !process->runtime.layout.gc_frame && process->threads.threads.count > 1;
}

static uint64_t function_key(const struct python_process *process, uint32_t frame)
{
    const struct python_site *site = &process->codes.sites.items[process->frames.items[frame].site];
    return pair_key(site->qualified_name, site->file);
}

void states_learn_functions(struct python_process *process)
{
    for (uint32_t i = 0; has_threads_to_tell_apart(process) && i < process->threads.threads.count; i++) {
        if (frames_read(process, &process->threads.threads.items[i], (struct frame_request){0}) !=
                READ_SOUND ||
            process->collection.is_running)
            continue;
        for (uint32_t frame = 0; frame < process->frames.count; frame++)
            process->watch->out_of_memory |=
                !index_map_put(&process->ordinary_functions, function_key(process, frame), 0, 0);
    }
}

static bool has_only_ordinary_functions(const struct python_process *process)
{
    for (uint32_t i = 0; i < process->frames.count; i++) {
        if (index_map_get(&process->ordinary_functions, function_key(process, i), 0) == NO_INDEX)
            return false;
    }
    return !has_finalizer(process);
}

/* The collector is C code, so its thread's innermost frame does not move for as long as it runs. And if the
 * collection ends while this thread keeps the GIL, it was this thread's. */
static bool stays_in_collection(struct python_process *process, struct python_thread *thread,
                                struct thread_state state, bool may_move)
{
    for (unsigned reads = 0; reads < STILL_READS; reads++) {
        frames_read(process, thread, (struct frame_request){0});
        if (!process->collection.is_attached || !process->collection.is_running)
            return process->collection.is_attached;
        if (!may_move && !state_label_at(state, states_standpoint(process)))
            return false;
    }
    return true;
}

/* In a build without a GIL, any other thread that is running Python may be the collector. */
static bool may_be_another(struct python_process *process, const struct python_thread *thread)
{
    for (uint32_t i = 0; i < process->threads.threads.count; i++) {
        struct python_thread *other = &process->threads.threads.items[i];
        if (other == thread || other->states.count == 0)
            continue;
        if (frames_read(process, other, (struct frame_request){.is_still = true}) == READ_TORN ||
            !has_only_ordinary_functions(process) ||
            (process->runtime.is_free_threaded && other->is_attached))
            return true;
    }
    return false;
}

static bool is_collector(struct python_process *process, struct python_thread *thread,
                         struct thread_state state)
{
    if (!process->collection.is_running || !process->collection.is_attached)
        return false;
    if (process->runtime.layout.gc_frame)
        return has_frame(process, process->collection.frame);
    if (!has_threads_to_tell_apart(process))
        return true;
    bool is_in_finalizer = has_finalizer(process);
    return !may_be_another(process, thread) && stays_in_collection(process, thread, state, is_in_finalizer);
}

struct thread_state states_of_runner(struct python_process *process, struct python_thread *thread)
{
    struct thread_state state = {COLLECTING_LABEL, states_standpoint(process)};
    return is_collector(process, thread, state) ? state : (struct thread_state){0};
}
