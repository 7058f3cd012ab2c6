/* Stacks before they have names: each frame is a location, which stands for one piece of code however
 * many processes ran it. Naming then costs one look-up for each distinct location. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/unwind/rule.h"

enum location_kind {
    LOCATION_MODULE, /* `owner` is a module, and `address` counts from its base */
    LOCATION_JIT, /* `owner` is a dump or map; `address` is a pair_key of its code and the offset in that */
    LOCATION_JIT_GUESS, /* the same, where other code may have been at the time */
    LOCATION_ANONYMOUS, /* JIT code without a name; `owner` is the process */
    LOCATION_UNMAPPED,
    LOCATION_BLOCKED, /* the leaf of time off the CPU */
    LOCATION_CUT,     /* the root of a stack that was cut short; `owner` is an enum cut_reason */
};

enum cut_reason {
    CUT_NONE,
    CUT_COPY_TOO_SMALL,
    CUT_CHAIN_TOO_DEEP,
    CUT_BRANCHES_TOO_FEW,
    CUT_NO_FRAME_POINTER,
    CUT_UNWIND_FAILED,
    CUT_COPY_FAILED,
    CUT_NO_BINARY, /* which has a warning of its own */
};

struct location {
    uint64_t address; /* a return address is less one, to lie within its call */
    uint32_t owner;
    enum location_kind kind;
    const struct unwind_rule *rule; /* NULL where nothing is known of the code */
    uint64_t hits;                  /* frames here, over all samples; set by raw_stacks_count */
};

struct raw_stack {
    uint32_t parent; /* an earlier row, or NO_INDEX */
    uint32_t location;
};

/* A zeroed one is empty. */
struct raw_stacks {
    VECTOR(struct location) locations;
    VECTOR(struct raw_stack) stacks;
    struct index_map location_index;
    struct index_map stack_index;
    struct arena rules;
    uint64_t guessed_samples; /* with a LOCATION_JIT_GUESS; set by raw_stacks_count */
    uint64_t skipped_callers; /* call chains whose innermost function had no frame of its own */
};

/* These return NO_INDEX when memory runs out. `is_new` may be NULL. */
uint32_t raw_stacks_location(struct raw_stacks *raw, enum location_kind kind, uint32_t owner,
                             uint64_t address, bool *is_new);
uint32_t raw_stacks_add(struct raw_stacks *raw, uint32_t parent, uint32_t location);

static inline uint32_t raw_stacks_intern(struct raw_stacks *raw, uint32_t parent, uint32_t location)
{
    uint32_t stack = index_map_get(&raw->stack_index, parent, location);
    return stack != NO_INDEX ? stack : raw_stacks_add(raw, parent, location);
}

/* Sets each location's hits from the profile's samples, which hold raw stacks. False when memory runs out. */
bool raw_stacks_count(struct raw_stacks *raw, const struct profile *profile);

void raw_stacks_free(struct raw_stacks *raw);
