/* The code that an entry or a unit covers. Ranges of code that the linker discarded are left out. */
#pragma once

#include "formats/dwarf/numbers.h"
#include "formats/dwarf/range_table.h"
#include "formats/dwarf/sections.h"

struct code_extent {
    struct dwarf_value low;
    struct dwarf_value high;
    struct dwarf_value ranges;
};

/* What the addresses in one unit are relative to. */
struct address_bases {
    const struct dwarf_sections *program;
    const struct dwarf_sections *entries; /* the program's, or those of a .dwo file */
    struct dwarf_encoding encoding;
    uint64_t address;
    uint64_t address_table; /* in .debug_addr */
    uint64_t list_table;    /* in .debug_rnglists */
    uint64_t split_ranges;  /* in .debug_ranges, for split DWARF 4 */
};

/* The address is 0 if the value is absent. False if it cannot be read. */
bool dwarf_address(const struct address_bases *bases, struct dwarf_value value, uint64_t *address);

/* Any number of entries may name one list, so a small file could ask for time and memory without end. */
bool dwarf_may_read_more(uint64_t bytes_read, uint64_t section_size);

/* False if one of its addresses, or its list, cannot be read, or if `list_bytes_read`, to which it adds, is
 * past the limit. */
bool dwarf_add_extent(struct range_table *table, uint32_t owner, const struct address_bases *bases,
                      const struct code_extent *extent, uint64_t *list_bytes_read);

/* Reads the next set of .debug_aranges up to its ranges, and returns its unit's offset. */
uint64_t dwarf_start_arange_set(struct cursor *in, struct cursor *set, struct dwarf_encoding *encoding);

/* False if the set is damaged, so that its unit may hold more code. */
bool dwarf_add_arange_set(struct range_table *table, uint32_t owner, const struct dwarf_sections *sections,
                          struct cursor set, struct dwarf_encoding encoding);
