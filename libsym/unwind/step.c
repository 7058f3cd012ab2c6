/* Applies a rule to a frame's registers and the copy of its stack, on any architecture. */
#include "libsym/unwind/step.h"

#include "formats/ehframe/expression.h"
#include "libsym/unwind/machine.h"

#include <endian.h>

_Static_assert((int)UNWIND_REGISTER_COUNT == (int)CFI_REGISTER_COUNT,
               "rows and states share their numbering");

enum {
    /* An unvouched frame pointer further than this past the copy is taken for some other value. */
    MAX_FRAME_POINTER_REACH = 256 * 1024,
    /* What is needed of a signal frame lies within this, on x86. */
    SIGNAL_FRAME_REACH = 240,
};

static inline bool is_known(const struct unwind_state *state, unsigned number)
{
    return state->known_registers >> number & 1;
}

/* Checks its own bounds, since it runs several times a frame. Leaves `value` alone on failure. */
static inline bool read_word(const struct unwind_state *state, uint64_t address, size_t size, uint64_t *value)
{
    uint64_t offset = address - state->stack_address;
    if (state->stack.size < size || offset > state->stack.size - size)
        return false;
    uint64_t word = 0;
    memcpy(&word, state->stack.data + offset, size);
    *value = le64toh(word);
    return true;
}

/* Each branch has a constant size, and so becomes one load. */
static inline bool read_stack(const struct unwind_state *state, uint64_t address, uint64_t *value)
{
    if (__builtin_expect(state->architecture == ARCHITECTURE_I386, 0))
        return read_word(state, address, sizeof(uint32_t), value);
    return read_word(state, address, sizeof(uint64_t), value);
}

/* Compilers leave a register's rule in force after an epilogue pops it. Its slot is then below the
 * sampled stack pointer, where the copy begins, and the register holds the caller's value again. */
static inline bool was_popped(const struct unwind_state *state, uint64_t slot)
{
    return !state->is_return_address && slot < state->stack_address;
}

/* What it means that a step needs `address` and the copy lacks it. After a signal frame on an alternate
 * stack, the frame itself may lie below the copy. */
static enum unwind_result result_of_missing(const struct unwind_state *state,
                                            const struct unwind_machine *machine, uint64_t address)
{
    return address >= state->registers[machine->stack_pointer] ? UNWIND_COPY_ENDED : UNWIND_STUCK;
}

static inline void restore_saves(struct unwind_state *state, const struct unwind_rule *rule, uint64_t cfa)
{
    uint32_t known = state->known_registers & rule->kept_registers;
    const int16_t *offset = rule->save_offsets;
    for (uint32_t left = rule->saved_registers; left != 0; left &= left - 1) {
        int number = __builtin_ctz(left);
        uint64_t slot = cfa + (uint64_t)*offset++;
        if (read_stack(state, slot, &state->registers[number]))
            known |= REGISTER_BIT(number);
        else if (was_popped(state, slot))
            known |= state->known_registers & REGISTER_BIT(number);
    }
    state->known_registers = known;
}

