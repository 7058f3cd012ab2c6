/* Finds the execs of a kernel that records them as mere changes of name, as Linux did before 3.16. */
#pragma once

#include "libsym/input/perf/recording.h"

/* Changes their kind among the recording's changes, which are in time order. False when memory runs out. */
bool perf_find_unflagged_execs(struct recording *recording);
