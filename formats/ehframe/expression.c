/* The stack machine of DWARF expressions (DWARF 5, section 2.5), with bounded steps and depth. */
#include "formats/ehframe/expression.h"

enum {
    MAX_DEPTH = 64,
    MAX_STEPS = 1000,
};

/* DW_OP_addr is left out: its operand needs the module's load address, which is not known here. */
enum opcode {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST1S = 0x09,
    OP_CONST2U = 0x0a,
    OP_CONST2S = 0x0b,
    OP_CONST4U = 0x0c,
    OP_CONST4S = 0x0d,
    OP_CONST8U = 0x0e,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_ROT = 0x17,
    OP_ABS = 0x19,
    OP_AND = 0x1a,
    OP_DIV = 0x1b,
    OP_MINUS = 0x1c,
    OP_MOD = 0x1d,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_SHRA = 0x26,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_DEREF_SIZE = 0x94,
    OP_NOP = 0x96,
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
        self->stack[self->depth++] = value;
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
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_DIV:
        return divide(self, left, right);
    case OP_MOD:
        return right != 0 ? left % right : fail(self);
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    case OP_GT:
        return (int64_t)left > (int64_t)right;
    case OP_LE:
        return (int64_t)left <= (int64_t)right;
    case OP_LT:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(self);
    }
}

static uint64_t read_constant(struct cursor *in, uint8_t opcode)
{
    switch (opcode) {
    case OP_CONST1U:
        return cursor_u8(in);
    case OP_CONST1S:
        return (uint64_t)(int8_t)cursor_u8(in);
    case OP_CONST2U:
        return cursor_u16(in);
    case OP_CONST2S:
        return (uint64_t)(int16_t)cursor_u16(in);
    case OP_CONST4U:
        return cursor_u32(in);
    case OP_CONST4S:
        return (uint64_t)(int32_t)cursor_u32(in);
    case OP_CONST8U:
    case OP_CONST8S:
        return cursor_u64(in);
    default:
        return eh_read_leb128(in, opcode == OP_CONSTS);
    }
}

/* Pops an operation's operands, and gives the value that it pushes. */
static uint64_t compute(struct evaluator *self, uint8_t opcode)
{
    switch (opcode) {
    case OP_LIT0 ... OP_LIT31:
        return opcode - OP_LIT0;
    case OP_CONST1U ... OP_CONSTS:
        return read_constant(&self->in, opcode);
    case OP_BREG0 ... OP_BREG31:
        return register_plus_offset(self, opcode - OP_BREG0);
    case OP_BREGX:
        return register_plus_offset(self, eh_read_unsigned(&self->in));
    case OP_DEREF:
        return load(self, sizeof(uint64_t));
    case OP_DEREF_SIZE:
        return load(self, cursor_u8(&self->in));
    case OP_DUP:
        return peek(self, 0);
    case OP_OVER:
        return peek(self, 1);
    case OP_PICK:
        return peek(self, cursor_u8(&self->in));
    case OP_ABS:
        return (int64_t)peek(self, 0) < 0 ? -pop(self) : pop(self);
    case OP_NEG:
        return -pop(self);
    case OP_NOT:
        return ~pop(self);
    case OP_PLUS_UCONST:
        push(self, eh_read_unsigned(&self->in));
        return compute_binary(self, OP_PLUS);
    default:
        return compute_binary(self, opcode);
    }
}

static void execute(struct evaluator *self, uint8_t opcode)
{
    switch (opcode) {
    case OP_NOP:
        break;
    case OP_DROP:
        pop(self);
        break;
    case OP_SWAP:
        sink_top(self, 1);
        break;
    case OP_ROT:
        sink_top(self, 2);
        break;
    case OP_SKIP:
        branch(self, true);
        break;
    case OP_BRA:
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
