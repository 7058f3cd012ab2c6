/* Collects one stack's frames as locations, and unwinds. One thread uses an unwinder at a time, and several
 * may share a session that no longer changes. */
#pragma once

#include "libsym/resolve/locator.h"
#include "libsym/unwind/step.h"

/* For a process that is at hand, so that the session need not know all of it beforehand. */
struct unwind_source {
    /* Applies the mapping that holds the address, unless the session has it. False if there is none. */
    bool (*find_code)(void *context, uint64_t address);
    /* Gives the state the memory that its stack pointer is in. */
    void (*find_stack)(void *context, struct unwind_state *state);
    void *context;
};

/* An unwinder's copy of one of the session's derived rules. */
struct derived_step {
    const struct unwind_rule *rule;
    uint32_t index;
    bool gave_caller;
};

struct unwinder {
    struct locator locator;
    struct unwind_source source; /* zeroed for a recording */
    uint32_t most_frames;
    bool out_of_memory; /* stays set */

    /* The stack in hand. */
    uint32_t process;
    uint64_t time;
    location_list frames;
    /* If it is not NULL, unwinding stores each frame's address there, beside `frames`. A return address is
     * less one. It has room for `most_frames`. */
    uint64_t *addresses;
    VECTOR(uint64_t) tops; /* the stack pointer after each step of the last unwinding */

    /* The last return address that was found to be in the entry function of CPython's JIT. */
    uint32_t entry_module;
    uint64_t entry_offset;

    VECTOR(struct derived_step) derived_steps;
    struct index_map derived_answers; /* by location and question */
};

/* New locations go into `raw`. False when memory runs out. */
bool unwinder_start(struct unwinder *unwinder, struct session *session, struct raw_stacks *raw,
                    uint32_t most_frames);

/* Starts a stack with no frames. */
void unwinder_begin(struct unwinder *unwinder, uint32_t process, uint64_t time);

/* Adds a frame outside those so far. False if there is no room for it, or it is NO_INDEX. */
static inline bool unwinder_push(struct unwinder *unwinder, uint32_t location)
{
    if (unwinder->frames.count == unwinder->most_frames)
        return false;
    bool ok = location != NO_INDEX && vector_push(&unwinder->frames, location);
    unwinder->out_of_memory |= !ok;
    return ok;
}

static inline struct location *unwinder_frame(const struct unwinder *unwinder, uint32_t depth)
{
    return &unwinder->locator.raw->locations.items[unwinder->frames.items[depth]];
}

/* Adds the frame of `state` and those of its callers, and says why they do not reach the root, if so. A copy
 * of the stack that ends too soon gives CUT_COPY_TOO_SMALL. */
enum cut_reason unwinder_unwind(struct unwinder *unwinder, struct unwind_state *state);

/* Asks the source, which there must be, for the mapping of an address. False if there is none. */
bool unwinder_may_have_code(struct unwinder *unwinder, uint64_t address);

/* Anonymous code in CPython is a perf trampoline, or from a JIT. */
bool unwinder_is_in_python_code(const struct unwinder *unwinder, const struct location *location);

/* The step out of such code, when it is the outermost frame so far. */
enum unwind_result python_frames_step(struct unwinder *unwinder, struct unwind_state *state);

/* The same for code in a binary that has no rule for it. */
enum unwind_result derived_frames_step(struct unwinder *unwinder, struct unwind_state *state);

/* The step by the frame pointer out of a module's code, unless the caller that it gives called other code. */
enum unwind_result derived_frames_guess(struct unwinder *unwinder, struct unwind_state *state);

/* Whether derived_frames_step read the instructions of the outermost frame, which is a caller, and found no
 * rule. */
bool derived_frames_found_none(struct unwinder *unwinder);

void unwinder_free(struct unwinder *unwinder);
