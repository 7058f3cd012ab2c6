/* Stacks before they have names: each frame is a location, which stands for one piece of code however
 * many processes ran it. Naming then costs one look-up for each distinct location. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/native/modules.h"
#include "libsym/unwind/rule.h"

enum location_kind {
    LOCATION_MODULE, /* `owner` is a module, and `address` counts from its base */
    LOCATION_JIT, /* `owner` is a dump or map; `address` is a pair_key of its code and the offset in that */
    LOCATION_JIT_GUESS, /* the same, where other code may have been at the time */
    LOCATION_ANONYMOUS, /* JIT code without a name; `owner` is the process */
    LOCATION_UNMAPPED,
    LOCATION_BLOCKED, /* the leaf of time off the CPU */
    LOCATION_CUT,     /* the root of a stack that was cut short; `owner` is an enum cut_reason */
    LOCATION_NAMED,   /* its producer knows the name; `address` is a frame of the profile */
};

/* Recordings with unwound call chains store these numbers, so a new one goes at the end. */
enum cut_reason {
    CUT_NONE,
    CUT_COPY_TOO_SMALL,
    CUT_CHAIN_TOO_DEEP,
    CUT_BRANCHES_TOO_FEW,
    CUT_NO_FRAME_POINTER,
    CUT_UNWIND_FAILED,
    CUT_COPY_FAILED,
    CUT_NO_BINARY, /* which has a warning of its own */
    CUT_NOT_READ,  /* likewise: the rest is missing from the recording, or in a form that is not known */
    CUT_REASON_COUNT,
};

enum root_kind {
    ROOT_NOT_ASKED,
    ROOT_NEVER,
    ROOT_IF_CALLER, /* unless the sample itself was taken there */
    ROOT_ALWAYS,
};

struct location {
    uint64_t address; /* a return address is less one, to lie within its call */
    uint32_t owner;
    enum location_kind kind : 8;
    enum root_kind root : 8;
    bool has_binary;
    bool has_unwind_table;
    const struct unwind_rule *rule; /* NULL where nothing is known of the code */
    uint64_t hits;                  /* frames here, over all samples; set by raw_stacks_count */
};

static inline bool location_is_user_code(const struct location *location, const struct module_table *modules)
{
    if (location->kind == LOCATION_MODULE)
        return !module_is_kernel(&modules->modules.items[location->owner]);
    return location->kind != LOCATION_CUT && location->kind != LOCATION_BLOCKED;
}

/* A zeroed one is empty. */
struct raw_stacks {
    VECTOR(struct location) locations;
    stack_list stacks; /* whose frames are locations */
    struct index_map location_index;
    struct index_map stack_index;
    struct arena rules;
    uint64_t guessed_samples; /* with a LOCATION_JIT_GUESS; set by raw_stacks_count */
    uint64_t skipped_callers; /* call chains whose innermost function had no frame of its own */
};

/* These return NO_INDEX when memory runs out. `is_new` may be NULL. */
uint32_t raw_stacks_location(struct raw_stacks *raw, enum location_kind kind, uint32_t owner,
                             uint64_t address, bool *is_new);

static inline uint32_t raw_stacks_intern(struct raw_stacks *raw, uint32_t parent, uint32_t location)
{
    return stacks_intern(&raw->stacks, &raw->stack_index, parent, location);
}

/* Innermost first. */
typedef VECTOR(uint32_t) location_list;

/* The frames of the last stack, outermost first, most of which the next one shares. */
struct trail_step {
    uint32_t location;
    uint32_t stack;
};

typedef VECTOR(struct trail_step) stack_trail;

/* The stack of these frames, of which there is at least one. */
uint32_t raw_stacks_add(struct raw_stacks *raw, const location_list *frames, stack_trail *trail);

/* Adds all of `other`, and takes over its rules. Returns the new row of each of its stacks, for the caller to
 * free, or NULL when memory runs out. */
uint32_t *raw_stacks_absorb(struct raw_stacks *raw, struct raw_stacks *other);

/* Sets each location's hits from the profile's samples, which hold raw stacks. False when memory runs out. */
bool raw_stacks_count(struct raw_stacks *raw, const struct profile *profile);

void raw_stacks_free(struct raw_stacks *raw);

/* No call precedes the address that a signal handler returns to, so it was stepped back too far. */
static inline uint64_t location_named_address(const struct location *location)
{
    return location->address + (location->rule && unwind_rule_is_signal_frame(location->rule));
}
