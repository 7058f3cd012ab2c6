/* Samples a program with the kernel's perf events, into a perf.data that has call chains and no stack copy.
 */
#pragma once

#include <signal.h>

#include "libsym/record/live.h"
#include "libsym/record/running.h"

struct record_plan {
    struct probe_request probes;
    int32_t pid;                 /* of a running process, unless the probes are for a command */
    uint64_t delay;              /* nanoseconds, during which samples are left out */
    uint64_t duration;           /* after that; 0 for no limit */
    char *const *arguments;      /* the recorder's own, to store */
    struct runtime_setup *setup; /* or NULL */
};

/* A zeroed one is closed. It must not move. */
struct record {
    struct record_plan plan;
    struct probes probes;
    struct queue queue;
    struct live live;
    uint64_t first_kept_time;
    bool has_sleepers; /* so there is blocked time, even without a sample */
};

/* Starts to sample the process, or the command that this thread starts next. Close it whether or not this
 * succeeds. */
int record_open(struct record *record, const struct record_plan *plan, const struct options *options,
                struct report *report, struct error *err);

/* Samples until the process ends, the time is over, or the flag is set. */
int record_run(struct record *record, int32_t pid, const volatile sig_atomic_t *is_interrupted,
               struct error *err);

void record_close(struct record *record);
