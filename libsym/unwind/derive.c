/* Turns the state at the end of a path into a row of call frame information. */
#include <dwarf.h>
#include <endian.h>

#include "libsym/unwind/derive_search.h"

enum {
    RETURN_COLUMN = 16,
    DIRECT_CALL_SIZE = 5,
    SHORTEST_CALL = 2,
    LONGEST_CALL = 7, /* without its prefixes, which do not stop the rest from being a call */
    COMPARISON_SIZE = 3,
    SHORTEST_SET = 5,
    LONGEST_SET = 7,
};

struct deriver *derive_new(struct disassembler *disassembler, struct derive_source source)
{
    struct deriver *deriver = calloc(1, sizeof *deriver);
    if (deriver)
        *deriver = (struct deriver){.disassembler = disassembler, .source = source};
    return deriver;
}

void derive_free(struct deriver *deriver)
{
    if (!deriver)
        return;
    for (unsigned i = 0; i < SEARCH_LEVELS; i++) {
        vector_free(&deriver->levels[i].paths);
        vector_free(&deriver->levels[i].at_calls);
        vector_free(&deriver->levels[i].terms.sources);
    }
    vector_free(&deriver->instructions);
    index_map_free(&deriver->instruction_index);
    index_map_free(&deriver->callees);
    free(deriver);
}

static struct x86_instruction decode_at(struct deriver *deriver, uint64_t address)
{
    return x86_decode(deriver->disassembler, deriver->source.code_at(deriver->source.context, address),
                      address);
}

static bool ends_at(struct deriver *deriver, uint64_t address, unsigned size, enum x86_action action)
{
    struct x86_instruction instruction = decode_at(deriver, address - size);
    return instruction.action == action && instruction.size == size;
}

/* The size of a call that ends at `address`, or 0. A direct call's last bytes can look like another call. */
static unsigned call_before(struct deriver *deriver, uint64_t address)
{
    if (ends_at(deriver, address, DIRECT_CALL_SIZE, X86_CALL)) {
        struct x86_instruction call = decode_at(deriver, address - DIRECT_CALL_SIZE);
        if (call.target != X86_TARGET_DIRECT ||
            deriver->source.code_at(deriver->source.context, (uint64_t)call.number).size)
            return DIRECT_CALL_SIZE;
    }
    for (unsigned size = LONGEST_CALL; size >= SHORTEST_CALL; size--) {
        if (ends_at(deriver, address, size, X86_CALL) &&
            decode_at(deriver, address - size).target != X86_TARGET_DIRECT)
            return size;
    }
    return 0;
}

bool derive_follows_call(struct deriver *deriver, uint64_t address)
{
    return call_before(deriver, address) != 0;
}

static uint8_t *put_addition(uint8_t *out, int32_t amount)
{
    uint32_t stored = htole32((uint32_t)amount);
    *out++ = DW_OP_const4s;
    out = mempcpy(out, &stored, sizeof stored);
    *out++ = DW_OP_plus;
    return out;
}

/* An expression for a register plus a number, or with `addend`, for the word there plus that. */
static struct bytes make_expression(struct arena *arena, struct value address, const int32_t *addend)
{
    uint8_t code[16] = {(uint8_t)(DW_OP_breg0 + address.term), 0};
    uint8_t *end = put_addition(code + 2, address.offset);
    if (addend) {
        *end++ = DW_OP_deref;
        end = put_addition(end, *addend);
    }
    const char *copy = arena_copy(arena, bytes_of(code, (size_t)(end - code)));
    return bytes_of(copy, copy ? (size_t)(end - code) : 0);
}

/* Whether a copy of the stack has the word, and the path has not written it under another name. A prologue
 * pushes by way of rsp what the epilogue may read by way of rbp. */
static bool is_in_place(const struct derive_state *state, struct value address, unsigned suspects)
{
    return address.term == X86_RSP ? address.offset >= 0 : !(state->stacked & suspects);
}

