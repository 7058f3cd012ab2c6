/* Abbreviations, which say what attributes an entry has and how they are stored. Each is compiled into the
 * steps that reach the attributes that we use. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/index_map.h"
#include "formats/dwarf/numbers.h"
#include "formats/dwarf/sections.h"

enum attribute {
    ATTRIBUTE_SIBLING,
    ATTRIBUTE_LOW_PC,
    ATTRIBUTE_HIGH_PC,
    ATTRIBUTE_RANGES,
    ATTRIBUTE_NAME,
    ATTRIBUTE_LINKAGE_NAME,
    ATTRIBUTE_ORIGIN, /* the entry that it is an instance or the definition of */
    ATTRIBUTE_DECL_FILE,
    ATTRIBUTE_DECL_LINE,
    ATTRIBUTE_CALL_FILE,
    ATTRIBUTE_CALL_LINE,
    ATTRIBUTE_CALL_COLUMN,
    ATTRIBUTE_DISCRIMINATOR,
    /* The rest are in a unit's own entry. */
    ATTRIBUTE_LINES,
    ATTRIBUTE_FOLDER,
    ATTRIBUTE_LANGUAGE,
    ATTRIBUTE_SPLIT_NAME,
    ATTRIBUTE_SPLIT_ID,
    ATTRIBUTE_SPLIT_RANGES,
    ATTRIBUTE_ADDRESS_TABLE,
    ATTRIBUTE_LIST_TABLE,
    ATTRIBUTE_STRING_TABLE,
    ATTRIBUTE_UNUSED,
    ATTRIBUTE_COUNT,
};

struct attribute_step {
    uint16_t lead; /* the bytes of unused attributes before it */
    uint16_t form;
    uint8_t size; /* or VARYING_SIZE */
    uint8_t attribute;
    uint64_t constant; /* of DW_FORM_implicit_const */
};

struct abbreviation {
    uint64_t code;
    uint64_t tag;
    bool has_children;
    bool has_code;       /* it has an attribute that gives addresses */
    bool has_fixed_size; /* and does not point to a sibling */
    uint16_t size;       /* of all attributes, if it is fixed */
    uint16_t tail;       /* the bytes of unused attributes after the last step */
    uint16_t step_count;
    struct attribute_step steps[];
};

/* One list of .debug_abbrev, for units of one encoding. It is read only as far as the codes that are used. */
struct abbreviation_table {
    struct abbreviation_store *store;
    struct cursor rest;
    struct dwarf_encoding encoding;
    VECTOR(const struct abbreviation *) rows;
    struct index_map row_of_code; /* for codes that do not count up from 1 */
};

/* The tables that one thread has opened in one file. A zeroed store is empty, and it must not be moved. */
struct abbreviation_store {
    struct arena arena;
    VECTOR(struct abbreviation_table *) tables;
    struct index_map table_of_list;
    uint64_t bytes_read;
    bool out_of_memory; /* stays set */
};

/* NULL when memory runs out. */
struct abbreviation_table *abbreviation_table_open(struct abbreviation_store *store,
                                                   const struct dwarf_sections *sections, uint64_t offset,
                                                   struct dwarf_encoding encoding);

/* The slow part of abbreviation_find. */
const struct abbreviation *abbreviation_search(struct abbreviation_table *table, uint64_t code);

/* NULL if the list lacks the code, is damaged before it, or memory ran out. */
static inline const struct abbreviation *abbreviation_find(struct abbreviation_table *table, uint64_t code)
{
    if (code - 1 < table->rows.count && table->rows.items[code - 1]->code == code)
        return table->rows.items[code - 1];
    return abbreviation_search(table, code);
}

void abbreviation_store_free(struct abbreviation_store *store);
