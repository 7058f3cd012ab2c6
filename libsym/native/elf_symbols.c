/* Ranks aliases, and gives a size to symbols that have none without stretching them over other code. */
#include "libsym/native/elf_symbols.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/base/text.h"
#include "formats/elf/plt.h"

struct collector {
    struct binary *binary;
    symbol_table sizeless; /* each `size` reaches the end of the symbol's section */
    symbol_table stubs;
    bool has_local_functions;
};

/* The name that a caller would write: not an old version's, then an exported one, then fewer leading
 * underscores, then the stronger binding, then the longer name. */
static uint32_t rank_of(const struct elf_symbol *symbol, size_t length)
{
    uint32_t underscores = (uint32_t)MIN(strspn(symbol->name, "_"), 0xff);
    bool is_internal = text_starts_with(symbol->name, "__GI_") || text_ends_with(symbol->name, ".localalias");
    return (uint32_t)!symbol->is_old_version << 30 | (uint32_t)!is_internal << 29 |
           (uint32_t)(symbol->binding != BINDING_LOCAL) << 28 | (0xff - underscores) << 20 |
           (uint32_t)symbol->binding << 16 | (uint32_t)MIN(length, 0xffff);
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
        .file = found->file,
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

static bool collect_stub(void *context, const struct plt_stub *stub)
{
    struct collector *collector = context;
    struct binary *binary = collector->binary;
    uint64_t resolver = stub->resolver - binary->elf.base_address;
    const struct symbol *chooser = symbol_table_find(&binary->symbols, resolver);
    if (!stub->target && (!chooser || chooser->address != resolver))
        return true;
    struct bytes target = stub->target ? bytes_of_string(stub->target) : chooser->name;
    const char *name = arena_format(&binary->names, "%.*s@plt", (int)MIN(target.size, LONGEST_NAME),
                                    (const char *)target.data);
    return name &&
           vector_push(&collector->stubs, (struct symbol){.address = stub->address - binary->elf.base_address,
                                                          .size = stub->size,
                                                          .name = bytes_of_string(name),
                                                          .rank = UINT32_MAX});
}

static bool add_stubs(struct collector *collector)
{
    struct binary *binary = collector->binary;
    bool ok = elf_visit_plt_stubs(&binary->elf, collect_stub, collector);
    for (uint32_t i = 0; ok && i < collector->stubs.count; i++)
        ok = vector_push(&binary->symbols, collector->stubs.items[i]);
    vector_free(&collector->stubs);
    return ok && symbol_table_finish(&binary->symbols);
}

bool read_elf_symbols(struct binary *binary)
{
    struct collector collector = {.binary = binary};
    const struct elf_file *full =
        elf_has_section_of_type(&binary->debug, SHT_SYMTAB) ? &binary->debug : &binary->elf;
    bool ok = elf_visit_symbols(full, SHT_SYMTAB, collect, &collector) &&
              elf_visit_symbols(&binary->elf, SHT_DYNSYM, collect, &collector) &&
              symbol_table_finish(&binary->symbols) && add_stubs(&collector) && add_sizeless(&collector);
    vector_free(&collector.sizeless);
    return ok;
}
