/* Says why stacks were cut or JIT frames have no names, and how to record so that they are whole. */
#pragma once

#include "libsym/input/perf/select.h"
#include "libsym/resolve/raw_stacks.h"

/* Also counts the stacks that may or may not be whole. The locations' hits must have been counted. False when
 * memory runs out. */
bool advise(struct recording *recording, const struct selection *selection, const struct raw_stacks *raw,
            const struct profile *profile);
