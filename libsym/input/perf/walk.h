/* The second pass over a recording, which gives each wanted sample record its raw stack. */
#pragma once

#include "libsym/input/perf/select.h"
#include "libsym/resolve/raw_stacks.h"

/* `raw` starts empty. Its rows do not depend on the number of jobs. */
int walk_recording(struct recording *recording, struct selection *selection, struct raw_stacks *raw,
                   struct error *err);
