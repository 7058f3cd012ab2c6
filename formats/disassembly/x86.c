/* Reduces Capstone's details to the few actions that bear on a frame. */
#include "formats/disassembly/x86.h"

#include "formats/disassembly/disassembler.h"

enum {
    WORD_SIZE = 8,
};

#define PARTS(number, whole, half, quarter, byte)                                                            \
    [X86_REG_##whole] = (number) + 1, [X86_REG_##half] = (number) + 1, [X86_REG_##quarter] = (number) + 1,   \
    [X86_REG_##byte] = (number) + 1
#define NUMBERED(name) PARTS(X86_##name, name, name##D, name##W, name##B)

/* The integer register that `name` is, or is a part of. */
static uint8_t register_of(unsigned name)
{
    static const uint8_t numbers_plus_one[X86_REG_ENDING] = {
        PARTS(X86_RAX, RAX, EAX, AX, AL),
        PARTS(X86_RDX, RDX, EDX, DX, DL),
        PARTS(X86_RCX, RCX, ECX, CX, CL),
        PARTS(X86_RBX, RBX, EBX, BX, BL),
        PARTS(X86_RSI, RSI, ESI, SI, SIL),
        PARTS(X86_RDI, RDI, EDI, DI, DIL),
        PARTS(X86_RBP, RBP, EBP, BP, BPL),
        PARTS(X86_RSP, RSP, ESP, SP, SPL),
        NUMBERED(R8),
        NUMBERED(R9),
        NUMBERED(R10),
        NUMBERED(R11),
        NUMBERED(R12),
        NUMBERED(R13),
        NUMBERED(R14),
        NUMBERED(R15),
        [X86_REG_AH] = X86_RAX + 1,
        [X86_REG_DH] = X86_RDX + 1,
        [X86_REG_CH] = X86_RCX + 1,
        [X86_REG_BH] = X86_RBX + 1,
    };
    return name < X86_REG_ENDING && numbers_plus_one[name] ? numbers_plus_one[name] - 1 : X86_NO_REGISTER;
}

static uint16_t bit_of(unsigned name)
{
    return (uint16_t)(1U << register_of(name));
}

static uint8_t whole_register(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG && operand->size == WORD_SIZE ? register_of(operand->reg)
                                                                     : X86_NO_REGISTER;
}

static bool is_plain_address(const cs_x86 *details, const cs_x86_op *operand)
{
    return operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
           operand->mem.segment == X86_REG_INVALID && details->addr_size == WORD_SIZE;
}

/* The register of an address that is a register plus a number. */
static uint8_t base_register(const cs_x86 *details, const cs_x86_op *operand)
{
    return is_plain_address(details, operand) ? register_of(operand->mem.base) : X86_NO_REGISTER;
}

static struct x86_instruction transfer(const cs_insn *decoded, enum x86_action action)
{
    const cs_x86_op *operand = &decoded->detail->x86.operands[0];
    struct x86_instruction result = {.action = action};
    if (operand->type == X86_OP_IMM) {
        result.target = X86_TARGET_DIRECT;
        result.number = operand->imm;
    } else if (is_plain_address(&decoded->detail->x86, operand) && operand->mem.base == X86_REG_RIP) {
        result.target = X86_TARGET_SLOT;
        result.number = (int64_t)(decoded->address + decoded->size + (uint64_t)operand->mem.disp);
    }
    return result;
}

static bool is_branch(const cs_insn *decoded)
{
    const cs_detail *detail = decoded->detail;
    return memchr(detail->groups, X86_GRP_JUMP, detail->groups_count) || decoded->id == X86_INS_LOOP ||
           decoded->id == X86_INS_LOOPE || decoded->id == X86_INS_LOOPNE;
}

/* Capstone's marks of access are wrong for some instructions, so a first operand counts as written unless it
 * is known not to be. */
static bool writes_first_operand(unsigned id)
{
    return id != X86_INS_CMP && id != X86_INS_TEST && id != X86_INS_BT && id != X86_INS_NOP &&
           id != X86_INS_MUL && id != X86_INS_DIV && id != X86_INS_IDIV && id != X86_INS_PREFETCH &&
           id != X86_INS_PREFETCHW && id != X86_INS_PREFETCHNTA && id != X86_INS_PREFETCHT0 &&
           id != X86_INS_PREFETCHT1 && id != X86_INS_PREFETCHT2;
}

static uint16_t changed_registers(const struct disassembler *disassembler, const cs_insn *decoded)
{
    cs_regs read;
    cs_regs written;
    uint8_t read_count;
    uint8_t written_count;
    if (disassembler->library.cs_regs_access(disassembler->handle, decoded, read, &read_count, written,
                                             &written_count) != CS_ERR_OK)
        return UINT16_MAX;
    uint16_t changed = 0;
    for (unsigned i = 0; i < written_count; i++)
        changed |= bit_of(written[i]);
    const cs_x86 *details = &decoded->detail->x86;
    unsigned id = decoded->id;
    unsigned outputs =
        id == X86_INS_XCHG || id == X86_INS_XADD || id == X86_INS_MULX ? 2 : writes_first_operand(id);
    for (unsigned i = 0; i < outputs && i < details->op_count; i++)
        changed |= details->operands[i].type == X86_OP_REG ? bit_of(details->operands[i].reg) : 0;
    return id == X86_INS_CMPXCHG ? changed | 1 << X86_RAX : changed;
}

static struct x86_instruction describe_other(const struct disassembler *disassembler, const cs_insn *decoded)
{
    const cs_x86 *details = &decoded->detail->x86;
    const cs_x86_op *first = &details->operands[0];
    struct x86_instruction result = {.action = X86_OTHER,
                                     .changed = changed_registers(disassembler, decoded)};
    result.base = details->op_count ? base_register(details, first) : X86_NO_REGISTER;
    if (result.base == X86_NO_REGISTER || !writes_first_operand(decoded->id))
        return result;
    result.action = X86_STORE;
    result.operand = decoded->id == X86_INS_MOV ? whole_register(&details->operands[1]) : X86_NO_REGISTER;
    result.number = first->mem.disp;
    result.width = first->size;
    return result;
}

static struct x86_instruction assignment(enum x86_action action, uint8_t operand, uint8_t base,
                                         int64_t number)
{
    bool is_whole = operand != X86_NO_REGISTER && (base != X86_NO_REGISTER || action == X86_SET);
    return (struct x86_instruction){
        .action = is_whole ? action : X86_OTHER, .operand = operand, .base = base, .number = number};
}

static struct x86_instruction describe_move(const cs_x86 *details)
{
    const cs_x86_op *to = &details->operands[0];
    const cs_x86_op *from = &details->operands[1];
    if (from->type == X86_OP_IMM && to->type == X86_OP_REG && to->size >= sizeof(uint32_t))
        return assignment(X86_SET, register_of(to->reg), X86_NO_REGISTER, from->imm);
    if (from->type == X86_OP_MEM)
        return assignment(X86_LOAD, whole_register(to), base_register(details, from), from->mem.disp);
    return assignment(X86_ADD, whole_register(to), whole_register(from), 0);
}

/* X86_OTHER where the operands are not of the simple kinds. */
static struct x86_instruction describe_arithmetic(const cs_insn *decoded)
{
    const cs_x86 *details = &decoded->detail->x86;
    const cs_x86_op *second = &details->operands[1];
    uint8_t first = whole_register(&details->operands[0]);
    switch (decoded->id) {
    case X86_INS_MOV:
        return describe_move(details);
    case X86_INS_LEA:
        return assignment(X86_ADD, first, base_register(details, second), second->mem.disp);
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (second->type != X86_OP_IMM)
            break;
        int64_t amount = (int32_t)second->imm;
        return assignment(X86_ADD, first, first, decoded->id == X86_INS_ADD ? amount : -amount);
    case X86_INS_CMP:
        if (first == X86_RSP || whole_register(second) == X86_RSP)
            return assignment(X86_COMPARE_STACK, first == X86_RSP ? whole_register(second) : first, X86_RSP,
                              0);
        break;
    default:
        break;
    }
    return (struct x86_instruction){.action = X86_OTHER};
}

static struct x86_instruction describe_stack_access(const cs_x86 *details, enum x86_action action)
{
    bool is_word = details->prefix[2] != X86_PREFIX_OPSIZE;
    return (struct x86_instruction){
        .action = is_word ? action : X86_UNKNOWN,
        .operand = details->op_count ? whole_register(&details->operands[0]) : X86_NO_REGISTER,
    };
}

static struct x86_instruction describe(const cs_insn *decoded)
{
    const cs_x86 *details = &decoded->detail->x86;
    switch (decoded->id) {
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
        return describe_stack_access(details, X86_PUSH);
    case X86_INS_POP:
    case X86_INS_POPFQ:
        return describe_stack_access(details, X86_POP);
    case X86_INS_LEAVE:
        return describe_stack_access(details, X86_LEAVE);
    case X86_INS_CALL:
        return transfer(decoded, X86_CALL);
    case X86_INS_JMP:
        return transfer(decoded, X86_JUMP);
    case X86_INS_RET:
        return (struct x86_instruction){.action = details->op_count ? X86_UNKNOWN : X86_RETURN};
    case X86_INS_SYSCALL:
        return (struct x86_instruction){.action = X86_SYSTEM_CALL};
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD0:
    case X86_INS_UD2:
        return (struct x86_instruction){.action = X86_TRAP};
    case X86_INS_ENTER:
    case X86_INS_IRET:
    case X86_INS_IRETD:
    case X86_INS_IRETQ:
    case X86_INS_LCALL:
    case X86_INS_LJMP:
    case X86_INS_POPF:
    case X86_INS_PUSHF:
    case X86_INS_RETF:
    case X86_INS_RETFQ:
    case X86_INS_SYSRET:
        return (struct x86_instruction){.action = X86_UNKNOWN};
    default:
        if (is_branch(decoded))
            return transfer(decoded, X86_BRANCH);
        return details->op_count == 2 ? describe_arithmetic(decoded)
                                      : (struct x86_instruction){.action = X86_OTHER};
    }
}

struct x86_instruction x86_decode(struct disassembler *disassembler, struct bytes code, uint64_t address)
{
    const cs_insn *decoded = disassembler_decode(disassembler, code, address);
    if (!decoded)
        return (struct x86_instruction){.action = X86_UNKNOWN};
    struct x86_instruction result = describe(decoded);
    if (result.action == X86_OTHER)
        result = describe_other(disassembler, decoded);
    result.size = (uint8_t)decoded->size;
    return result;
}
