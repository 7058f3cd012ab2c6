/* The stack machine of DWARF expressions (DWARF 5, section 2.5), with bounded steps and depth. */
#include "formats/ehframe/expression.h"

#include <dwarf.h>

enum {
    MAX_DEPTH = 64,
    MAX_STEPS = 1000,
};

/* Any failure fails the cursor, which ends the run. */
struct evaluator {
    struct cursor in;
    const struct cfi_context *context;
    uint64_t *stack;
    unsigned depth;
    bool lacks_memory;
    uint64_t lacking_address;
};

static uint64_t fail(struct evaluator *self)
{
    cursor_fail(&self->in);
    return 0;
}

static void push(struct evaluator *self, uint64_t value)
{
    if (self->depth == MAX_DEPTH)
        fail(self);
    else
        self->stack[self->depth++] = self->context->is_32_bit ? (uint32_t)value : value;
}

static uint64_t pop(struct evaluator *self)
{
    return self->depth > 0 ? self->stack[--self->depth] : fail(self);
}

static uint64_t peek(struct evaluator *self, unsigned below_top)
{
    return below_top < self->depth ? self->stack[self->depth - 1 - below_top] : fail(self);
}

/* Moves the top value under the `count` values below it. */
static void sink_top(struct evaluator *self, unsigned count)
{
    if (count >= self->depth) {
        fail(self);
        return;
    }
    uint64_t *bottom = &self->stack[self->depth - 1 - count];
    uint64_t top = bottom[count];
    memmove(bottom + 1, bottom, count * sizeof *bottom);
    *bottom = top;
}

static uint64_t load(struct evaluator *self, unsigned size)
{
    uint64_t address = pop(self);
    if (size == 0 || size > sizeof(uint64_t) || cursor_overran(&self->in))
        return fail(self);
    struct bytes source = bytes_slice(self->context->memory, address - self->context->memory_address, size);
    if (source.size < size) {
        self->lacks_memory = true;
        self->lacking_address = address;
        return fail(self);
    }
    uint64_t value = 0;
    for (size_t i = 0; i < source.size; i++)
        value |= (uint64_t)source.data[i] << (8 * i);
    return value;
}

static uint64_t register_plus_offset(struct evaluator *self, uint64_t number)
{
    uint64_t value;
    if (!cfi_read_register(self->context, number, &value))
        return fail(self);
    return value + eh_read_signed(&self->in);
}

static void branch(struct evaluator *self, bool taken)
{
    uint64_t distance = (uint64_t)(int16_t)cursor_u16(&self->in);
    if (taken)
        cursor_seek(&self->in, cursor_offset(&self->in) + distance);
}

static uint64_t divide(struct evaluator *self, uint64_t left, uint64_t right)
{
    if (right == 0)
        return fail(self);
    /* Dividing the least integer by -1 would trap. */
    return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
}

static uint64_t compute_binary(struct evaluator *self, uint8_t opcode)
{
    uint64_t right = pop(self);
    uint64_t left = pop(self);
    switch (opcode) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        return divide(self, left, right);
    case DW_OP_mod:
        return right != 0 ? left % right : fail(self);
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(self);
    }
}

static uint64_t read_constant(struct cursor *in, uint8_t opcode)
{
    switch (opcode) {
    case DW_OP_const1u:
        return cursor_u8(in);
    case DW_OP_const1s:
        return (uint64_t)(int8_t)cursor_u8(in);
    case DW_OP_const2u:
        return cursor_u16(in);
    case DW_OP_const2s:
        return (uint64_t)(int16_t)cursor_u16(in);
    case DW_OP_const4u:
        return cursor_u32(in);
    case DW_OP_const4s:
        return (uint64_t)(int32_t)cursor_u32(in);
    case DW_OP_const8u:
    case DW_OP_const8s:
        return cursor_u64(in);
    default:
        return eh_read_leb128(in, opcode == DW_OP_consts);
    }
}

/* Pops an operation's operands, and gives the value that it pushes. DW_OP_addr fails: its operand needs the
 * module's load address, which is not known here. */
static uint64_t compute(struct evaluator *self, uint8_t opcode)
{
    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return read_constant(&self->in, opcode);
    case DW_OP_breg0 ... DW_OP_breg31:
        return register_plus_offset(self, opcode - DW_OP_breg0);
    case DW_OP_bregx:
        return register_plus_offset(self, eh_read_unsigned(&self->in));
    case DW_OP_deref:
        return load(self, self->context->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t));
    case DW_OP_deref_size:
        return load(self, cursor_u8(&self->in));
    case DW_OP_dup:
        return peek(self, 0);
    case DW_OP_over:
        return peek(self, 1);
    case DW_OP_pick:
        return peek(self, cursor_u8(&self->in));
    case DW_OP_abs:
        return (int64_t)peek(self, 0) < 0 ? -pop(self) : pop(self);
    case DW_OP_neg:
        return -pop(self);
    case DW_OP_not:
        return ~pop(self);
    case DW_OP_plus_uconst:
        push(self, eh_read_unsigned(&self->in));
        return compute_binary(self, DW_OP_plus);
    default:
        return compute_binary(self, opcode);
    }
}

static void execute(struct evaluator *self, uint8_t opcode)
{
    switch (opcode) {
    case DW_OP_nop:
        break;
    case DW_OP_drop:
        pop(self);
        break;
    case DW_OP_swap:
        sink_top(self, 1);
        break;
    case DW_OP_rot:
        sink_top(self, 2);
        break;
    case DW_OP_skip:
        branch(self, true);
        break;
    case DW_OP_bra:
        branch(self, pop(self) != 0);
        break;
    default:
        push(self, compute(self, opcode));
    }
}

enum cfi_outcome eh_evaluate(struct bytes expression, const struct cfi_context *context, const uint64_t *cfa,
                             uint64_t *result)
{
    uint64_t stack[MAX_DEPTH];
    struct evaluator self = {.in = eh_cursor(expression), .context = context, .stack = stack};
    if (cfa)
        push(&self, *cfa);
    for (unsigned steps = 0; cursor_left(&self.in) > 0 && !cursor_overran(&self.in); steps++) {
        if (steps == MAX_STEPS)
            return CFI_FAILED;
        execute(&self, cursor_u8(&self.in));
    }
    if (self.lacks_memory) {
        *result = self.lacking_address;
        return CFI_UNREADABLE;
    }
    *result = pop(&self);
    return cursor_overran(&self.in) ? CFI_FAILED : CFI_EVALUATED;
}
