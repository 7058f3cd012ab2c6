/* Says why stacks were cut short, and what will make this program's whole, or that nothing will. */
#pragma once

#include "libsym/input/perf/recording.h"
#include "libsym/resolve/raw_stacks.h"

/* The profile's samples hold raw stacks, whose hits have been counted. False when memory runs out. */
bool advise_on_cuts(struct recording *recording, const struct raw_stacks *raw, const struct profile *profile);
