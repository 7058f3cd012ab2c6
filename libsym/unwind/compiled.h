/* The inside of a rule, shared by the code that compiles rules and the code that applies them. */
#pragma once

#include "libsym/unwind/rule.h"

enum {
    UNWIND_MAX_SAVES = 12,
};

#define REGISTER_BIT(number) (UINT32_C(1) << (number))

enum unwind_form {
    /* The CFA is a register plus an offset, and all else is saved near it. Nearly every rule is. */
    UNWIND_FORM_OFFSETS,
    /* Offsets from a frame pointer that nothing vouches for, so it is checked first. */
    UNWIND_FORM_FRAME_POINTER,
    /* Offsets, whose saves were made only if the frame pointer equals the stack pointer. */
    UNWIND_FORM_OPTIONAL_FRAME,
    /* Anything else: the whole row is kept and interpreted. */
    UNWIND_FORM_ROW,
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
