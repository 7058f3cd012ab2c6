/* A unit's line program, for DWARF 2 to 5. It is run once to leave marks, and again from a mark for each
 * look-up, so its rows are never stored. */
#pragma once

#include "formats/dwarf/numbers.h"
#include "formats/dwarf/range_table.h"
#include "formats/dwarf/sections.h"

struct line_header {
    const struct dwarf_sections *sections;
    struct dwarf_encoding encoding;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    struct bytes operand_counts;
    struct cursor tables; /* of folders and files */
    struct cursor program;
};

/* False if it is damaged, or of an unknown version. */
bool line_header_read(struct line_header *header, const struct dwarf_sections *sections, uint64_t offset);

struct line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

struct line_mark {
    struct line_row row;
    size_t next; /* the offset of the instruction after it */
};

/* A zeroed table is empty. */
struct line_table {
    struct line_header header;
    VECTOR(struct line_mark) marks;
    struct range_table ranges; /* from each mark to the next */
    bool is_damaged;
};

/* Keeps the sequences before any damage. False when memory runs out. */
bool line_table_read(struct line_table *table, const struct dwarf_sections *sections, uint64_t offset);

bool line_table_find(const struct line_table *table, uint64_t address, struct line_row *row);

void line_table_free(struct line_table *table);