static inline enum unwind_result step_by_offsets(struct unwind_state *state,
                                                 const struct unwind_machine *machine,
                                                 const struct unwind_rule *rule)
{
    uint64_t cfa = state->registers[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    if (!is_known(state, rule->cfa_register) || cfa <= state->registers[machine->stack_pointer])
        return UNWIND_STUCK;
    uint64_t return_slot = cfa + (uint64_t)rule->return_offset;
    uint64_t return_address;
    if (!read_stack(state, return_slot, &return_address))
        return result_of_missing(state, machine, return_slot);
    return_address &= machine->code_address_mask;
    if (return_address == 0)
        return UNWIND_ROOT;
    restore_saves(state, rule, cfa);
    state->registers[machine->stack_pointer] = cfa;
    state->known_registers |= REGISTER_BIT(machine->stack_pointer);
    state->address = return_address;
    state->is_return_address = true;
    return UNWIND_STEPPED;
}

static bool is_plausible_frame_pointer(const struct unwind_state *state, const struct unwind_machine *machine)
{
    uint64_t pointer = state->registers[machine->frame_pointer];
    return is_known(state, machine->frame_pointer) && pointer % machine->word_size == 0 &&
           pointer >= state->registers[machine->stack_pointer] &&
           pointer - state->stack_address < state->stack.size + MAX_FRAME_POINTER_REACH;
}

/* A stack pointer that is not known keeps a lower bound as its value, so that steps still go upwards. */
static enum unwind_result step_by_frame_pointer(struct unwind_state *state,
                                                const struct unwind_machine *machine,
                                                const struct unwind_rule *rule)
{
    if (machine->leave_kernel_frame(state))
        return UNWIND_STEPPED;
    if (!is_plausible_frame_pointer(state, machine))
        return UNWIND_STUCK;
    enum unwind_result result = step_by_offsets(state, machine, rule);
    if (result == UNWIND_STEPPED && machine->has_floating_frame_record)
        state->known_registers &= ~REGISTER_BIT(machine->stack_pointer);
    return result;
}

static enum unwind_result step_by_signal_frame(struct unwind_state *state,
                                               const struct unwind_machine *machine)
{
    if (machine->leave_kernel_frame(state))
        return UNWIND_STEPPED;
    uint64_t end = state->registers[machine->stack_pointer] + SIGNAL_FRAME_REACH;
    return end - state->stack_address > state->stack.size ? UNWIND_COPY_ENDED : UNWIND_STUCK;
}

static enum unwind_result step_by_optional_frame(struct unwind_state *state,
                                                 const struct unwind_machine *machine,
                                                 const struct unwind_rule *rule)
{
    struct unwind_rule chosen = *rule;
    if (!is_known(state, machine->frame_pointer) ||
        state->registers[machine->frame_pointer] != state->registers[machine->stack_pointer]) {
        chosen.kept_registers |= chosen.saved_registers;
        chosen.saved_registers = 0;
    }
    return step_by_offsets(state, machine, &chosen);
}

/* A step by a whole row, which reads the callee's registers while it works out the caller's. */
struct row_step {
    const struct unwind_state *callee;
    const struct cfi_row *row;
    struct cfi_context context;
    uint64_t cfa;
};

static enum cfi_outcome find_cfa(const struct row_step *step, uint64_t *value)
{
    const struct cfi_cfa *cfa = &step->row->cfa;
    if (cfa->kind == CFI_CFA_EXPRESSION)
        return eh_evaluate(cfa->expression, &step->context, NULL, value);
    if (cfa->kind != CFI_CFA_REGISTER || !cfi_read_register(&step->context, cfa->base_register, value))
        return CFI_FAILED;
    *value += (uint64_t)cfa->offset;
    return CFI_EVALUATED;
}

/* Replaces an address with the word that is there. */
static enum cfi_outcome dereference(const struct row_step *step, uint64_t *value)
{
    return read_stack(step->callee, *value, value) ? CFI_EVALUATED : CFI_UNREADABLE;
}

static enum cfi_outcome copy_register(const struct row_step *step, uint64_t number, uint64_t *value)
{
    return cfi_read_register(&step->context, number, value) ? CFI_EVALUATED : CFI_FAILED;
}

/* The caller's value of a register. As with an expression, CFI_UNREADABLE gives the missing address. */
static enum cfi_outcome recover(const struct row_step *step, unsigned number, uint64_t *value)
{
    const struct cfi_rule *rule = &step->row->registers[number];
    switch (rule->kind) {
    case CFI_UNSPECIFIED:
    case CFI_SAME_VALUE:
        return copy_register(step, number, value);
    case CFI_IN_REGISTER:
        return copy_register(step, rule->source_register, value);
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        *value = step->cfa + (uint64_t)rule->offset;
        return rule->kind == CFI_AT_OFFSET ? dereference(step, value) : CFI_EVALUATED;
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION: {
        enum cfi_outcome outcome = eh_evaluate(cfi_rule_expression(rule), &step->context, &step->cfa, value);
        return outcome == CFI_EVALUATED && rule->kind == CFI_AT_EXPRESSION ? dereference(step, value)
                                                                           : outcome;
    }
    default:
        return CFI_FAILED;
    }
}

/* A signal frame also holds the registers that a call would have lost. Returns those that are known. */
static uint32_t recover_registers(const struct row_step *step, const struct unwind_machine *machine,
                                  uint64_t *registers)
{
    uint32_t known = 0;
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        bool is_callee_saved = machine->callee_saved & REGISTER_BIT(number);
        bool is_in_signal_frame =
            step->row->is_signal_frame && step->row->registers[number].kind != CFI_UNSPECIFIED;
        if (!is_callee_saved && !is_in_signal_frame)
            continue;
        uint64_t value = 0;
        enum cfi_outcome outcome = recover(step, number, &value);
        if (outcome == CFI_UNREADABLE && is_callee_saved && was_popped(step->callee, value))
            outcome = copy_register(step, number, &value);
        if (outcome == CFI_EVALUATED) {
            registers[number] = value;
            known |= REGISTER_BIT(number);
        }
    }
    return known;
}

/* A signal may switch stacks. An interrupted function that holds its return address in a register, as
 * vfork does, may have nothing on the stack. Every other frame takes room. */
static bool makes_progress(const struct row_step *step, uint64_t before, uint64_t after)
{
    if (step->row->is_signal_frame || after > before)
        return true;
    return after == before && !step->callee->is_return_address &&
           step->row->registers[step->row->return_register].kind != CFI_AT_OFFSET;
}

