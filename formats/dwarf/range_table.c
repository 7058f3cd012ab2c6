/* Sorts ranges, and links each to those around it. */
#include "formats/dwarf/range_table.h"

#include "formats/base/sort.h"

void range_table_add(struct range_table *table, uint64_t start, uint64_t end, uint32_t owner)
{
    if (start < end && !vector_push(&table->rows, (struct owned_range){start, end, owner, NO_INDEX}))
        table->out_of_memory = true;
}

bool range_table_finish(struct range_table *table)
{
    if (table->out_of_memory || !vector_sort_by_key(&table->rows)) {
        range_table_free(table);
        return false;
    }
    struct owned_range *rows = table->rows.items;
    for (uint32_t i = 1; i < table->rows.count; i++) {
        uint32_t outer = i - 1;
        while (outer != NO_INDEX && rows[outer].end <= rows[i].start)
            outer = rows[outer].outer;
        rows[i].outer = outer;
    }
    return true;
}

uint32_t range_table_find(const struct range_table *table, uint64_t address, enum range_choice choice)
{
    const struct owned_range *rows = table->rows.items;
    uint32_t best = NO_INDEX;
    for (uint32_t i = vector_count_up_to(&table->rows, address) - 1; i != NO_INDEX; i = rows[i].outer) {
        if (address < rows[i].end && (best == NO_INDEX || (rows[i].owner < best) == (choice == LOWEST_OWNER)))
            best = rows[i].owner;
    }
    return best;
}

void range_table_free(struct range_table *table)
{
    vector_free(&table->rows);
}
