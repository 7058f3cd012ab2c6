/* Reads a binary's symbols and unwind table when they are first needed. */
#include "libsym/native/binary.h"

#include "libsym/native/elf_symbols.h"

enum {
    PLT_HEADER_SIZE = 32,
};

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

static bool is_in_plt(const struct binary *binary, uint64_t address)
{
    GElf_Shdr section;
    if (!elf_find_section(&binary->elf, ".plt", &section) || address - section.sh_addr >= section.sh_size)
        return false;
    /* Where there is lazy binding, the table starts with code that pushes registers. */
    return address - section.sh_addr >= PLT_HEADER_SIZE ||
           !elf_has_section_of_type(&binary->elf, SHT_DYNAMIC);
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    address += binary->elf.base_address;
    const struct unwind_rule *rule =
        unwind_rule_from_table(binary->elf.architecture, binary_unwind_table(binary), address, arena);
    const struct unwind_rule *stub = rule ? NULL : unwind_rule_stub(binary->elf.architecture);
    return stub && is_in_plt(binary, address) ? stub : rule;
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
