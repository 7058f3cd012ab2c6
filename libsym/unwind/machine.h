/* The inside of a rule, and all that the unwinder knows about an architecture. Each architecture has a file
 * that fills in a `struct unwind_machine`. */
#pragma once

#include "formats/ehframe/encoding.h"
#include "libsym/unwind/step.h"

enum {
    UNWIND_NO_REGISTER = 0xff,
    UNWIND_MAX_SAVES = 12,
    UNWIND_MAX_TRAMPOLINE_RANGES = 4,
    UNWIND_MAX_SIGNAL_RETURNS = 2,
};

#define REGISTER_BIT(number) (UINT32_C(1) << (number))
#define MACHINE_CODE(text)                                                                                   \
    {                                                                                                        \
        (const uint8_t *)(text), sizeof(text) - 1                                                            \
    }

enum unwind_form {
    /* The CFA is a register plus an offset, and all else is saved near it. Nearly every rule is. */
    UNWIND_FORM_OFFSETS,
    /* Offsets from a frame pointer that nothing vouches for, so it is checked first. */
    UNWIND_FORM_FRAME_POINTER,
    /* Offsets, whose saves were made only if the frame pointer equals the stack pointer. */
    UNWIND_FORM_OPTIONAL_FRAME,
    /* Anything else: the whole row is kept and interpreted. */
    UNWIND_FORM_ROW,
    /* The kernel's signal frame, which the machine knows how to leave. */
    UNWIND_FORM_SIGNAL_FRAME,
    UNWIND_FORM_OUTERMOST,
};

struct unwind_rule {
    uint8_t form;
    uint8_t cfa_register;
    bool keeps_frame_pointer;
    int32_t cfa_offset;
    uint32_t kept_registers;                /* the caller has the same values in these */
    uint32_t saved_registers;               /* and these are on the stack */
    int16_t return_offset;                  /* from the CFA */
    int16_t save_offsets[UNWIND_MAX_SAVES]; /* from the CFA, in order of register number */
    const struct cfi_row *row;              /* for UNWIND_FORM_ROW */
};

/* The rule from `start` up to the next range's start. */
struct unwind_range {
    uint8_t start;
    const struct unwind_rule *rule;
};

struct unwind_trampoline {
    uint8_t size;
    struct unwind_range ranges[UNWIND_MAX_TRAMPOLINE_RANGES]; /* in order; unused ones have no rule */
};

/* How some producer numbers the registers. */
struct register_order {
    const uint8_t *numbers; /* DWARF's for each; UNWIND_NO_REGISTER for those not tracked */
    unsigned count;
    unsigned program_counter;
};

/* Registers go by DWARF number. */
struct unwind_machine {
    uint8_t word_size;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t program_counter; /* UNWIND_NO_REGISTER if expressions cannot name it */
    uint32_t callee_saved;
    uint64_t code_address_mask; /* clears what pointer authentication adds to a return address */
    /* A frame record may lie anywhere in its frame, so it does not give the caller's stack pointer. */
    bool has_floating_frame_record;
    /* Frames that the kernel lays out are known by their content, since no table may describe them. Steps if
     * the frame is one, and says whether it did. */
    bool (*leave_kernel_frame)(struct unwind_state *state);
    /* Some vDSOs describe only a signal frame's frame record, which lacks the interrupted address and stack
     * pointer. */
    bool has_partial_signal_rules;
    /* The ways to spell the code that a signal handler returns to. Unused ones are empty. */
    struct bytes signal_returns[UNWIND_MAX_SIGNAL_RETURNS];

    struct register_order perf_order;
    struct register_order core_order; /* ptrace's too */

    const struct unwind_rule *frame_pointer_rule;
    const struct unwind_rule *stub_rule;        /* NULL where PLT stubs move the stack pointer */
    const struct unwind_rule *python_call_rule; /* at the call in a trampoline whose size is not known; NULL
                                                   where CPython has none */
    const struct unwind_trampoline *python_trampolines;
    unsigned python_trampoline_count;
};

/* NULL when memory runs out. */
struct unwind_rule *unwind_rule_compile(const struct unwind_machine *machine, const struct cfi_row *row,
                                        struct arena *arena);

extern const struct unwind_machine unwind_machine_x86_64;
extern const struct unwind_machine unwind_machine_aarch64;
extern const struct unwind_machine unwind_machine_i386;

/* NULL for an architecture that has no unwinder. */
static inline const struct unwind_machine *unwind_machine_of(enum architecture architecture)
{
    if (architecture == ARCHITECTURE_X86_64)
        return &unwind_machine_x86_64;
    if (architecture == ARCHITECTURE_AARCH64)
        return &unwind_machine_aarch64;
    return architecture == ARCHITECTURE_I386 ? &unwind_machine_i386 : NULL;
}

/* Reads the copy of the stack from `address` on. It has failed if the copy does not hold that. */
static inline struct cursor unwind_stack_at(const struct unwind_state *state, uint64_t address)
{
    struct cursor in = eh_cursor(state->stack);
    cursor_bytes(&in, address - state->stack_address);
    return in;
}
