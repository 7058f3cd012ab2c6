/* Steps out of the code that CPython generates, with what the session knows of the process. */
#pragma once

#include "libsym/resolve/unwinder.h"

/* Leaves the unwinder's outermost frame so far. */
enum unwind_result python_frames_step(struct unwinder *unwinder, struct unwind_state *state);
