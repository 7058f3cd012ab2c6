/* Reads a binary's symbols and unwind table when they are first needed. */
#include "libsym/native/binary.h"

#include <sys/param.h>

bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    if (!elf_code_address(&binary->elf, file_offset, address))
        return false;
    *address -= binary->elf.base_address;
    return true;
}

const struct unwind_rule *binary_unwind_rule(struct binary *binary, uint64_t address, struct arena *arena)
{
    struct eh_frame_sections sections;
    if (!binary->has_read_unwind_table && elf_unwind_sections(&binary->elf, &sections))
        binary->unwind_table = eh_frame_open(&sections);
    binary->has_read_unwind_table = true;
    if (!binary->unwind_table)
        return NULL;
    return unwind_rule_from_table(binary->elf.architecture, binary->unwind_table,
                                  address + binary->elf.base_address, arena);
}

/* perf's order, so that both show the same alias, except that an old version's name comes last: the
 * stronger binding, then fewer leading underscores, then the longer name. */
static uint32_t rank_of(const struct elf_symbol *symbol, size_t length)
{
    uint32_t underscores = (uint32_t)MIN(strspn(symbol->name, "_"), 0xff);
    return (uint32_t)!symbol->is_old_version << 28 | (uint32_t)symbol->binding << 24 |
           (0xff - underscores) << 16 | (uint32_t)MIN(length, 0xffff);
}

static bool add_symbol(void *context, const struct elf_symbol *found)
{
    struct binary *binary = context;
    size_t length = strcspn(found->name, "@");
    struct symbol symbol = {
        .address = found->address - binary->elf.base_address,
        .size = found->size,
        .name = bytes_of(found->name, length),
        .rank = rank_of(found, length),
    };
    return vector_push(&binary->symbols, symbol);
}

const symbol_table *binary_symbols(struct binary *binary)
{
    if (binary->has_read_symbols)
        return &binary->symbols;
    const struct elf_file *full = binary->debug.handle ? &binary->debug : &binary->elf;
    binary->has_read_symbols = elf_visit_symbols(full, SHT_SYMTAB, add_symbol, binary) &&
                               elf_visit_symbols(&binary->elf, SHT_DYNSYM, add_symbol, binary) &&
                               symbol_table_finish(&binary->symbols);
    return binary->has_read_symbols ? &binary->symbols : NULL;
}

void binary_close(struct binary *binary)
{
    if (binary->unwind_table)
        eh_frame_close(binary->unwind_table);
    vector_free(&binary->symbols);
    elf_file_close(&binary->debug);
    elf_file_close(&binary->elf);
    *binary = (struct binary){0};
}
