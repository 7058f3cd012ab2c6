/* Adds samples of one live process to the session's profile. Their stacks are raw until they are
 * symbolicated. */
#pragma once

#include "libsym/python/tasks.h"

struct sample_choice {
    bool wants_idle;
    bool wants_only_gil;
};

/* A moment to sample. Its weight is above 1 where the ticks before it were left out to spare the target. */
struct tick {
    uint64_t time;
    uint32_t weight;
};

struct expected_number {
    uint64_t value;
    uint64_t mask;
};

/* A cheap look at whether a running thread still has the stack that was last read from it. One copy is enough
 * for that, since the stack has already proved true. A zeroed one is empty. */
struct glance {
    struct gather gather; /* the expected numbers, and then the innermost instruction */
    VECTOR(struct expected_number) expected;
    python_frame_list frames;
    bool is_unfit; /* found so while it was prepared */
};

/* Open `process` in a zeroed one. */
struct python_sampler {
    struct python_process process;
    struct tick tick; /* in hand */
    bool has_unknown_thread;
    uint32_t row; /* among the profile's processes */
    struct index_map thread_by_id;
    VECTOR(uint32_t) location_of_site;
    location_list locations; /* of the stack in hand */
    stack_trail trail;

    uint64_t next_learning; /* for states */
    uint64_t look_time;     /* at the list of threads */
    struct glance glance;
    struct python_thread *calm_thread; /* which that is prepared for, or NULL */

    struct task_table tasks;
    uint64_t next_asyncio_look;
    struct index_map sample_by_stack; /* the latest of each stack and thread */
};

/* Samples each chosen thread once, or else each innermost task. False if the program has ended or been
 * replaced. */
bool sampler_take(struct python_sampler *sampler, struct sample_choice choice, struct tick tick);

void sampler_close(struct python_sampler *sampler);

/* The rest is for the sampler's own files. */

/* The threads have just been looked at. */
void sampler_take_tasks(struct python_sampler *sampler, struct sample_choice choice);

/* These two return NO_INDEX when memory runs out. The stack is not empty, and `label` is its leaf or NULL. */
uint32_t sampler_location(struct python_sampler *sampler, struct merged_frame frame);
uint32_t sampler_intern_stack(struct python_sampler *sampler, const merged_list *frames, const char *label);

/* False when memory runs out, now or as the stack was interned. */
bool sampler_add_sample(struct python_sampler *sampler, struct python_thread *thread, uint32_t stack,
                        bool is_running);

/* The process's frames have just been read from the thread, and were sound. False if they are not fit to be
 * glanced at.
 */
bool glance_prepare(struct glance *glance, struct python_process *process, struct python_thread *thread);

/* True if the thread is still attached and in the same calls, and its interpreter has no new thread. The
 * innermost of `glance->frames` is then at its present line. */
bool glance_take(struct glance *glance, struct code_cache *codes);

void glance_free(struct glance *glance);
