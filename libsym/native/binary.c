/* Reads a binary's symbols and unwind table when they are first needed. */
#include "libsym/native/binary.h"

#include "libsym/native/elf_symbols.h"

bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    if (!elf_code_address(&binary->elf, file_offset, address))
        return false;
    *address -= binary->elf.base_address;
    return true;
}

const struct eh_frame *binary_unwind_table(struct binary *binary)
{
    struct eh_frame_sections sections;
    if (!binary->has_read_unwind_table && elf_unwind_sections(&binary->elf, &sections))
        binary->unwind_table = eh_frame_open(&sections);
    binary->has_read_unwind_table = true;
    return binary->unwind_table;
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    return unwind_rule_from_table(binary->elf.architecture, binary_unwind_table(binary),
                                  address + binary->elf.base_address, arena);
}

const symbol_table *binary_symbols(struct binary *binary)
{
    if (!binary->has_read_symbols)
        binary->has_read_symbols = read_elf_symbols(binary);
    return binary->has_read_symbols ? &binary->symbols : NULL;
}

void binary_close(struct binary *binary)
{
    eh_frame_close(binary->unwind_table);
    vector_free(&binary->symbols);
    elf_file_close(&binary->debug);
    elf_file_close(&binary->elf);
    *binary = (struct binary){0};
}
