/* Compiles rows of call frame information into rules, and hands out the built-in ones. */
#include "libsym/unwind/machine.h"

enum {
    OP_BREG0 = 0x70,
};

static const struct unwind_rule outermost = {.form = UNWIND_FORM_OUTERMOST};
static const struct unwind_rule signal_frame = {.form = UNWIND_FORM_SIGNAL_FRAME};

/* For an architecture without an unwinder: its CFA is undefined, so it never steps. */
static const struct cfi_row empty_row;
static const struct unwind_rule unusable = {.form = UNWIND_FORM_ROW, .row = &empty_row};

static bool is_unchanged(const struct cfi_rule *rule)
{
    return rule->kind == CFI_UNSPECIFIED || rule->kind == CFI_SAME_VALUE;
}

static bool is_saved_nearby(const struct cfi_rule *rule)
{
    return rule->kind == CFI_AT_OFFSET && rule->offset >= INT16_MIN && rule->offset <= INT16_MAX;
}

static bool is_usable(const struct unwind_machine *machine, const struct cfi_row *row)
{
    if (row->cfa.kind == CFI_CFA_REGISTER && row->cfa.base_register >= CFI_REGISTER_COUNT)
        return false;
    if (row->is_signal_frame && machine->has_partial_signal_rules)
        return false;
    return row->return_register != machine->program_counter ||
           !is_unchanged(&row->registers[row->return_register]);
}

/* Whether the frame pointer points at the caller's, with the return address in the next word. */
static bool has_frame_record(const struct unwind_machine *machine, const struct cfi_row *row)
{
    const struct cfi_rule *saved = &row->registers[machine->frame_pointer];
    const struct cfi_rule *returns = &row->registers[row->return_register];
    if (saved->kind == CFI_AT_EXPRESSION) {
        /* A function that realigns its stack builds the record from a copy of its return address. */
        const uint8_t at_frame_pointer[] = {OP_BREG0 + machine->frame_pointer, 0};
        return bytes_equal(cfi_rule_expression(saved), bytes_of(at_frame_pointer, sizeof at_frame_pointer));
    }
    if (!is_saved_nearby(saved) || !is_saved_nearby(returns) ||
        returns->offset != saved->offset + machine->word_size)
        return false;
    /* There GCC leaves the CFA on the stack pointer, so the saved pair is the only sign. */
    if (machine->has_floating_frame_record)
        return true;
    return row->cfa.kind == CFI_CFA_REGISTER && row->cfa.base_register == machine->frame_pointer &&
           row->cfa.offset == -saved->offset;
}

static bool compile_saves(const struct unwind_machine *machine, const struct cfi_row *row,
                          struct unwind_rule *rule)
{
    unsigned count = 0;
    for (uint32_t left = machine->callee_saved; left != 0; left &= left - 1) {
        int number = __builtin_ctz(left);
        const struct cfi_rule *source = &row->registers[number];
        if (is_unchanged(source)) {
            rule->kept_registers |= REGISTER_BIT(number);
        } else if (is_saved_nearby(source) && count < UNWIND_MAX_SAVES) {
            rule->saved_registers |= REGISTER_BIT(number);
            rule->save_offsets[count++] = (int16_t)source->offset;
        } else if (source->kind != CFI_UNDEFINED) {
            return false;
        }
    }
    return true;
}

/* False if the row says more than UNWIND_FORM_OFFSETS can. */
static bool compile_offsets(const struct unwind_machine *machine, const struct cfi_row *row,
                            struct unwind_rule *rule)
{
    const struct cfi_rule *returns = &row->registers[row->return_register];
    if (row->is_signal_frame || !is_saved_nearby(returns) ||
        row->registers[machine->stack_pointer].kind != CFI_UNSPECIFIED)
        return false;
    if (row->cfa.kind != CFI_CFA_REGISTER || row->cfa.base_register == machine->program_counter ||
        row->cfa.offset < INT32_MIN || row->cfa.offset > INT32_MAX)
        return false;
    rule->form = UNWIND_FORM_OFFSETS;
    rule->cfa_register = (uint8_t)row->cfa.base_register;
    rule->cfa_offset = (int32_t)row->cfa.offset;
    rule->return_offset = (int16_t)returns->offset;
    return compile_saves(machine, row, rule);
}

