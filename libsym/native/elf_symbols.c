/* Ranks aliases, and gives a size to symbols that have none without stretching them over other code. */
#include "libsym/native/elf_symbols.h"

#include <sys/param.h>

#include "formats/base/sort.h"

struct collector {
    struct binary *binary;
    symbol_table sizeless; /* each `size` reaches the end of the symbol's section */
    bool has_local_functions;
};

/* perf's order, so that both show the same alias, except that an old version's name comes last: the
 * stronger binding, then fewer leading underscores, then the longer name. */
static uint32_t rank_of(const struct elf_symbol *symbol, size_t length)
{
    uint32_t underscores = (uint32_t)MIN(strspn(symbol->name, "_"), 0xff);
    return (uint32_t)!symbol->is_old_version << 28 | (uint32_t)symbol->binding << 24 |
           (0xff - underscores) << 16 | (uint32_t)MIN(length, 0xffff);
}

/* A JIT's name, in a file from `perf inject`, may hold an @ too, as in a path. */
static size_t length_without_version(const char *name)
{
    size_t length = strcspn(name, "@ :");
    return name[length] == '@' ? length : strlen(name);
}

static bool collect(void *context, const struct elf_symbol *found)
{
    struct collector *collector = context;
    size_t length = length_without_version(found->name);
    struct symbol symbol = {
        .address = found->address - collector->binary->elf.base_address,
        .size = found->size,
        .name = bytes_of(found->name, length),
        .rank = rank_of(found, length),
    };
    collector->has_local_functions |= found->binding == BINDING_LOCAL && found->size;
    if (found->size)
        return vector_push(&collector->binary->symbols, symbol);
    symbol.size = found->section_end - MIN(found->address, found->section_end);
    return vector_push(&collector->sizeless, symbol);
}

static uint64_t distance_to_next(const symbol_table *table, uint64_t address)
{
    uint32_t next = vector_count_up_to(table, address);
    return next < table->count ? table->items[next].address - address : UINT64_MAX;
}

/* The next symbol marks the end only if no function between has been stripped. Otherwise it takes the
 * unwind table to say where the function ends. */
static uint64_t size_to_give(const struct collector *collector, const struct symbol *symbol)
{
    struct binary *binary = collector->binary;
    if (symbol_table_find(&binary->symbols, symbol->address))
        return 0;
    uint64_t room = MIN(distance_to_next(&binary->symbols, symbol->address),
                        distance_to_next(&collector->sizeless, symbol->address));
    room = MIN(room, symbol->size);
    const struct eh_frame *table = binary_unwind_table(binary);
    uint64_t address = symbol->address + binary->elf.base_address;
    uint64_t end;
    if (table && eh_frame_function_end(table, address, &end))
        return MIN(room, end - address);
    return collector->has_local_functions ? room : 0;
}

static bool add_sizeless(struct collector *collector)
{
    symbol_table *sizeless = &collector->sizeless;
    if (!vector_sort_by_key(sizeless))
        return false;
    for (uint32_t i = 0; i < sizeless->count; i++)
        sizeless->items[i].size = size_to_give(collector, &sizeless->items[i]);
    for (uint32_t i = 0; i < sizeless->count; i++) {
        if (!vector_push(&collector->binary->symbols, sizeless->items[i]))
            return false;
    }
    return symbol_table_finish(&collector->binary->symbols);
}

bool read_elf_symbols(struct binary *binary)
{
    struct collector collector = {.binary = binary};
    const struct elf_file *full = binary->debug.handle ? &binary->debug : &binary->elf;
    bool ok = elf_visit_symbols(full, SHT_SYMTAB, collect, &collector) &&
              elf_visit_symbols(&binary->elf, SHT_DYNSYM, collect, &collector) &&
              symbol_table_finish(&binary->symbols) && add_sizeless(&collector);
    vector_free(&collector.sizeless);
    return ok;
}