/* The CFA is a register plus a number, or was saved in the frame before the stack was realigned. */
static bool find_cfa(const struct derive_state *state, const struct terms *terms, struct arena *arena,
                     struct cfi_cfa *cfa)
{
    struct value stack = state->registers[X86_RSP];
    int32_t offset;
    if (__builtin_add_overflow(stack.offset, WORD_SIZE, &offset))
        return false;
    if (stack.term < X86_REGISTER_COUNT) {
        *cfa = (struct cfi_cfa){.kind = CFI_CFA_REGISTER, .base_register = stack.term, .offset = offset};
        return true;
    }
    struct value source = derive_term_source(terms, stack.term);
    if ((source.term != X86_RSP && source.term != X86_RBP) || !is_in_place(state, source, UINT16_MAX))
        return false;
    *cfa =
        (struct cfi_cfa){.kind = CFI_CFA_EXPRESSION, .expression = make_expression(arena, source, &offset)};
    return true;
}

static struct cfi_rule rule_at_return(const struct derive_state *state, const struct terms *terms,
                                      unsigned number, struct arena *arena)
{
    struct value value = state->registers[number];
    if (value.offset == 0 && value.term == number)
        return (struct cfi_rule){.kind = CFI_SAME_VALUE};
    if (value.offset == 0 && value.term < X86_REGISTER_COUNT)
        return (struct cfi_rule){.kind = CFI_IN_REGISTER, .source_register = value.term};
    struct value source = derive_term_source(terms, value.term);
    struct value stack = state->registers[X86_RSP];
    if (value.offset || !is_in_place(state, source, 1U << number))
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    if (source.term == stack.term)
        return (struct cfi_rule){.kind = CFI_AT_OFFSET,
                                 .offset = (int64_t)source.offset - stack.offset - WORD_SIZE};
    if (source.term != X86_RSP && source.term != X86_RBP)
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    struct bytes expression = make_expression(arena, source, NULL);
    return (struct cfi_rule){.kind = CFI_AT_EXPRESSION,
                             .expression = expression.data,
                             .expression_size = (uint32_t)expression.size};
}

/* What the code will restore on its way out is what the caller had. This needs no symbol. */
static enum search_result derive_from_return(struct deriver *deriver, uint64_t address, struct arena *arena,
                                             struct cfi_row *row)
{
    struct derive_state state;
    const struct terms *terms = &deriver->levels[0].terms;
    enum search_result result = derive_search(deriver, address, GOAL_RETURN, &state);
    if (result < SEARCH_FOUND_PAST_CALLS || !find_cfa(&state, terms, arena, &row->cfa))
        return SEARCH_FAILED;
    for (unsigned left = CALLEE_SAVED; left; left &= left - 1)
        row->registers[__builtin_ctz(left)] =
            rule_at_return(&state, terms, (unsigned)__builtin_ctz(left), arena);
    return result;
}

/* A save is preferred, since a caller's value may stay in its register only by chance of the path. */
static struct cfi_rule rule_since_entry(const struct derive_state *state, unsigned number)
{
    struct value first = {number, 0};
    for (unsigned i = 0; i < derive_slot_count(state); i++) {
        const struct slot *slot = &state->slots[i];
        struct value stack = state->registers[X86_RSP];
        bool is_popped = stack.term == X86_RSP && slot->address.offset < stack.offset;
        if (derive_is_same(slot->value, first) && slot->address.term == X86_RSP && !is_popped)
            return (struct cfi_rule){.kind = CFI_AT_OFFSET,
                                     .offset = (int64_t)slot->address.offset - WORD_SIZE};
    }
    return (struct cfi_rule){.kind = derive_is_same(state->registers[number], first) ? CFI_SAME_VALUE
                                                                                     : CFI_UNDEFINED};
}

/* A frame pointer comes before rsp, which another path may have moved by alloca. */
static bool find_cfa_since_entry(const struct derive_state *state, struct cfi_cfa *cfa)
{
    static const uint8_t holders[] = {X86_RBP, X86_RSP, X86_RBX, X86_R12, X86_R13, X86_R14, X86_R15};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        struct value value = state->registers[holders[i]];
        if (value.term != X86_RSP || value.offset > 0)
            continue;
        const struct slot *slot = derive_state_slot(state, value);
        if (holders[i] == X86_RBP && !(slot && derive_is_same(slot->value, (struct value){X86_RBP, 0})))
            continue;
        *cfa = (struct cfi_cfa){.kind = CFI_CFA_REGISTER,
                                .base_register = holders[i],
                                .offset = WORD_SIZE - (int64_t)value.offset};
        return true;
    }
    return false;
}