struct unwind_rule *unwind_rule_compile(const struct unwind_machine *machine, const struct cfi_row *row,
                                        struct arena *arena)
{
    struct unwind_rule *rule = arena_allocate(arena, sizeof *rule);
    if (!rule)
        return NULL;
    rule->keeps_frame_pointer = has_frame_record(machine, row);
    if (compile_offsets(machine, row, rule))
        return rule;
    struct cfi_row *copy = arena_allocate(arena, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *row;
    rule->form = UNWIND_FORM_ROW;
    rule->row = copy;
    return rule;
}

const struct unwind_rule *unwind_rule_from_table(enum architecture architecture, const struct eh_frame *table,
                                                 uint64_t address, struct arena *arena)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    struct cfi_row row;
    if (!machine || !table || !eh_frame_find_row(table, address, &row))
        return NULL;
    if (row.registers[row.return_register].kind == CFI_UNDEFINED)
        return &outermost;
    if (!is_usable(machine, &row))
        return NULL;
    return unwind_rule_compile(machine, &row, arena);
}

const struct unwind_rule *unwind_rule_frame_pointer(enum architecture architecture)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    return machine ? machine->frame_pointer_rule : &unusable;
}

const struct unwind_rule *unwind_rule_stub(enum architecture architecture)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    return machine ? machine->stub_rule : NULL;
}

const struct unwind_rule *unwind_rule_signal_return(enum architecture architecture, struct bytes code,
                                                    size_t offset)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    for (size_t i = 0; machine && i < UNWIND_MAX_SIGNAL_RETURNS; i++) {
        struct bytes wanted = machine->signal_returns[i];
        /* It may start just after the offset, which is then a return address less one. */
        for (size_t back = 0; back <= wanted.size && wanted.size && back <= offset + 1; back++) {
            if (bytes_equal(bytes_slice(code, offset + 1 - back, wanted.size), wanted))
                return &signal_frame;
        }
    }
    return NULL;
}

static const struct unwind_rule *rule_in_trampoline(const struct unwind_trampoline *trampoline,
                                                    uint64_t offset)
{
    const struct unwind_rule *rule = NULL;
    for (unsigned i = 0; i < UNWIND_MAX_TRAMPOLINE_RANGES; i++) {
        const struct unwind_range *range = &trampoline->ranges[i];
        if (range->rule && range->start <= offset)
            rule = range->rule;
    }
    return rule;
}

const struct unwind_rule *unwind_rule_python_trampoline(enum architecture architecture, uint64_t size,
                                                        uint64_t offset)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    if (!machine || offset >= size)
        return NULL;
    for (unsigned i = 0; i < machine->python_trampoline_count; i++) {
        if (machine->python_trampolines[i].size == size)
            return rule_in_trampoline(&machine->python_trampolines[i], offset);
    }
    return NULL;
}

uint64_t unwind_code_address(enum architecture architecture, uint64_t address)
{
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    return machine ? address & machine->code_address_mask : address;
}

bool unwind_rule_is_signal_frame(const struct unwind_rule *rule)
{
    return rule->form == UNWIND_FORM_SIGNAL_FRAME ||
           (rule->form == UNWIND_FORM_ROW && rule->row->is_signal_frame);
}

bool unwind_rule_is_outermost(const struct unwind_rule *rule)
{
    return rule->form == UNWIND_FORM_OUTERMOST;
}

bool unwind_rule_keeps_frame_pointer(const struct unwind_rule *rule)
{
    return rule->keeps_frame_pointer;
}
