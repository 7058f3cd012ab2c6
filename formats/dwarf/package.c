/* Reads .debug_cu_index, in GNU's version 2 and in version 5. */
#include "formats/dwarf/sections.h"

#include <dwarf.h>

static uint32_t word_at(struct cursor table, uint64_t index)
{
    cursor_array(&table, index, sizeof(uint32_t));
    return cursor_u32(&table);
}

/* Rows count from 1; 0 means that the unit is absent. */
static uint32_t find_row(struct cursor ids, struct cursor rows, uint32_t slots, uint64_t unit_id)
{
    uint64_t stride = unit_id >> 32 | 1;
    for (uint32_t tries = 0; tries < slots; tries++) {
        uint64_t slot = (unit_id + tries * stride) & (slots - 1);
        uint32_t row = word_at(rows, slot);
        cursor_seek(&ids, slot * sizeof(uint64_t));
        if (row == 0 || cursor_u64(&ids) == unit_id)
            return row;
    }
    return 0;
}

/* DEBUG_SECTION_COUNT for one that is not needed. Version 2 has macros in the column of the range lists, but
 * its units never look there. */
static enum debug_section section_of_column(uint32_t column)
{
    switch (column) {
    case DW_SECT_INFO:
        return DEBUG_INFO;
    case DW_SECT_ABBREV:
        return DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return DEBUG_RNGLISTS;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

bool dwarf_package_find(const struct dwarf_sections *package, uint64_t unit_id, struct dwarf_sections *unit)
{
    struct cursor in = dwarf_cursor(package, DEBUG_CU_INDEX, sizeof(uint32_t)); /* past the version */
    uint32_t column_count = cursor_u32(&in);
    uint64_t cell_count = (uint64_t)cursor_u32(&in) * column_count;
    uint32_t slots = cursor_u32(&in);
    struct cursor ids = cursor_items(&in, slots, sizeof(uint64_t));
    struct cursor rows = cursor_items(&in, slots, sizeof(uint32_t));
    struct cursor columns = cursor_items(&in, column_count, sizeof(uint32_t));
    struct cursor offsets = cursor_items(&in, cell_count, sizeof(uint32_t));
    struct cursor sizes = cursor_items(&in, cell_count, sizeof(uint32_t));
    uint32_t row = cursor_overran(&in) ? 0 : find_row(ids, rows, slots, unit_id);
    if (row == 0)
        return false;
    *unit = (struct dwarf_sections){.of[DEBUG_STR] = package->of[DEBUG_STR], .swapped = package->swapped};
    for (uint32_t i = 0; i < column_count; i++) {
        enum debug_section section = section_of_column(word_at(columns, i));
        uint64_t cell = (uint64_t)(row - 1) * column_count + i;
        if (section != DEBUG_SECTION_COUNT)
            unit->of[section] =
                bytes_slice(package->of[section], word_at(offsets, cell), word_at(sizes, cell));
    }
    return true;
}
