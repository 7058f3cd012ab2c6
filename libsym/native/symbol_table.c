/* Sorts symbols, chooses among aliases and looks up addresses. */
#include "libsym/native/symbol_table.h"

#include "formats/base/sort.h"

static bool covers(const struct symbol *symbol, uint64_t address)
{
    return address - symbol->address < symbol->size;
}

/* The first of `index` and the symbols around it that covers `address`. */
static uint32_t widen_to(const symbol_table *table, uint32_t index, uint64_t address)
{
    while (index != NO_INDEX && !covers(&table->items[index], address))
        index = table->items[index].outer;
    return index;
}

static void drop_empty(symbol_table *table)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        if (table->items[i].size)
            table->items[kept++] = table->items[i];
    }
    table->count = kept;
}

bool symbol_table_finish(symbol_table *table)
{
    drop_empty(table);
    if (!vector_sort_by_key(table))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        struct symbol symbol = table->items[i];
        if (kept && table->items[kept - 1].address == symbol.address) {
            if (symbol.rank < table->items[kept - 1].rank)
                continue;
            kept--;
        }
        symbol.outer = widen_to(table, kept - 1, symbol.address);
        table->items[kept++] = symbol;
    }
    table->count = kept;
    return true;
}

const struct symbol *symbol_table_find(const symbol_table *table, uint64_t address)
{
    uint32_t index = widen_to(table, vector_count_up_to(table, address) - 1, address);
    return index == NO_INDEX ? NULL : &table->items[index];
}
