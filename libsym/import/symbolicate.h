/* Names raw stacks, and turns them into a profile's functions, frames and stacks. */
#pragma once

#include "libsym/import/raw_stacks.h"
#include "libsym/jit/jit_set.h"
#include "libsym/native/modules.h"

/* The profile's samples hold raw stacks before the call, and the profile's own after it. Counts the named
 * frames in the report, and warns of modules without names. The locations' hits must have been counted. */
int symbolicate(const struct raw_stacks *raw, struct module_table *modules, const struct jit_set *jit,
                const struct options *options, struct profile *profile, struct error *err);
