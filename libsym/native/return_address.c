/* Looks at the bytes before an address. x86 code cannot be read backwards, so any call that would end there
 * counts. */
#include "libsym/native/return_address.h"

enum {
    X86_CALL = 0xe8,
    X86_CALL_SIZE = 5,
    X86_INDIRECT = 0xff,
    X86_INDIRECT_CALL = 2,
    LONGEST_X86_CALL = 7,
    AARCH64_INSTRUCTION_SIZE = 4,
};

/* Without its prefixes. 0 if the code does not start with a call. */
static size_t x86_call_size(struct cursor in)
{
    uint8_t opcode = cursor_u8(&in);
    if (opcode == X86_CALL)
        return X86_CALL_SIZE;
    uint8_t operand = cursor_u8(&in);
    if (opcode != X86_INDIRECT || (operand >> 3 & 7) != X86_INDIRECT_CALL)
        return 0;
    unsigned mode = operand >> 6;
    bool has_index = mode != 3 && (operand & 7) == 4;
    unsigned base = (has_index ? cursor_u8(&in) : operand) & 7;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    return 2 + has_index + displacement;
}

static struct cursor code_before(const struct elf_file *elf, uint64_t address, size_t size)
{
    return cursor_over(bytes_slice(elf_loaded_bytes(elf, address - size), 0, size), false);
}

static bool follows_x86_call(const struct elf_file *elf, uint64_t address)
{
    for (size_t size = 2; size <= LONGEST_X86_CALL; size++) {
        if (x86_call_size(code_before(elf, address, size)) == size)
            return true;
    }
    return false;
}

/* BL, or BLR with or without authentication. */
static bool follows_aarch64_call(const struct elf_file *elf, uint64_t address)
{
    struct cursor in = code_before(elf, address, AARCH64_INSTRUCTION_SIZE);
    uint32_t instruction = cursor_u32(&in);
    return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

enum return_kind return_address_kind(struct binary *binary, uint64_t address, struct arena *arena)
{
    const struct elf_file *elf = &binary->elf;
    bool is_x86 = elf->architecture == ARCHITECTURE_X86_64;
    if ((!is_x86 && elf->architecture != ARCHITECTURE_AARCH64) || !elf->handle || elf_is_debug_only(elf))
        return RETURN_UNKNOWN;
    if (is_x86 ? follows_x86_call(elf, address) : follows_aarch64_call(elf, address))
        return RETURN_AFTER_CALL;
    const struct unwind_rule *rule = binary_unwind_rule(binary, address - binary->base_address, arena);
    return rule && unwind_rule_is_signal_frame(rule) ? RETURN_FROM_SIGNAL : RETURN_NOT_AFTER_CALL;
}

bool return_address_calls_own_function(struct binary *binary, uint64_t address)
{
    const struct elf_file *elf = &binary->elf;
    struct cursor in = code_before(elf, address, X86_CALL_SIZE);
    if ((elf->architecture != ARCHITECTURE_X86_64 && elf->architecture != ARCHITECTURE_I386) ||
        elf_is_debug_only(elf) || cursor_u8(&in) != X86_CALL)
        return false;
    uint64_t target = address + (uint64_t)(int32_t)cursor_u32(&in) - binary->base_address;
    const symbol_table *symbols = binary_symbols(binary);
    const struct symbol *symbol = symbols ? symbol_table_find(symbols, target) : NULL;
    return symbol && symbol->address == target && !bytes_end_with(symbol->name, "@plt");
}
