/* The interpreter of call frame instructions (DWARF 5, section 6.4.2). */
#include "formats/ehframe/entry.h"

#include "formats/ehframe/encoding.h"

enum {
    MAX_REMEMBERED_ROWS = 16,
    OPERAND_MASK = 0x3f, /* DW_CFA_advance_loc, DW_CFA_offset and DW_CFA_restore hold an operand there */
    NEGATE_RA_STATE_WITH_PC = 0x2c, /* of aarch64; dwarf.h is older than this instruction */
};

/* The rules of a row, less those of the high registers that have had none: copying is a large cost. */
struct snapshot {
    struct cfi_cfa cfa;
    size_t register_count;
    struct cfi_rule registers[CFI_REGISTER_COUNT];
};

struct interpreter {
    const struct eh_fde *fde;
    uint64_t location;
    uint64_t target;
    struct cfi_row *row;
    size_t register_count;          /* registers from this number up have had no rule */
    const struct snapshot *initial; /* as the CIE left it; NULL while the CIE runs */
    struct snapshot *remembered;
    unsigned remembered_count;
};

static void set_rule(struct interpreter *self, uint64_t number, struct cfi_rule rule)
{
    if (number >= CFI_REGISTER_COUNT)
        return;
    self->row->registers[number] = rule;
    if (number >= self->register_count)
        self->register_count = number + 1;
}

static void take_snapshot(const struct interpreter *self, struct snapshot *snapshot)
{
    snapshot->cfa = self->row->cfa;
    snapshot->register_count = self->register_count;
    for (size_t number = 0; number < self->register_count; number++)
        snapshot->registers[number] = self->row->registers[number];
}

static void apply_snapshot(struct interpreter *self, const struct snapshot *snapshot)
{
    self->row->cfa = snapshot->cfa;
    for (size_t number = 0; number < snapshot->register_count; number++)
        self->row->registers[number] = snapshot->registers[number];
    for (size_t number = snapshot->register_count; number < self->register_count; number++)
        self->row->registers[number].kind = CFI_UNSPECIFIED;
}

static int64_t scale_offset(const struct interpreter *self, uint64_t factor)
{
    return (int64_t)(factor * self->fde->cie.data_alignment);
}

static struct cfi_rule offset_rule(const struct interpreter *self, enum cfi_rule_kind kind, uint64_t factor)
{
    return (struct cfi_rule){.kind = kind, .offset = scale_offset(self, factor)};
}

static struct cfi_rule initial_rule(const struct interpreter *self, uint64_t number)
{
    if (self->initial && number < self->initial->register_count)
        return self->initial->registers[number];
    return (struct cfi_rule){.kind = CFI_UNSPECIFIED};
}

static struct bytes read_expression(struct cursor *in)
{
    uint64_t size = eh_read_unsigned(in);
    return cursor_bytes(in, size <= UINT32_MAX ? size : UINT64_MAX);
}

static struct cfi_rule read_expression_rule(struct cursor *in, enum cfi_rule_kind kind)
{
    struct bytes code = read_expression(in);
    return (struct cfi_rule){.kind = kind, .expression = code.data, .expression_size = (uint32_t)code.size};
}

/* The rule that an instruction gives to the register that is its first operand. */
static struct cfi_rule read_rule(const struct interpreter *self, struct cursor *in, uint8_t opcode,
                                 uint64_t number)
{
    switch (opcode) {
    case DW_CFA_offset_extended:
        return offset_rule(self, CFI_AT_OFFSET, eh_read_unsigned(in));
    case DW_CFA_offset_extended_sf:
        return offset_rule(self, CFI_AT_OFFSET, eh_read_signed(in));
    case DW_CFA_GNU_negative_offset_extended:
        return offset_rule(self, CFI_AT_OFFSET, -eh_read_unsigned(in));
    case DW_CFA_val_offset:
        return offset_rule(self, CFI_IS_OFFSET, eh_read_unsigned(in));
    case DW_CFA_val_offset_sf:
        return offset_rule(self, CFI_IS_OFFSET, eh_read_signed(in));
    case DW_CFA_restore_extended:
        return initial_rule(self, number);
    case DW_CFA_undefined:
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    case DW_CFA_same_value:
        return (struct cfi_rule){.kind = CFI_SAME_VALUE};
    case DW_CFA_register:
        return (struct cfi_rule){.kind = CFI_IN_REGISTER, .source_register = eh_read_unsigned(in)};
    case DW_CFA_expression:
        return read_expression_rule(in, CFI_AT_EXPRESSION);
    case DW_CFA_val_expression:
        return read_expression_rule(in, CFI_IS_EXPRESSION);
    default:
        cursor_fail(in);
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    }
}

/* DWARF forbids changing only the register or the offset of a CFA that is an expression, but hand-written
 * assembly does. As at run time, a new register brings back the last offset, and a new offset waits. */
