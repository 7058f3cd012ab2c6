/* Turns a session's raw stacks into a profile's functions, frames and stacks. The functions that return a
 * bool return false when memory runs out. */
#pragma once

#include "libsym/resolve/session.h"

/* The frames of each location, outermost first: rows[starts[i]] up to rows[starts[i + 1]]. There are none
 * for a location without hits. A zeroed one is empty. */
struct location_frames {
    VECTOR(uint32_t) starts;
    VECTOR(uint32_t) rows;
};

/* Adds the frames to the profile, which has no modules yet, and warns of modules that are missing. */
bool frames_of_locations(struct session *session, struct profile *profile, struct location_frames *frames);

void frames_free(struct location_frames *frames);

/* The profile's samples hold raw stacks, whose hits have been counted, before the call, and the profile's own
 * after it. No raw stack can be added afterwards. */
bool frames_replace_raw_stacks(struct session *session, struct profile *profile);
