/* Samples a live process, and perhaps its descendants, at a steady rate. */
#pragma once

#include <signal.h>

#include "libsym/python/sampler.h"

struct record_request {
    int32_t pid;
    bool is_starting; /* it may take any time to become a Python process */
    bool wants_subprocesses;
    struct sample_choice choice;
    uint64_t interval; /* these two are nanoseconds */
    uint64_t duration; /* 0 for no end */
    const volatile sig_atomic_t *is_interrupted;
};

/* Fills the watch's profile and report. It ends when the processes have, at the duration, or when
 * interrupted. Having no samples is a failure. */
int python_record(struct python_watch *watch, const struct record_request *request, struct error *err);
