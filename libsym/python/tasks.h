/* asyncio's tasks, from 3.14: their frames, and who awaits whom. */
#pragma once

#include "libsym/python/process.h"

struct python_task {
    uint64_t address;
    uint32_t name;                /* a string; read only for a description */
    struct python_thread *thread; /* that runs it, or else made it; NULL if that has ended */
    uint32_t first_frame;         /* these four are ranges in the table's lists */
    uint32_t frame_count;
    uint32_t first_waiter;
    uint32_t waiter_count;
    bool is_running;
    bool is_nested; /* it was started eagerly, and runs within the frames of another task */

    /* Set by tasks_link. */
    uint32_t parent;        /* or NO_INDEX */
    uint32_t parent_frames; /* how many of the parent's frames it hangs below */
    bool blocks_parent;     /* the parent is waiting for it, and does not only own its group */
    bool has_blocker;
    uint32_t visitor;
};

/* The section .AsyncioDebug. */
struct asyncio_offsets {
    uint64_t task_size;
    uint64_t task_name;
    uint64_t task_awaited_by;
    uint64_t task_is_task;
    uint64_t task_awaited_by_is_set;
    uint64_t task_coroutine;
    uint64_t task_node;
    uint64_t interpreter_size;
    uint64_t interpreter_tasks;
    uint64_t thread_size;
    uint64_t thread_running_loop;
    uint64_t thread_running_task;
    uint64_t thread_tasks;
};

/* A thread that has a loop or tasks. */
struct task_thread {
    struct python_thread *thread;
    uint32_t first_frame; /* in `thread_frames` */
    uint32_t frame_count;
    bool is_stopped;
};

/* Set the first group in a zeroed one. */
struct task_table {
    struct python_process *process;
    bool wants_description; /* names and any locals, in place of links */

    /* Of the last read: the tasks that are not done. */
    VECTOR(struct python_task) tasks;
    python_frame_list frames; /* each task's outermost first */
    address_list waiters;

    struct asyncio_offsets offsets; /* zeroed until asyncio is imported */
    struct snapshot snapshot;
    VECTOR(struct task_thread) threads;
    python_frame_list thread_frames;
    struct index_map task_by_address;
    struct index_map kind_by_type;
    bool is_broken;
};

/* Fails if this version does not list its tasks. */
int tasks_check_version(const struct python_process *process, struct error *err);

/* Looks for asyncio among the process's images, as they were last listed. It is no failure if that is not
 * there.
 */
int tasks_find_asyncio(struct task_table *table, struct error *err);

/* Reads the tasks as they were at one moment. The threads have just been looked at. False, with no tasks, if
 * that cannot be done. */
bool tasks_read(struct task_table *table);

void tasks_free(struct task_table *table);

/* The rest is for the files that make up the table. They read its snapshot. */

enum object_kind {
    KIND_OTHER,
    KIND_COROUTINE, /* or a generator */
    KIND_WRAPPER,   /* of one, which is its first member */
    KIND_FUTURE,
    KIND_FUNCTION,
    KIND_METHOD,
};

enum object_kind tasks_kind_of(struct task_table *table, uint64_t object);

/* Replaces the tasks, and sets `is_broken` if a list or a frame makes no sense. */
void tasks_list(struct task_table *table);

/* Sets each task's parent, so that there are no cycles. */
void tasks_link(struct task_table *table);
