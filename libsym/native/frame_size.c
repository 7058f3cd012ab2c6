/* Looks for the instruction with which a prologue makes room on the stack. */
#include "libsym/native/frame_size.h"

#include <sys/param.h>

enum {
    EMPTY_FRAME_SIZE = 16, /* a return address and a frame pointer */
    PROLOGUE_SIZE = 64,
};

static struct bytes prologue_of(const struct elf_file *elf, const struct symbol *function)
{
    return bytes_slice(elf_loaded_bytes(elf, elf->base_address + function->address), 0,
                       MIN(function->size, PROLOGUE_SIZE));
}

/* The operand of a `sub $N, %rsp` that starts the code, or 0. */
static int32_t room_made_by(struct bytes code)
{
    struct cursor operand = cursor_over(bytes_from(code, strlen("\x48\x83\xec")), false);
    if (bytes_start_with(code, "\x48\x83\xec"))
        return (int8_t)cursor_u8(&operand);
    return bytes_start_with(code, "\x48\x81\xec") ? (int32_t)cursor_u32(&operand) : 0;
}

uint32_t frame_size_at_least(struct binary *binary, uint64_t address)
{
    bool is_known = binary && binary->elf.architecture == ARCHITECTURE_X86_64;
    const symbol_table *symbols = is_known ? binary_symbols(binary) : NULL;
    const struct symbol *function = symbols ? symbol_table_find(symbols, address) : NULL;
    struct bytes code = function ? prologue_of(&binary->elf, function) : bytes_of("", 0);
    int32_t room = 0;
    for (size_t at = 0; at < code.size && room <= 0; at++)
        room = room_made_by(bytes_from(code, at));
    return EMPTY_FRAME_SIZE + (uint32_t)MAX(room, 0);
}
