/* A binary's own table keeps one name for each function, so ELF's tables are read again for the others. */
#include "libsym/native/name_index.h"

#include "formats/base/index_map.h"
#include "formats/base/sort.h"

static struct bytes without_version(const char *name)
{
    return bytes_of(name, strcspn(name, "@"));
}

static void add_function(struct name_index *index, struct named_address function)
{
    function.key = index_hash_bytes(function.name);
    index->out_of_memory |= !vector_push(&index->functions, function);
}

static void add_table(struct name_index *index, const struct elf_file *file, uint32_t type, bool lists_data)
{
    struct elf_symbols table = elf_open_symbols(file, type);
    table.lists_data = lists_data;
    for (struct elf_symbol symbol; elf_next_symbol(&table, &symbol);) {
        struct bytes name = without_version(symbol.name);
        if (!lists_data)
            add_function(index, (struct named_address){.name = name,
                                                       .address = symbol.address,
                                                       .is_exported = symbol.binding != BINDING_LOCAL,
                                                       .is_old_version = symbol.is_old_version});
        else if (symbol.size)
            index->out_of_memory |= !vector_push(&index->variables, (struct symbol){.address = symbol.address,
                                                                                    .size = symbol.size,
                                                                                    .name = name,
                                                                                    .rank = symbol.binding});
    }
}

static void add_elf_tables(struct name_index *index, bool lists_data)
{
    const struct binary *binary = index->binary;
    if (!binary->elf.handle)
        return;
    add_table(index, elf_has_section_of_type(&binary->debug, SHT_SYMTAB) ? &binary->debug : &binary->elf,
              SHT_SYMTAB, lists_data);
    add_table(index, &binary->elf, SHT_DYNSYM, lists_data);
}

static void list_functions(struct name_index *index)
{
    index->has_functions = true;
    add_elf_tables(index, false);
    const symbol_table *symbols = binary_symbols(index->binary);
    for (uint32_t i = 0; symbols && i < symbols->count; i++)
        add_function(index, (struct named_address){.name = symbols->items[i].name,
                                                   .address = symbols->items[i].address +
                                                              index->binary->base_address});
    index->out_of_memory |= !symbols || !vector_sort_by_key(&index->functions);
}

const struct named_address *name_index_next(struct name_index *index, struct bytes name,
                                            const struct named_address *previous)
{
    if (!index->has_functions)
        list_functions(index);
    uint64_t key = index_hash_bytes(name);
    uint32_t row =
        previous ? (uint32_t)(previous - index->functions.items) : vector_count_up_to(&index->functions, key);
    while (row-- > 0 && index->functions.items[row].key == key) {
        if (bytes_equal(index->functions.items[row].name, name))
            return &index->functions.items[row];
    }
    return NULL;
}

const struct symbol *name_index_variable(struct name_index *index, uint64_t address)
{
    if (!index->has_variables) {
        index->has_variables = true;
        add_elf_tables(index, true);
        index->out_of_memory |= !symbol_table_finish(&index->variables);
    }
    return index->out_of_memory ? NULL : symbol_table_find(&index->variables, address);
}

void name_index_free(struct name_index *index)
{
    vector_free(&index->functions);
    vector_free(&index->variables);
}
