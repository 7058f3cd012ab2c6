/* Go has no registers that a callee saves, so these rules keep none. Every function with a frame keeps a
 * frame pointer. */
#include "libsym/unwind/go_code.h"

#include <dwarf.h>

#include "libsym/unwind/machine.h"

enum {
    WORD_SIZE = 8,
    X86_64_FRAME_POINTER = 6,
    X86_64_STACK_POINTER = 7,
    AARCH64_SCRATCH = 27,
    AARCH64_LINK = 30,
    AARCH64_INJECTED_SIZE = 16, /* holds the link register of the interrupted code */
    LINKED_FRAME_BITS = 10,
};

static const struct unwind_rule root = {.form = UNWIND_FORM_OUTERMOST};

/* Its CFA is undefined, so it never steps. */
static const struct cfi_row no_row;
static const struct unwind_rule adrift = {
    .form = UNWIND_FORM_ROW, .row = &no_row, .keeps_frame_pointer = true};

/* (rbp + 16) * (rbp - rsp >> LINKED_FRAME_BITS == 0). A frame pointer that is further off is on another
 * stack, which no copy holds, so the step must fail and not ask for a larger copy. */
static const uint8_t nearby_frame[] = {
    DW_OP_breg0 + X86_64_FRAME_POINTER,
    2 * WORD_SIZE,
    DW_OP_breg0 + X86_64_FRAME_POINTER,
    0,
    DW_OP_breg0 + X86_64_STACK_POINTER,
    0,
    DW_OP_minus,
    DW_OP_lit0 + LINKED_FRAME_BITS,
    DW_OP_shr,
    DW_OP_lit0,
    DW_OP_eq,
    DW_OP_mul,
};

static struct cfi_rule saved_at(int64_t offset)
{
    return (struct cfi_rule){.kind = CFI_AT_OFFSET, .offset = offset};
}

static void describe_x86_64(struct cfi_row *row, enum go_code_kind kind)
{
    row->cfa.offset += WORD_SIZE;
    row->return_register = unwind_machine_x86_64.program_counter;
    row->registers[row->return_register] = saved_at(-WORD_SIZE);
    if (kind == GO_CODE_LINKED)
        row->cfa =
            (struct cfi_cfa){CFI_CFA_EXPRESSION, .expression = bytes_of(nearby_frame, sizeof nearby_frame)};
}

/* The return address is at the bottom of the frame, if there is one. */
static void describe_aarch64(struct cfi_row *row, enum go_code_kind kind)
{
    bool has_frame = row->cfa.offset > 0;
    row->return_register = AARCH64_LINK;
    if (kind == GO_CODE_INJECTED) {
        row->cfa.offset += AARCH64_INJECTED_SIZE;
        row->registers[AARCH64_LINK] = saved_at(-AARCH64_INJECTED_SIZE);
        row->return_register = AARCH64_SCRATCH;
    }
    row->registers[row->return_register] =
        has_frame ? saved_at(-row->cfa.offset)
                  : (struct cfi_rule){.kind = CFI_IN_REGISTER, .source_register = AARCH64_LINK};
}

const struct unwind_rule *go_code_rule(enum architecture architecture, enum go_code_kind kind,
                                       int32_t frame_size, struct arena *arena)
{
    bool is_x86_64 = architecture == ARCHITECTURE_X86_64;
    if (!is_x86_64 && architecture != ARCHITECTURE_AARCH64)
        return NULL;
    if (kind == GO_CODE_ROOT)
        return &root;
    if (kind == GO_CODE_ADRIFT || frame_size < 0 || (kind == GO_CODE_LINKED && !is_x86_64))
        return &adrift;
    const struct unwind_machine *machine = unwind_machine_of(architecture);
    struct cfi_row row = {.cfa = {CFI_CFA_REGISTER, machine->stack_pointer, .offset = frame_size},
                          .is_signal_frame = kind == GO_CODE_INJECTED};
    for (uint32_t left = machine->callee_saved; left != 0; left &= left - 1)
        row.registers[__builtin_ctz(left)].kind = CFI_UNDEFINED;
    if (is_x86_64)
        describe_x86_64(&row, kind);
    else
        describe_aarch64(&row, kind);
    struct unwind_rule *rule = unwind_rule_compile(machine, &row, arena);
    if (rule)
        rule->keeps_frame_pointer = frame_size > 0;
    return rule;
}

bool go_code_is_root(const struct unwind_rule *rule)
{
    return rule == &root;
}

bool go_code_switches_stacks(const struct unwind_rule *rule)
{
    return rule == &adrift || (rule && rule->row && rule->row->cfa.expression.data == nearby_frame);
}
