/* Tells what a thread is doing, beyond its stack: collecting garbage, waiting for the GIL, or idle. */
#pragma once

#include "libsym/python/process.h"

/* Where a thread's innermost Python frame stands. A zeroed one stands for no frame. */
struct standpoint {
    uint64_t frame;
    uint64_t instruction;
};

/* It holds only for a stack with this standpoint. */
struct thread_state {
    const char *label; /* or NULL */
    struct standpoint standpoint;
};

static inline struct standpoint standpoint_of(const struct python_frame *innermost)
{
    return innermost ? (struct standpoint){innermost->address, innermost->position.instruction}
                     : (struct standpoint){0};
}

static inline const char *state_label_at(struct thread_state state, struct standpoint standpoint)
{
    bool is_same =
        state.standpoint.frame == standpoint.frame && state.standpoint.instruction == standpoint.instruction;
    return is_same ? state.label : NULL;
}

/* That of `process->frames`. */
struct standpoint states_standpoint(const struct python_process *process);

/* Whether a thread is asleep, or soon is. One that waits for the GIL wakes every few milliseconds, and if it
 * then finds no free processor, it seems to be running. */
bool states_is_sleeper(struct python_process *process, struct python_thread *thread);

/* Of a thread that the last poll found asleep. There is no label if it does not stay so. Both replace
 * `process->frames`. */
struct thread_state states_of_sleeper(struct python_process *process, struct python_thread *thread);

/* Of a running thread, whose frames have just been read. */
struct thread_state states_of_runner(struct python_process *process, struct python_thread *thread);

/* Before 3.15, nothing says which thread is collecting, and a finalizer or a callback may let another run
 * meanwhile. So this notes the functions that threads are in outside collections; any other may be such a
 * callback. Call it often. It replaces `process->frames`. */
void states_learn_functions(struct python_process *process);
