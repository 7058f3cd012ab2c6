/* Chooses a recording's samples, and puts them into a profile, still without stacks. */
#pragma once

#include "libsym/input/perf/recording.h"

/* One of the file's sample records. Several samples may share it, and so its stack. */
struct wanted_record {
    uint64_t time;
    uint32_t process; /* NO_INDEX if no sample wants it */
    uint32_t stack;   /* raw; set by the walk */
};

struct sample_source {
    uint32_t record; /* NO_INDEX for blocked time without a stack */
    bool is_blocked;
    bool has_call_stack;
};

/* A zeroed one is empty. */
struct selection {
    VECTOR(struct sample_source) sources; /* beside the profile's samples */
    VECTOR(struct wanted_record) records;
};

/* Also fills in the profile's events, processes, threads and markers. */
int select_samples(struct recording *recording, struct profile *profile, struct selection *selection,
                   struct error *err);

void selection_free(struct selection *selection);
