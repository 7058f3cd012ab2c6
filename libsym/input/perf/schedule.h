/* Works out when threads ran and when they were blocked. */
#pragma once

#include "libsym/input/perf/events.h"

/* Sets each wanted sample's CPU time. With --off-cpu it also adds samples of the main event for the time
 * that threads were blocked, and fails if the recording cannot tell that. */
int schedule_samples(struct recording *recording, const struct event_choice *choice, struct error *err);
