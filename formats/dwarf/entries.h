/* Walks a unit's entries and reads their attributes, through libdw. */
#pragma once

#include "formats/dwarf/addresses.h"

/* Visits the entries below one, parents first, without passing any bytes twice. */
struct entry_walk {
    Dwarf_Die entry;
    uint32_t depth; /* 0 at the root */
    struct bytes section;
    bool is_damaged;
};

static inline struct entry_walk entry_walk_below(Dwarf_Die root, const struct debug_sections *sections)
{
    return (struct entry_walk){.entry = root, .section = sections->of[DEBUG_INFO]};
}

/* Moves on, either into the current entry's children or past them. False at the end. */
bool entry_walk_next(struct entry_walk *walk, bool enters);

/* An attribute's code is 0 if the entry lacks it. */
struct entry_attributes {
    Dwarf_Attribute low_pc;
    Dwarf_Attribute high_pc;
    Dwarf_Attribute ranges;
    Dwarf_Attribute name;
    Dwarf_Attribute linkage_name;
    Dwarf_Attribute origin; /* the entry that it is an instance or the definition of */
    Dwarf_Attribute decl_file;
    Dwarf_Attribute decl_line;
    Dwarf_Attribute call_file;
    Dwarf_Attribute call_line;
    Dwarf_Attribute call_column;
    Dwarf_Attribute discriminator;
};

void entry_read_attributes(Dwarf_Die *entry, struct entry_attributes *attributes);

/* `bases` must be those of the entry's unit. */
struct code_extent entry_extent(Dwarf_Die *entry, const struct address_bases *bases);

/* 0 if it is absent. */
uint32_t attribute_constant(Dwarf_Attribute *attribute);

/* NULL if it is absent. `sections` are those that hold the attribute. */
const char *attribute_text(Dwarf_Attribute *attribute, const struct debug_sections *sections);

/* What a unit's own entry says. */
struct unit_root {
    struct address_bases bases;
    struct code_extent extent;
    struct debug_value lines; /* an offset in .debug_line */
    const char *folder;
    const char *split_name; /* of its .dwo file, if it is a skeleton */
    uint64_t split_id;
    uint64_t split_ranges;
};

bool unit_root_read(struct unit_root *root, Dwarf_Die *entry, const struct debug_sections *sections);

/* The bases for the entries in a skeleton's .dwo file. */
struct address_bases split_unit_bases(const struct unit_root *skeleton, const struct debug_sections *split);
