/* Steps out of the code that CPython generates, with what the session knows of the process. */
#pragma once

#include "libsym/resolve/session.h"
#include "libsym/unwind/step.h"

/* Start with a zeroed one. The first three fields are the caller's to set. */
struct python_frames {
    struct session *session;
    uint32_t process;
    uint64_t time;
    /* The last return address that was found to be in the JIT's entry function. */
    const struct mapping *entry_mapping;
    uint64_t entry_address;
};

/* `callee` is NULL in a frame that was interrupted. */
enum unwind_result python_frames_step(struct python_frames *frames, struct unwind_state *state,
                                      const struct location *callee);