static enum unwind_result result_of_failure(const struct unwind_state *state,
                                            const struct unwind_machine *machine, enum cfi_outcome outcome,
                                            uint64_t address)
{
    return outcome == CFI_UNREADABLE ? result_of_missing(state, machine, address) : UNWIND_STUCK;
}

/* Not inlined, so that the common step does not pay for this one's stack frame. */
__attribute__((noinline)) static enum unwind_result
step_by_row(struct unwind_state *state, const struct unwind_machine *machine, const struct cfi_row *row)
{
    struct unwind_state callee = *state;
    if (machine->program_counter != UNWIND_NO_REGISTER) {
        callee.registers[machine->program_counter] = callee.address;
        callee.known_registers |= REGISTER_BIT(machine->program_counter);
    }
    struct row_step step = {
        .callee = &callee,
        .row = row,
        .context = {callee.registers, callee.known_registers, callee.stack, callee.stack_address,
                    machine->word_size == sizeof(uint32_t)},
    };
    enum cfi_outcome outcome = find_cfa(&step, &step.cfa);
    uint64_t stack_pointer = step.cfa;
    if (outcome == CFI_EVALUATED && row->registers[machine->stack_pointer].kind != CFI_UNSPECIFIED)
        outcome = recover(&step, machine->stack_pointer, &stack_pointer);
    if (outcome != CFI_EVALUATED)
        return result_of_failure(state, machine, outcome, stack_pointer);
    if (!makes_progress(&step, callee.registers[machine->stack_pointer], stack_pointer))
        return UNWIND_STUCK;
    uint64_t return_address = 0;
    outcome = recover(&step, row->return_register, &return_address);
    if (outcome != CFI_EVALUATED)
        return result_of_failure(state, machine, outcome, return_address);
    return_address &= machine->code_address_mask;
    if (return_address == 0)
        return UNWIND_ROOT;
    state->known_registers =
        recover_registers(&step, machine, state->registers) | REGISTER_BIT(machine->stack_pointer);
    state->registers[machine->stack_pointer] = stack_pointer;
    state->address = return_address;
    state->is_return_address = !row->is_signal_frame;
    return UNWIND_STEPPED;
}

enum unwind_result unwind_step(struct unwind_state *state, const struct unwind_rule *rule)
{
    const struct unwind_machine *machine = unwind_machine_of(state->architecture);
    if (!machine)
        return UNWIND_STUCK;
    if (__builtin_expect(rule->form == UNWIND_FORM_OFFSETS, 1))
        return step_by_offsets(state, machine, rule);
    switch (rule->form) {
    case UNWIND_FORM_FRAME_POINTER:
        return step_by_frame_pointer(state, machine, rule);
    case UNWIND_FORM_OPTIONAL_FRAME:
        return step_by_optional_frame(state, machine, rule);
    case UNWIND_FORM_ROW:
        return step_by_row(state, machine, rule->row);
    case UNWIND_FORM_SIGNAL_FRAME:
        return step_by_signal_frame(state, machine);
    default:
        return UNWIND_ROOT;
    }
}

static bool take_registers(struct unwind_state *state, const struct register_order *order, uint64_t mask,
                           struct cursor values)
{
    const struct unwind_machine *machine = unwind_machine_of(state->architecture);
    for (uint64_t left = mask; left != 0; left &= left - 1) {
        unsigned place = (unsigned)__builtin_ctzll(left);
        if (place >= order->count)
            break;
        uint64_t value = cursor_u64(&values);
        unsigned number = order->numbers[place];
        if (place == order->program_counter) {
            state->address = value;
        } else if (number != UNWIND_NO_REGISTER) {
            state->registers[number] = machine->word_size == sizeof(uint32_t) ? (uint32_t)value : value;
            state->known_registers |= REGISTER_BIT(number);
        }
    }
    state->stack_address = state->registers[machine->stack_pointer];
    return !cursor_overran(&values) && mask >> order->program_counter & 1 &&
           is_known(state, machine->stack_pointer);
}

bool unwind_start_from_perf(struct unwind_state *state, enum architecture architecture, uint64_t mask,
                            struct cursor values, struct bytes stack)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    *state = (struct unwind_state){.architecture = architecture, .stack = stack};
    return machine && take_registers(state, &machine->perf_order, mask, values);
}

bool unwind_start_from_core(struct unwind_state *state, enum architecture architecture, struct cursor values)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    *state = (struct unwind_state){.architecture = architecture};
    return machine && take_registers(state, &machine->core_order, UINT64_MAX, values);
}

const uint64_t *unwind_stack_pointer(const struct unwind_state *state)
{
    return &state->registers[unwind_machine_of(state->architecture)->stack_pointer];
}
