/* The code that an entry or a unit covers. Ranges of code that the linker discarded are left out. */
#pragma once

#include "formats/dwarf/numbers.h"
#include "formats/dwarf/range_table.h"
#include "formats/dwarf/sections.h"

/* A numeric attribute. Its form is 0 if it is absent. */
struct debug_value {
    uint32_t form;
    uint64_t number;
};

struct code_extent {
    struct debug_value low;
    struct debug_value high;
    struct debug_value ranges;
};

/* What the addresses in one unit are relative to. */
struct address_bases {
    const struct debug_sections *program;
    const struct debug_sections *entries; /* the program's, or those of a .dwo file */
    struct debug_encoding encoding;
    uint64_t address;
    uint64_t address_table; /* in .debug_addr */
    uint64_t list_table;    /* in .debug_rnglists */
    uint64_t split_ranges;  /* in .debug_ranges, for split DWARF 4 */
};

/* 0 if it is absent or cannot be read. */
uint64_t debug_address(const struct address_bases *bases, struct debug_value value);

/* False if its list is damaged. */
bool debug_add_extent(struct range_table *table, uint32_t owner, const struct address_bases *bases,
                      const struct code_extent *extent);

/* Reads the next set of .debug_aranges up to its ranges, and returns its unit's offset. */
uint64_t debug_start_arange_set(struct cursor *in, struct cursor *set, struct debug_encoding *encoding);

void debug_add_arange_set(struct range_table *table, uint32_t owner, const struct debug_sections *sections,
                          struct cursor set, struct debug_encoding encoding);
