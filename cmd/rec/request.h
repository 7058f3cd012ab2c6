/* What jdrec is asked to do. */
#pragma once

#include "cmd/recorder/recorder.h"

struct request {
    struct recorder recorder;
    char *const *arguments;
    const char *event; /* or NULL */
    double delay;
    bool wants_off_cpu;
    bool skips_runtime_setup;
    bool keeps_all_frames;
};

/* The tool's work: records, converts, and removes what the runtimes wrote. */
int rec_work(struct run *run, struct error *err);
