/* The threads that have a state in any interpreter of a runtime, kept up to date from one look to the next.
 */
#pragma once

#include "libsym/python/objects.h"
#include "libsym/python/snapshot.h"

/* A PyThreadState. */
struct python_state {
    uint64_t address;
    uint64_t interpreter;
    uint32_t interpreter_id;
    /* Its address may be another state's by the time that it is read. These tell them apart. */
    uint64_t pthread;
    uint32_t serial;
    /* Any thread may enter it at any moment: it is a subinterpreter's oldest state, from 3.10 to 3.12. */
    bool is_shared;
};

typedef VECTOR(struct python_state) python_state_list;

/* A zeroed one is not known. */
struct c_stack {
    uint64_t start;
    uint64_t end;
};

static inline bool c_stack_holds(struct c_stack stack, uint64_t address)
{
    return address > stack.start && address < stack.end;
}

/* From 3.10, one thread has all its states. Before that each stands alone. With `wants_all`, a thread may
 * have none. */
struct python_thread {
    uint64_t key;
    struct target_thread *system; /* NULL if it has ended, or could not be told */
    uint64_t pthread;
    int32_t own_id; /* 0 before 3.11 */
    python_state_list states;
    bool had_main_frames;  /* in the main interpreter, at the last look; told only from 3.10 to 3.12 */
    struct c_stack stack;  /* known while there are shared states */
    uint64_t state_digest; /* another when its states are others */
    /* The lists are not read at one moment, so it may have a state in the main interpreter that was missed.
     */
    bool may_lack_host;
    bool holds_gil;
    bool is_attached;     /* it holds the GIL, or may run Python code where there is none */
    bool is_collecting;   /* the collector is running in one of its interpreters */
    bool may_be_lent;     /* another thread may run its state: it is a subinterpreter's, before 3.10 */
    bool is_listed_alone; /* the system listed it at the last look, and no state did */
    uint32_t looks;       /* that have seen it without a system thread */

    /* These are its readers'. */
    struct snapshot snapshot;
    unsigned stops_due; /* its next reads that are to be under a stop */
    uint32_t name;      /* from the threading module, or EMPTY_STRING */
    uint32_t sample_count;
    uint32_t profile_thread;
    uint32_t last_stack;
    bool has_last_stack;
    uint64_t last_state_digest;
    uint64_t poll_time;
    unsigned running_streak; /* polls in a row that found it running */
    uint32_t last_caller;    /* `last_stack` less its innermost frame */
    unsigned caller_streak;  /* samples in a row with that one */
};

/* A thread state as its interpreter's list has it. */
struct listed_state {
    struct python_state state;
    uint64_t key; /* the same for the states of one thread */
    uint64_t pthread;
    int32_t own_id;
    uint64_t cframe;      /* its innermost, which is on a C stack; 0 if it has none, and from 3.13 */
    struct c_stack stack; /* of its thread, where that tells who runs a state */
    bool holds_gil;
    bool is_attached;
    bool is_collecting;
};

/* Set `runtime`, `wants_all` and the snapshot's target in a zeroed one. */
struct thread_table {
    const struct python_runtime *runtime;
    bool wants_all; /* threads without a state too */
    struct snapshot snapshot;
    VECTOR(struct python_thread) threads;
    struct index_map by_key;
    VECTOR(struct listed_state) listed;
    python_state_list shared_states;
    struct c_stack first_stack;
    bool is_whole; /* at the last look, no list was broken */
    bool has_one_interpreter;
    uint64_t token;
    uint32_t id_offset; /* of the thread's id in the C library's structure, once that is certain */
    /* threading._active, of the interpreter that was last asked. */
    uint64_t named_interpreter;
    uint64_t active_threads;
};

enum threads_outcome {
    THREADS_LISTED,
    THREADS_PROGRAM_GONE, /* it has ended, or the process runs another */
    THREADS_OUT_OF_MEMORY,
};

/* Pointers to threads last until the next look. */
enum threads_outcome threads_look(struct thread_table *table);

/* Replaces `table->listed` by the states in its snapshot, newest first. False if a list is broken: there are
 * then only those before the break, and some may be there twice. */
bool state_list_read(struct thread_table *table);

/* What the collector is doing in the interpreter where a thread is running, or else in its last one. */
struct collection {
    bool is_running;
    bool is_attached; /* the thread is running there, and holds the GIL if there is one */
    uint64_t frame;   /* the one that started it; from 3.15 */
};

/* As of the thread's own snapshot. */
struct collection state_list_collection_of(const struct python_runtime *runtime,
                                           struct python_thread *thread);

/* Sets each listed state's stack to that of the thread which it names. */
void thread_stacks_find(struct thread_table *table);

/* Finds the system's thread of each that has none. */
void threads_identify(struct thread_table *table);

/* Leaves the name as it is if it cannot be read. */
void threads_read_name(struct thread_table *table, struct python_thread *thread,
                       struct string_table *strings);

void threads_free(struct thread_table *table);

/* The place, in a state, of a number that the state of a later thread will not have. */
static inline int32_t serial_offset(const struct python_layout *layout)
{
    return layout->thread_serial ? layout->thread_serial : layout->thread_native_id;
}

/* It holds the GIL, and the thread that it names is not running. */
static inline bool thread_is_lent(const struct python_thread *thread)
{
    return thread->may_be_lent && thread->holds_gil && thread->system && !thread->system->is_running;
}

/* As of the last poll. */
static inline bool thread_is_running(const struct python_thread *thread)
{
    return thread->system && (thread->system->is_running || thread_is_lent(thread));
}

/* Polls it, so that thread_slept_on can tell whether it has run since. */
static inline bool thread_is_asleep(struct target *target, struct target_thread *thread)
{
    bool is_alive = target->operations->poll_thread(target, thread);
    if (is_alive && !thread->is_running && thread->may_have_run)
        is_alive = target->operations->poll_thread(target, thread);
    return is_alive && !thread->is_running;
}

static inline bool thread_slept_on(struct target *target, struct target_thread *thread)
{
    return target->operations->poll_thread(target, thread) && !thread->may_have_run;
}
