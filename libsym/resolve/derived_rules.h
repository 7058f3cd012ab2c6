/* A session's rules for code that came without any. Each is derived when a stack first needs it. Hold the
 * session's lock while several threads unwind. */
#pragma once

#include "libsym/resolve/raw_stacks.h"

struct derived_rule {
    const struct unwind_rule *rule; /* NULL if none could be derived */
    bool gave_caller;
};

/* A zeroed one is empty. */
struct derived_rules {
    struct disassembler *disassembler; /* NULL until it is needed, and without Capstone */
    bool has_sought_disassembler;
    VECTOR(struct derived_binary *) binaries;
    struct index_map binary_index;
    VECTOR(struct derived_rule) rules;
    struct index_map rule_index; /* by a location's address and module */
    struct arena arena;          /* which also says if memory ran out */
};

/* The index of the location's rule, in a module with a binary. NO_INDEX when memory runs out. */
uint32_t derived_rules_find(struct derived_rules *derived, struct module_table *modules,
                            const struct location *location, bool is_return_address);

/* Whether the location, which is a return address less one, is known to end a call instruction. */
bool derived_rules_is_call(struct derived_rules *derived, struct module_table *modules,
                           const struct location *location);

/* Counts the samples that owe a caller to these rules. The samples hold
 * raw stacks. False when memory runs out. */
bool derived_rules_count(const struct derived_rules *derived, const struct raw_stacks *raw,
                         const struct profile *profile, struct report *report);

void derived_rules_free(struct derived_rules *derived);
