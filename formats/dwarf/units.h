/* The units of one file's .debug_info. Threads share them, since nothing changes once they are listed. */
#pragma once

#include "formats/base/vector.h"
#include "formats/dwarf/numbers.h"
#include "formats/dwarf/sections.h"

/* Offsets count from the start of their section. */
struct unit_header {
    uint64_t offset;
    uint64_t root; /* its own entry */
    uint64_t end;
    uint64_t abbreviations;
    uint64_t split_id; /* from DWARF 5 on */
    struct dwarf_encoding encoding;
    bool holds_type; /* and so no code */
};

/* A zeroed one is empty. */
struct dwarf_file {
    struct dwarf_sections sections;
    VECTOR(struct unit_header) units;
    bool has_unreadable_units; /* they are not listed */
};

/* Call it once the sections are loaded. False when memory runs out. */
bool dwarf_file_list_units(struct dwarf_file *file);

/* The row of the unit that holds an offset, or NO_INDEX. */
uint32_t dwarf_file_find_unit(const struct dwarf_file *file, uint64_t offset);

void dwarf_file_free(struct dwarf_file *file);
