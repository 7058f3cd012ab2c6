/* Walks a copy of a thread's stack, a frame at a time. The caller finds the rule for each address. */
#pragma once

#include "libsym/unwind/rule.h"

enum {
    UNWIND_REGISTER_COUNT = 32,
};

struct unwind_state {
    enum architecture architecture;
    uint64_t address;       /* the current frame's program counter */
    bool is_return_address; /* false in the innermost frame, and in one that a signal interrupted */
    uint64_t registers[UNWIND_REGISTER_COUNT]; /* by DWARF number */
    uint32_t known_registers;                  /* a bit for each */
    struct bytes stack;                        /* little-endian */
    uint64_t stack_address;                    /* of the copy's first byte */
};

enum unwind_result {
    UNWIND_STEPPED,    /* the state is now the caller's */
    UNWIND_ROOT,       /* there is no caller */
    UNWIND_COPY_ENDED, /* the caller lies beyond the copied part of the stack */
    UNWIND_STUCK,      /* the rule does not work on these registers */
};

/* Starts at a sample. `values` holds a 64-bit word for each bit of `mask`, in perf's numbering, and
 * `stack` begins at the stack pointer. False for an architecture that has no unwinder, or without the
 * program counter and the stack pointer. */
bool unwind_start_from_perf(struct unwind_state *state, enum architecture architecture, uint64_t mask,
                            struct cursor values, struct bytes stack);

/* The same, with all the registers, in the order of a core file or of ptrace. The caller sets the stack. */
bool unwind_start_from_core(struct unwind_state *state, enum architecture architecture, struct cursor values);

/* Does not allocate. A hostile stack may cycle, so the caller limits the depth. */
enum unwind_result unwind_step(struct unwind_state *state, const struct unwind_rule *rule);

/* Where a started state keeps it. */
const uint64_t *unwind_stack_pointer(const struct unwind_state *state);
