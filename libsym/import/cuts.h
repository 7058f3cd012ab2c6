/* Says why stacks were cut short, and what will make this program's whole, or that nothing will. */
#pragma once

#include "libsym/import/raw_stacks.h"
#include "libsym/import/recording.h"

/* The profile's samples hold raw stacks, whose hits have been counted. False when memory runs out. */
bool advise_on_cuts(struct recording *recording, const struct raw_stacks *raw, const struct profile *profile);
