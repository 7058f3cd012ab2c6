/* Turns a recording's events into a profile's: joins a hybrid CPU's, and applies the choice of event. */
#pragma once

#include "libsym/input/perf/recording.h"

struct event_choice {
    VECTOR(uint32_t) rows;   /* the profile's event for each of the file's; NO_INDEX if it is not wanted */
    uint32_t main_event;     /* the file's wanted event with the most samples */
    uint32_t blocking_event; /* the file's sched:sched_switch if --off-cpu takes its stacks, or NO_INDEX */
};

/* Fills the profile's events. Free `choice->rows` whether or not this succeeds. */
int choose_events(const struct recording *recording, struct profile *profile, struct event_choice *choice,
                  struct error *err);

/* The nominal time between two samples, in nanoseconds. */
uint64_t event_interval(const struct perf_event *event);
