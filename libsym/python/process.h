/* A CPython process, live or dumped, and the reading of its threads' stacks. */
#pragma once

#include "libsym/python/locals.h"
#include "libsym/python/native.h"
#include "libsym/python/threads.h"
#include "libsym/resolve/session.h"

/* What all the processes of one run share. Start the session in a zeroed one, with the profile's strings. */
struct python_watch {
    struct session session;
    struct profile *profile;
    bool wants_native;
    bool wants_locals;
    bool wants_states;
    bool wants_tasks;
    bool may_stop;

    uint64_t stopped_reads;
    uint64_t dropped_reads;
    uint64_t cut_native_stacks;
    uint64_t gil_weight;   /* of the ticks at which a GIL was held, added up over the processes */
    uint32_t thread_count; /* at the last tick */
    bool has_missed_stop;  /* see tracer_run */
    bool out_of_memory;
};

/* It must not move. */
struct python_process {
    struct python_watch *watch;
    struct target *target;
    struct image_list images;
    struct python_runtime runtime;
    struct thread_table threads;
    struct code_cache codes;
    struct native_unwinder unwinder;
    bool was_refused_a_stop;

    /* Of the last read. */
    python_frame_list frames;
    struct native_stack native;
    merged_list stack;
    struct collection collection; /* with `wants_states` */

    struct index_map ordinary_functions; /* that were seen on a stack while no collection ran; see states.h */
    local_list locals;                   /* of all reads */
};

/* Takes over the target. Close the process whatever the finding. */
enum runtime_finding python_process_open(struct python_process *process, struct python_watch *watch,
                                         struct target *target, struct error *err);

/* Sets `process->stack` to a stack that the thread had just now. False if none could be had; the stack then
 * has the innermost frames that could be read, which are true only if the target is not live. */
bool python_process_read(struct python_process *process, struct python_thread *thread);

/* Stops a thread, and notes a stop that was missed or refused. `registers` may be NULL. */
enum stop_result python_process_stop(struct python_process *process, struct python_thread *thread,
                                     struct target_registers *registers);

/* A thread may be stopped halfway through a change. Its reader then resumes it, calls this to give it time to
 * finish, and stops it again, up to MOST_STOPS times in all. */
void python_wait_between_stops(void);

enum {
    MOST_STOPS = 4,
};

void python_process_close(struct python_process *process);

enum read_verdict {
    READ_SOUND,
    READ_DOUBTFUL,    /* it stood still, but looks as frames do that have just been left */
    READ_UNCONFIRMED, /* part of it had not been read before, so it is not of one moment */
    READ_TORN,        /* it changed, or makes no sense; the frames are those up to the break */
};

struct frame_request {
    bool is_still; /* the thread is not running, so one look is enough */
    bool wants_anchors;
};

/* One attempt at reading a thread's Python frames, with a verdict on whether they can be believed. Replaces
 * `process->frames` by those that a traceback would show. */
enum read_verdict frames_read(struct python_process *process, struct python_thread *thread,
                              struct frame_request request);

/* Judges the thread's snapshot as it was last taken, and leaves `process->frames` empty. */
bool frames_were_changing(struct python_process *process, struct python_thread *thread);

/* What the frame at `address` holds. */
struct python_frame frames_read_one(const struct python_runtime *runtime, struct snapshot *snapshot,
                                    uint64_t address, bool is_innermost);
