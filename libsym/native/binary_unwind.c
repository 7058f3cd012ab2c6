/* What a binary says about its own frames. Its tables are read when they are first needed. */
#include "libsym/native/symbol_source.h"

enum {
    PLT_HEADER_SIZE = 32,
};

static const struct eh_frame *unwind_table(struct binary *binary)
{
    struct eh_frame_sections sections;
    if (!binary->has_read_unwind_table && elf_unwind_sections(&binary->elf, &sections)) {
        binary->unwind_table = eh_frame_open(&sections);
        binary->names.out_of_memory |= !binary->unwind_table; /* which fails binary_symbols */
    }
    binary->has_read_unwind_table = true;
    return binary->unwind_table;
}

bool binary_has_unwind_table(struct binary *binary)
{
    return unwind_table(binary) != NULL;
}

bool binary_unwind_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size)
{
    const struct eh_frame *table = unwind_table(binary);
    if (!table || !eh_frame_function_bounds(table, address + binary->elf.base_address, start, size))
        return false;
    *start -= binary->elf.base_address;
    return true;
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

static const struct unwind_rule *rule_from_sources(struct binary *binary, uint64_t address,
                                                   struct arena *arena)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        const struct unwind_rule *rule =
            source->unwind_rule ? source->unwind_rule(binary, address, arena) : NULL;
        if (rule)
            return rule;
    }
    return NULL;
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    const struct unwind_rule *rule = rule_from_sources(binary, address, arena);
    address += binary->elf.base_address;
    if (!rule)
        rule = unwind_rule_from_table(binary->elf.architecture, unwind_table(binary), address, arena);
    const struct unwind_rule *stub = rule ? NULL : unwind_rule_stub(binary->elf.architecture);
    return stub && is_in_plt(binary, address) ? stub : rule;
}

void binary_close_unwind_tables(struct binary *binary)
{
    eh_frame_close(binary->unwind_table);
}
