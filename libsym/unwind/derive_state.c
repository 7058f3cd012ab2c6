/* The effect of each action on a symbolic state. */
#include "libsym/unwind/derive_state.h"

enum {
    /* A prologue's saves come first, so only the slots after these are reused. */
    LASTING_SLOTS = 16,
    CHANGED_BY_CALL = 0xffff & ~CALLEE_SAVED & ~(1 << X86_RSP),
    CHANGED_BY_SYSTEM_CALL = 1 << X86_RAX | 1 << X86_RCX | 1 << X86_R11,
};

static const struct value nothing = {TERM_NONE, 0};

void derive_state_start(struct derive_state *state)
{
    *state = (struct derive_state){0};
    for (uint32_t number = 0; number < X86_REGISTER_COUNT; number++)
        state->registers[number].term = number;
}

struct value derive_term_source(const struct terms *terms, uint32_t term)
{
    return term < FIRST_MADE_TERM ? nothing : terms->sources.items[term - FIRST_MADE_TERM];
}

static struct value make_term(struct terms *terms, struct value source)
{
    if (vector_push(&terms->sources, source))
        return (struct value){FIRST_MADE_TERM + terms->sources.count - 1, 0};
    terms->out_of_memory = true;
    return nothing;
}

static struct value plus(struct value value, int64_t amount)
{
    bool fits = value.term != TERM_NONE && !__builtin_add_overflow(value.offset, amount, &value.offset);
    return fits ? value : nothing;
}

const struct slot *derive_state_slot(const struct derive_state *state, struct value address)
{
    for (unsigned i = 0; i < derive_slot_count(state); i++) {
        if (derive_is_same(state->slots[i].address, address))
            return &state->slots[i];
    }
    return NULL;
}

static struct value load(const struct derive_state *state, struct terms *terms, struct value address)
{
    const struct slot *slot = derive_state_slot(state, address);
    if (slot)
        return slot->value;
    return address.term == TERM_NONE ? nothing : make_term(terms, address);
}

static bool is_on_stack(const struct derive_state *state, struct value address)
{
    return address.term != TERM_NONE &&
           (address.term == X86_RSP || address.term == state->registers[X86_RSP].term ||
            (address.term == X86_RBP && address.offset < 0));
}

static void spoil(struct derive_state *state, struct value address, unsigned width)
{
    for (unsigned i = 0; i < derive_slot_count(state); i++) {
        struct slot *slot = &state->slots[i];
        int64_t distance = (int64_t)slot->address.offset - address.offset;
        if (slot->address.term == address.term && distance > -WORD_SIZE && distance < width)
            slot->value = nothing;
    }
}

static void store(struct derive_state *state, struct value address, struct value value)
{
    spoil(state, address, WORD_SIZE);
    if (address.term == X86_RSP && value.term < X86_REGISTER_COUNT)
        state->stacked |= 1 << value.term;
    const struct slot *known = derive_state_slot(state, address);
    if (!known && !is_on_stack(state, address))
        return;
    size_t index = known ? (size_t)(known - state->slots) : state->store_count++;
    if (index >= MOST_SLOTS)
        index = LASTING_SLOTS + index % (MOST_SLOTS - LASTING_SLOTS);
    state->slots[index] = (struct slot){address, value};
}

static struct value value_of(const struct derive_state *state, unsigned number)
{
    return number == X86_NO_REGISTER ? nothing : state->registers[number];
}

static void pop(struct derive_state *state, struct terms *terms, unsigned number)
{
    struct value top = state->registers[X86_RSP];
    state->registers[X86_RSP] = plus(top, WORD_SIZE);
    if (number != X86_NO_REGISTER)
        state->registers[number] = load(state, terms, top);
}

/* Returns the registers that it leaves unknown. */
static unsigned apply_action(struct derive_state *state, struct terms *terms,
                             const struct x86_instruction *instruction)
{
    struct value *registers = state->registers;
    struct value operand = value_of(state, instruction->operand);
    struct value sum = plus(value_of(state, instruction->base), instruction->number);
    switch (instruction->action) {
    case X86_SET:
        registers[instruction->operand] = plus((struct value){TERM_ZERO, 0}, instruction->number);
        break;
    case X86_ADD:
        registers[instruction->operand] = sum;
        break;
    case X86_LOAD:
        registers[instruction->operand] = load(state, terms, sum);
        break;
    case X86_STORE:
        if (instruction->operand == X86_NO_REGISTER)
            spoil(state, sum, instruction->width);
        else
            store(state, sum, operand);
        break;
    case X86_PUSH:
        registers[X86_RSP] = plus(registers[X86_RSP], -WORD_SIZE);
        store(state, registers[X86_RSP], operand);
        break;
    case X86_POP:
        pop(state, terms, instruction->operand);
        break;
    case X86_LEAVE:
        registers[X86_RSP] = registers[X86_RBP];
        pop(state, terms, X86_RBP);
        break;
    case X86_COMPARE_STACK:
        /* A loop that probes the stack page by page ends when rsp reaches that register. */
        registers[X86_RSP] = operand;
        break;
    case X86_CALL:
        return CHANGED_BY_CALL;
    case X86_SYSTEM_CALL:
        return CHANGED_BY_SYSTEM_CALL;
    default:
        break;
    }
    return instruction->changed;
}

void derive_state_apply(struct derive_state *state, struct terms *terms,
                        const struct x86_instruction *instruction)
{
    unsigned changed =
        instruction->action == X86_OTHER ? instruction->changed : apply_action(state, terms, instruction);
    for (; changed; changed &= changed - 1)
        state->registers[__builtin_ctz(changed)] = nothing;
    /* A realigned frame has words of its own, so it needs a term. */
    if (state->registers[X86_RSP].term == TERM_NONE)
        state->registers[X86_RSP] = make_term(terms, nothing);
}
