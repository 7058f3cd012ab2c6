/* Adds samples of one live process to the session's profile. Their stacks are raw until they are
 * symbolicated. */
#pragma once

#include "libsym/python/glance.h"
#include "libsym/python/process.h"

struct sample_choice {
    bool wants_idle;
    bool wants_only_gil;
};

/* Open `process` in a zeroed one. */
struct python_sampler {
    struct python_process process;
    bool has_row;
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
