/* Names raw stacks, and turns them into a profile's functions, frames and stacks. */
#pragma once

#include "libsym/jit/jit_set.h"
#include "libsym/native/modules.h"
#include "libsym/resolve/raw_stacks.h"

/* The frames of each location, outermost first: rows[starts[i]] up to rows[starts[i + 1]]. There are none
 * for a location without hits, or one that is filtered out. A zeroed one is empty. */
struct location_frames {
    VECTOR(uint32_t) starts;
    VECTOR(uint32_t) rows;
};

/* Adds the frames to the profile, which has no modules yet. Counts the named frames in the report, and warns
 * of modules without names. The locations' hits must have been counted. `jit` may be NULL if no location is
 * in JIT or anonymous code. False when memory runs out. */
bool name_locations(const struct raw_stacks *raw, struct module_table *modules, const struct jit_set *jit,
                    const struct options *options, struct profile *profile, struct location_frames *frames);

void location_frames_free(struct location_frames *frames);

/* name_locations, and then the stacks: the profile's samples hold raw stacks before the call, and the
 * profile's own after it. */
int symbolicate(const struct raw_stacks *raw, struct module_table *modules, const struct jit_set *jit,
                const struct options *options, struct profile *profile, struct error *err);