/* A symbol may also mark a place inside a function. A return from there finds more on the stack. */
static bool may_be_entry(struct deriver *deriver, uint64_t address)
{
    struct derive_state state;
    return derive_search(deriver, address, GOAL_RETURN, &state) < SEARCH_FOUND_PAST_CALLS ||
           derive_is_same(state.registers[X86_RSP], (struct value){X86_RSP, 0});
}

/* For code that never returns, or only by way of a computed jump. */
static enum search_result derive_from_entry(struct deriver *deriver, uint64_t address, struct cfi_row *row)
{
    struct function_bounds bounds;
    struct derive_state state;
    if (!deriver->source.find_function(deriver->source.context, address, &bounds) || !bounds.is_called ||
        !may_be_entry(deriver, bounds.start))
        return SEARCH_FAILED;
    enum search_result result = derive_search(deriver, bounds.start, address, &state);
    if (result < SEARCH_FOUND_PAST_CALLS || !find_cfa_since_entry(&state, &row->cfa))
        return SEARCH_FAILED;
    for (unsigned left = CALLEE_SAVED; left; left &= left - 1)
        row->registers[__builtin_ctz(left)] = rule_since_entry(&state, (unsigned)__builtin_ctz(left));
    return result;
}

/* Two instructions are understood only with the one before them: the branch that closes a probing loop, and a
 * system call, which may be one that never returns. */
static unsigned size_of_lead_in(struct deriver *deriver, uint64_t address)
{
    enum x86_action action = decode_at(deriver, address).action;
    if (action == X86_BRANCH && ends_at(deriver, address, COMPARISON_SIZE, X86_COMPARE_STACK))
        return COMPARISON_SIZE;
    if (action != X86_SYSTEM_CALL)
        return 0;
    for (unsigned size = SHORTEST_SET; size <= LONGEST_SET; size++) {
        if (ends_at(deriver, address, size, X86_SET) && decode_at(deriver, address - size).operand == X86_RAX)
            return size;
    }
    return 0;
}

static bool contradicts(const struct cfi_cfa *left, const struct cfi_cfa *right)
{
    return left->kind == CFI_CFA_REGISTER && left->base_register == right->base_register &&
           left->offset != right->offset;
}

/* A path without calls is proof. Otherwise the two ways must not disagree. */
static bool derive_row(struct deriver *deriver, uint64_t address, struct arena *arena, struct cfi_row *row)
{
    struct cfi_row since_entry = *row;
    enum search_result ahead = derive_from_return(deriver, address, arena, row);
    if (ahead == SEARCH_FOUND)
        return true;
    enum search_result behind = derive_from_entry(deriver, address, &since_entry);
    if (behind == SEARCH_FAILED)
        return ahead != SEARCH_FAILED;
    if (ahead != SEARCH_FAILED && behind != SEARCH_FOUND)
        return !contradicts(&row->cfa, &since_entry.cfa);
    *row = since_entry;
    return true;
}

bool derive_find_row(struct deriver *deriver, uint64_t address, bool is_return_address, struct arena *arena,
                     struct cfi_row *row)
{
    *row = (struct cfi_row){.return_register = RETURN_COLUMN};
    row->registers[RETURN_COLUMN] = (struct cfi_rule){.kind = CFI_AT_OFFSET, .offset = -WORD_SIZE};
    /* A frame that waits for a call is as it was at that call. */
    unsigned back = is_return_address ? call_before(deriver, address) : size_of_lead_in(deriver, address);
    bool is_found = (back || !is_return_address) && derive_row(deriver, address - back, arena, row);
    arena->out_of_memory |= deriver->out_of_memory;
    return is_found && !arena->out_of_memory;
}
