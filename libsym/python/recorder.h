/* Samples a live process, and perhaps its descendants, at a steady rate. */
#pragma once

#include <signal.h>

#include "libsym/python/pace.h"
#include "libsym/python/sampler.h"

/* Takes the samples as they come. It is called after each tick and at least ten
 * times a second, and at the end with NO_TIME. It returns false to end the recording. */
struct onlooker {
    bool (*look)(void *context, const struct pace *pace, uint64_t now);
    void *context;
};

struct record_request {
    int32_t pid;
    bool is_starting; /* it may take any time to become a Python process */
    bool wants_subprocesses;
    struct sample_choice choice;
    uint64_t interval; /* these two are nanoseconds */
    uint64_t duration; /* 0 for no end */
    const volatile sig_atomic_t *is_interrupted;
    struct onlooker onlooker; /* zeroed for a profile */
};

/* Fills the watch's profile and report. It ends when the processes have, at the duration, or when
 * interrupted. A profile with no samples is a failure. */
int python_record(struct python_watch *watch, const struct record_request *request, struct error *err);

/* For an onlooker: moves the samples so far into a profile of their own, with named stacks. Free that whether
 * or not this succeeds. False when memory runs out. */
bool python_take_samples(struct python_watch *watch, struct profile *part);
