/* The interpreter of call frame instructions (DWARF 5, section 6.4.2). */
#include "formats/ehframe/program.h"

#include "formats/ehframe/encoding.h"

enum {
    MAX_REMEMBERED_ROWS = 16,
};

enum opcode {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,

    /* These hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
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
    case CFA_OFFSET_EXTENDED:
        return offset_rule(self, CFI_AT_OFFSET, eh_read_unsigned(in));
    case CFA_OFFSET_EXTENDED_SF:
        return offset_rule(self, CFI_AT_OFFSET, eh_read_signed(in));
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        return offset_rule(self, CFI_AT_OFFSET, -eh_read_unsigned(in));
    case CFA_VAL_OFFSET:
        return offset_rule(self, CFI_IS_OFFSET, eh_read_unsigned(in));
    case CFA_VAL_OFFSET_SF:
        return offset_rule(self, CFI_IS_OFFSET, eh_read_signed(in));
    case CFA_RESTORE_EXTENDED:
        return initial_rule(self, number);
    case CFA_UNDEFINED:
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    case CFA_SAME_VALUE:
        return (struct cfi_rule){.kind = CFI_SAME_VALUE};
    case CFA_REGISTER:
        return (struct cfi_rule){.kind = CFI_IN_REGISTER, .source_register = eh_read_unsigned(in)};
    case CFA_EXPRESSION:
        return read_expression_rule(in, CFI_AT_EXPRESSION);
    case CFA_VAL_EXPRESSION:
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
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER) {
        cfa->kind = CFI_CFA_REGISTER;
        cfa->base_register = eh_read_unsigned(in);
    }
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        cfa->offset = (int64_t)eh_read_unsigned(in);
    if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
        cfa->offset = scale_offset(self, eh_read_signed(in));
    if (opcode == CFA_DEF_CFA_EXPRESSION) {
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
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
    case CFA_AARCH64_NEGATE_RA_STATE: /* a signature can be masked off whether or not it is there */
        break;
    case CFA_GNU_ARGS_SIZE: /* matters only when landing in an exception handler */
        eh_read_unsigned(in);
        break;
    case CFA_SET_LOC:
        set_location(self, in);
        break;
    case CFA_ADVANCE_LOC1:
        advance(self, cursor_u8(in));
        break;
    case CFA_ADVANCE_LOC2:
        advance(self, cursor_u16(in));
        break;
    case CFA_ADVANCE_LOC4:
        advance(self, cursor_u32(in));
        break;
    case CFA_REMEMBER_STATE:
        remember_row(self, in);
        break;
    case CFA_RESTORE_STATE:
        restore_row(self, in);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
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
        uint8_t operand = opcode & CFA_OPERAND_MASK;
        switch (opcode - operand) {
        case CFA_ADVANCE_LOC:
            advance(self, operand);
            break;
        case CFA_OFFSET:
            set_rule(self, operand, offset_rule(self, CFI_AT_OFFSET, eh_read_unsigned(&in)));
            break;
        case CFA_RESTORE:
            set_rule(self, operand, initial_rule(self, operand));
            break;
        default:
            if (opcode == CFA_DEF_CFA_OFFSET) /* follows every push and pop, so it skips the second switch */
                define_cfa(self, &in, CFA_DEF_CFA_OFFSET);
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