static void define_cfa(struct interpreter *self, struct cursor *in, uint8_t opcode)
{
    struct cfi_cfa *cfa = &self->row->cfa;
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register) {
        cfa->kind = CFI_CFA_REGISTER;
        cfa->base_register = eh_read_unsigned(in);
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        cfa->offset = (int64_t)eh_read_unsigned(in);
    if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
        cfa->offset = scale_offset(self, eh_read_signed(in));
    if (opcode == DW_CFA_def_cfa_expression) {
        cfa->kind = CFI_CFA_EXPRESSION;
        cfa->expression = read_expression(in);
    }
}

static void advance(struct interpreter *self, uint64_t factor)
{
    uint64_t distance;
    if (__builtin_mul_overflow(factor, self->fde->cie.code_alignment, &distance) ||
        __builtin_add_overflow(self->location, distance, &self->location))
        self->location = UINT64_MAX;
}

static void set_location(struct interpreter *self, struct cursor *in)
{
    struct cursor copy = *in; /* lending out `in` itself would keep it out of registers in the main loop */
    uint64_t location =
        eh_read_pointer(&copy, self->fde->cie.pointer_encoding, self->fde->program_address, 0);
    *in = copy;
    if (!self->initial || location < self->location)
        cursor_fail(in);
    self->location = location;
}

static void remember_row(struct interpreter *self, struct cursor *in)
{
    if (self->remembered_count == MAX_REMEMBERED_ROWS)
        cursor_fail(in);
    else
        take_snapshot(self, &self->remembered[self->remembered_count++]);
}

static void restore_row(struct interpreter *self, struct cursor *in)
{
    if (self->remembered_count == 0)
        cursor_fail(in);
    else
        apply_snapshot(self, &self->remembered[--self->remembered_count]);
}

static void run_extended(struct interpreter *self, struct cursor *in, uint8_t opcode)
{
    switch (opcode) {
    case DW_CFA_nop:
    case NEGATE_RA_STATE_WITH_PC:
    case DW_CFA_AARCH64_negate_ra_state: /* a signature can be masked off whether or not it is there */
        break;
    case DW_CFA_GNU_args_size: /* matters only when landing in an exception handler */
        eh_read_unsigned(in);
        break;
    case DW_CFA_set_loc:
        set_location(self, in);
        break;
    case DW_CFA_advance_loc1:
        advance(self, cursor_u8(in));
        break;
    case DW_CFA_advance_loc2:
        advance(self, cursor_u16(in));
        break;
    case DW_CFA_advance_loc4:
        advance(self, cursor_u32(in));
        break;
    case DW_CFA_remember_state:
        remember_row(self, in);
        break;
    case DW_CFA_restore_state:
        restore_row(self, in);
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
        define_cfa(self, in, opcode);
        break;
    default: {
        uint64_t number = eh_read_unsigned(in);
        set_rule(self, number, read_rule(self, in, opcode, number));
    }
    }
}

static bool run(struct interpreter *self, struct bytes program)
{
    struct cursor in = eh_cursor(program);
    while (cursor_left(&in) > 0 && self->location <= self->target) {
        uint8_t opcode = cursor_u8(&in);
        uint8_t operand = opcode & OPERAND_MASK;
        switch (opcode - operand) {
        case DW_CFA_advance_loc:
            advance(self, operand);
            break;
        case DW_CFA_offset:
            set_rule(self, operand, offset_rule(self, CFI_AT_OFFSET, eh_read_unsigned(&in)));
            break;
        case DW_CFA_restore:
            set_rule(self, operand, initial_rule(self, operand));
            break;
        default:
            if (opcode ==
                DW_CFA_def_cfa_offset) /* follows every push and pop, so it skips the second switch */
                define_cfa(self, &in, DW_CFA_def_cfa_offset);
            else
                run_extended(self, &in, opcode);
        }
    }
    return !cursor_overran(&in);
}

__attribute__((flatten)) bool eh_run_program(const struct eh_fde *fde, uint64_t address, struct cfi_row *row)
{
    if (fde->cie.return_register >= CFI_REGISTER_COUNT)
        return false;
    *row = (struct cfi_row){
        .return_register = (uint32_t)fde->cie.return_register,
        .is_signal_frame = fde->cie.is_signal_frame,
    };
    struct snapshot remembered[MAX_REMEMBERED_ROWS];
    struct interpreter self = {
        .fde = fde,
        .location = fde->start,
        .target = address,
        .row = row,
        .remembered = remembered,
    };
    if (!run(&self, fde->cie.program))
        return false;
    struct snapshot initial;
    take_snapshot(&self, &initial);
    self.initial = &initial;
    return run(&self, fde->program) && row->cfa.kind != CFI_CFA_UNDEFINED;
}
