/* Builds a symbol table from Mach-O symbols, which have no sizes: each ends where the next function starts.
 */
#include "libsym/native/macho_symbols.h"

#include <sys/param.h>

#include "formats/base/sort.h"

struct function_start {
    uint64_t address;
};

struct collector {
    symbol_table *symbols; /* each `size` reaches the end of the symbol's section */
    VECTOR(struct function_start) starts;
    bool knows_every_start;
};

/* The compiler puts an underscore before each name, but for those like -[Class method]. */
static struct bytes source_name(struct bytes name)
{
    return bytes_start_with(name, "_") ? bytes_from(name, 1) : name;
}

/* An exported name first, then one from the source over an assembler's label, then the longer. */
static uint32_t rank_of(const struct macho_symbol *symbol)
{
    return (uint32_t)symbol->is_external << 17 | (uint32_t)bytes_start_with(symbol->name, "_") << 16 |
           (uint32_t)MIN(symbol->name.size, 0xffff);
}

static bool collect_symbols(struct collector *collector, const struct macho_image *image)
{
    struct cursor in = cursor_over(image->symbols, image->swapped);
    struct macho_symbol found;
    while (macho_next_symbol(image, &in, &found)) {
        struct symbol symbol = {
            .address = found.address - image->base_address,
            .size = found.section_end - found.address,
            .name = source_name(found.name),
            .rank = rank_of(&found),
        };
        /* Apple's system libraries give this one name to all of their local functions. */
        bool has_name = symbol.name.size && !bytes_equal(symbol.name, bytes_of_string("<redacted>"));
        collector->knows_every_start |= image->is_dsym || !found.is_external;
        if (!vector_push(&collector->starts, (struct function_start){symbol.address}) ||
            (has_name && !vector_push(collector->symbols, symbol)))
            return false;
    }
    return true;
}

static bool collect_function_starts(struct collector *collector, const struct macho_image *image)
{
    struct cursor in = cursor_over(image->function_starts, false);
    uint64_t thumb_bit = image->cpu_type == MACHO_CPU_ARM;
    uint64_t offset = 0;
    while (macho_next_function_start(&in, &offset)) {
        if (!vector_push(&collector->starts, (struct function_start){offset & ~thumb_bit}))
            return false;
    }
    collector->knows_every_start |= offset && !cursor_overran(&in);
    return true;
}

/* With only exports to go by, a stripped function may start anywhere after a symbol's own address. */
static void cut_to_functions(const struct collector *collector)
{
    for (uint32_t i = 0; i < collector->symbols->count; i++) {
        struct symbol *symbol = &collector->symbols->items[i];
        uint32_t next = vector_count_up_to(&collector->starts, symbol->address);
        if (!collector->knows_every_start)
            symbol->size = 1;
        else if (next < collector->starts.count)
            symbol->size = MIN(symbol->size, collector->starts.items[next].address - symbol->address);
    }
}

bool macho_symbols_read(symbol_table *symbols, const struct macho_image *image,
                        const struct macho_image *dsym)
{
    struct collector collector = {.symbols = symbols};
    bool ok = collect_symbols(&collector, dsym) && collect_symbols(&collector, image) &&
              collect_function_starts(&collector, image) && vector_sort_by_key(&collector.starts);
    if (ok)
        cut_to_functions(&collector);
    vector_free(&collector.starts);
    return ok && symbol_table_finish(symbols);
}
