/* The steps of recording_read, in their order. Those that return bool fail only when memory runs out. */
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

/* What of a recording goes into a profile. Set the first two fields in a zeroed one. */
struct selection {
    struct recording *recording;
    struct profile *profile;
    uint32_t *event_rows;    /* the profile's event for each of the file's; NO_INDEX if it is not wanted */
    uint32_t main_event;     /* the file's wanted event with the most samples */
    uint32_t blocking_event; /* the file's event whose stacks --off-cpu takes, or NO_INDEX */
    VECTOR(struct sample_source) sources; /* beside the profile's samples */
    VECTOR(struct wanted_record) records;
};

/* Turns the recording's events into the profile's: joins a hybrid CPU's, and applies the choice of event. */
int perf_choose_events(struct selection *selection, struct error *err);

/* Sets each wanted sample's CPU time. With --off-cpu it also adds samples of the main event for the time
 * that threads were blocked, and fails if the recording cannot tell that. */
int perf_schedule_samples(const struct selection *selection, struct error *err);

/* Takes those two steps, and gives the profile its processes, threads, markers and samples without stacks. */
int perf_select_samples(struct selection *selection, struct error *err);

/* The second pass over the file, which gives each wanted record its raw stack. The session's raw stacks start
 * empty, and their rows do not depend on the number of jobs. */
int perf_walk_recording(struct selection *selection, struct error *err);

/* Sets `is_python` for programs that run CPython as a library, but not for those that only link it, as perf
 * and gdb do. */
bool perf_find_embedded_pythons(const struct selection *selection);

/* These say why JIT frames have no names or stacks were cut short, and what will make them whole, if
 * anything. The profile's samples hold raw stacks, whose hits have been counted. The first also counts the
 * stacks that may or may not be whole. */
bool perf_advise(const struct selection *selection);
bool perf_advise_on_cuts(struct recording *recording, const struct profile *profile);

/* Adds the spans that the programs noted in marker files, once the profile has its threads. */
bool perf_add_marker_files(const struct conversion *conversion);
