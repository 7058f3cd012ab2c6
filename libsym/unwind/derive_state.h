/* Runs x86-64 instructions on symbols. Each register and stack word is known as some earlier value plus a
 * number, so the state at the end of a path says where things were at its start. */
#pragma once

#include "formats/base/vector.h"
#include "formats/disassembly/x86.h"

enum {
    WORD_SIZE = 8,
    CALLEE_SAVED = 1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 | 1 << X86_R14 | 1 << X86_R15,
    MOST_SLOTS = 24,
};

/* A term below X86_REGISTER_COUNT is what that register held at the start. */
enum {
    TERM_ZERO = X86_REGISTER_COUNT,
    TERM_NONE,
    FIRST_MADE_TERM,
};

struct value {
    uint32_t term;
    int32_t offset;
};

/* For each term from FIRST_MADE_TERM on: the address that it was read from, or TERM_NONE. */
struct terms {
    VECTOR(struct value) sources;
    bool out_of_memory;
};

/* A word of the stack that the path has written. */
struct slot {
    struct value address;
    struct value value;
};

struct derive_state {
    struct value registers[X86_REGISTER_COUNT];
    uint16_t stacked; /* the registers whose first values were stored by way of the first rsp */
    uint32_t store_count;
    struct slot slots[MOST_SLOTS];
};

static inline bool derive_is_same(struct value left, struct value right)
{
    return left.term == right.term && left.offset == right.offset;
}

static inline unsigned derive_slot_count(const struct derive_state *state)
{
    return state->store_count < MOST_SLOTS ? state->store_count : MOST_SLOTS;
}

void derive_state_start(struct derive_state *state);

/* Applies all but the change of control. A call counts as having returned. */
void derive_state_apply(struct derive_state *state, struct terms *terms,
                        const struct x86_instruction *instruction);

/* NULL if the path has not written that word. */
const struct slot *derive_state_slot(const struct derive_state *state, struct value address);

/* Where the term lay in memory at the start; TERM_NONE if it did not. */
struct value derive_term_source(const struct terms *terms, uint32_t term);
