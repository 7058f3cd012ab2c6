/* Walks the entries of one unit, and reads their attributes as they are stored. */
#pragma once

#include "formats/dwarf/abbreviations.h"
#include "formats/dwarf/addresses.h"
#include "formats/dwarf/units.h"

/* A unit as one reader has opened it. */
struct dwarf_unit {
    struct dwarf_reader *reader;
    const struct unit_header *header;
    struct cursor entries; /* over .debug_info, up to the unit's end */
    struct abbreviation_table *abbreviations;
    uint64_t string_table;    /* in .debug_str_offsets */
    struct file_table *files; /* for the reader's user to fill */
};

struct entry {
    struct dwarf_unit *unit;
    uint64_t offset;
    uint64_t attributes; /* their offset */
    const struct abbreviation *shape;
};

struct entry_attributes {
    uint16_t forms[ATTRIBUTE_COUNT]; /* 0 for one that the entry lacks */
    uint64_t numbers[ATTRIBUTE_COUNT];
};

/* False if no entry can be read there. */
bool entry_at(struct dwarf_unit *unit, uint64_t offset, struct entry *entry);

/* False if they are damaged, and then there are none. */
bool entry_read_attributes(const struct entry *entry, struct entry_attributes *attributes);

static inline struct dwarf_value attribute_value(const struct entry_attributes *attributes,
                                                 enum attribute attribute)
{
    uint16_t form = attributes->forms[attribute];
    return (struct dwarf_value){form, form ? attributes->numbers[attribute] : 0};
}

static inline struct code_extent attribute_extent(const struct entry_attributes *attributes)
{
    return (struct code_extent){attribute_value(attributes, ATTRIBUTE_LOW_PC),
                                attribute_value(attributes, ATTRIBUTE_HIGH_PC),
                                attribute_value(attributes, ATTRIBUTE_RANGES)};
}

/* Whether a reference counts from the start of its own unit. */
static inline bool is_local_reference(uint32_t form)
{
    return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

/* Visits the entries below the one that it starts with, parents first. */
struct entry_walk {
    struct entry entry;
    uint32_t depth; /* 0 at the start */
    bool is_damaged;
};

/* Moves on, either into the current entry's children or past them. False at the end. */
bool entry_walk_next(struct entry_walk *walk, bool enters);
