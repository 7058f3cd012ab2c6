/* Adds samples of one live process to the session's profile. Their stacks are raw until they are
 * symbolicated. */
#pragma once

#include "libsym/python/process.h"

struct sample_choice {
    bool wants_idle;
    bool wants_only_gil;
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
    bool has_unknown_thread;
    uint32_t row; /* among the profile's processes */
    struct index_map thread_by_id;
    VECTOR(uint32_t) location_of_site;
    location_list locations; /* of the stack in hand */
    stack_trail trail;

    uint64_t look_time; /* at the list of threads */
    struct glance glance;
    struct python_thread *calm_thread; /* which that is prepared for, or NULL */
};

/* Samples each chosen thread once. False if the program has ended or been replaced. */
bool sampler_take(struct python_sampler *sampler, struct sample_choice choice, uint64_t now);

void sampler_close(struct python_sampler *sampler);

/* The process's frames have just been read from the thread, and were sound. False if they are not fit to be
 * glanced at.
 */
bool glance_prepare(struct glance *glance, struct python_process *process, struct python_thread *thread);

/* True if the thread is still attached and in the same calls, and its interpreter has no new thread. The
 * innermost of `glance->frames` is then at its present line. */
bool glance_take(struct glance *glance, struct code_cache *codes);

void glance_free(struct glance *glance);
