/* Reads .debug_abbrev. */
#include "formats/dwarf/abbreviations.h"

#include <sys/param.h>

#include "formats/base/limits.h"

enum {
    GNU_DISCRIMINATOR = 0x2136, /* dwarf.h has no name for it */
};

static const struct {
    uint16_t name;
    enum attribute attribute;
} used_attributes[] = {
    {DW_AT_name, ATTRIBUTE_NAME},
    {DW_AT_decl_file, ATTRIBUTE_DECL_FILE},
    {DW_AT_decl_line, ATTRIBUTE_DECL_LINE},
    {DW_AT_sibling, ATTRIBUTE_SIBLING},
    {DW_AT_low_pc, ATTRIBUTE_LOW_PC},
    {DW_AT_high_pc, ATTRIBUTE_HIGH_PC},
    {DW_AT_ranges, ATTRIBUTE_RANGES},
    {DW_AT_linkage_name, ATTRIBUTE_LINKAGE_NAME},
    {DW_AT_MIPS_linkage_name, ATTRIBUTE_LINKAGE_NAME},
    {DW_AT_abstract_origin, ATTRIBUTE_ORIGIN},
    {DW_AT_specification, ATTRIBUTE_ORIGIN},
    {DW_AT_call_file, ATTRIBUTE_CALL_FILE},
    {DW_AT_call_line, ATTRIBUTE_CALL_LINE},
    {DW_AT_call_column, ATTRIBUTE_CALL_COLUMN},
    {GNU_DISCRIMINATOR, ATTRIBUTE_DISCRIMINATOR},
    {DW_AT_stmt_list, ATTRIBUTE_LINES},
    {DW_AT_comp_dir, ATTRIBUTE_FOLDER},
    {DW_AT_language, ATTRIBUTE_LANGUAGE},
    {DW_AT_rnglists_base, ATTRIBUTE_LIST_TABLE},
    {DW_AT_str_offsets_base, ATTRIBUTE_STRING_TABLE},
    {DW_AT_dwo_name, ATTRIBUTE_SPLIT_NAME},
    {DW_AT_addr_base, ATTRIBUTE_ADDRESS_TABLE},
    /* Split DWARF 4 has GNU's names for what DWARF 5 made standard. */
    {DW_AT_GNU_dwo_name, ATTRIBUTE_SPLIT_NAME},
    {DW_AT_GNU_addr_base, ATTRIBUTE_ADDRESS_TABLE},
    {DW_AT_GNU_dwo_id, ATTRIBUTE_SPLIT_ID},
    {DW_AT_GNU_ranges_base, ATTRIBUTE_SPLIT_RANGES},
};

static enum attribute attribute_named(uint64_t name)
{
    for (size_t i = 0; i < COUNT_OF(used_attributes); i++) {
        if (used_attributes[i].name == name)
            return used_attributes[i].attribute;
    }
    return ATTRIBUTE_UNUSED;
}

static void add_step(struct abbreviation *row, struct attribute_step *steps, struct attribute_step step)
{
    bool is_fixed = step.size != VARYING_SIZE;
    row->has_fixed_size &= is_fixed && step.attribute != ATTRIBUTE_SIBLING;
    row->has_code |= step.attribute == ATTRIBUTE_LOW_PC || step.attribute == ATTRIBUTE_RANGES;
    row->size += step.size;
    if (is_fixed && step.attribute == ATTRIBUTE_UNUSED) {
        row->tail += step.size;
        return;
    }
    step.lead = row->tail;
    row->tail = 0;
    steps[row->step_count++] = step;
}

static bool read_steps(struct abbreviation_table *table, struct abbreviation *row,
                       struct attribute_step steps[static MOST_DWARF_ATTRIBUTES])
{
    struct cursor *in = &table->rest;
    for (unsigned count = 0;; count++) {
        uint64_t name = eh_read_unsigned(in);
        uint64_t form = eh_read_unsigned(in);
        if (name == 0 && form == 0)
            return !cursor_overran(in);
        if (count == MOST_DWARF_ATTRIBUTES)
            return false;
        add_step(
            row, steps,
            (struct attribute_step){.form = MIN(form, UINT16_MAX),
                                    .size = dwarf_form_size(form, table->encoding),
                                    .attribute = attribute_named(name),
                                    .constant = form == DW_FORM_implicit_const ? eh_read_signed(in) : 0});
    }
}

static const struct abbreviation *keep_row(struct abbreviation_table *table, const struct abbreviation *row,
                                           const struct attribute_step *steps)
{
    uint32_t index = table->rows.count;
    size_t steps_size = row->step_count * sizeof *steps;
    struct abbreviation *kept = arena_allocate(&table->store->arena, sizeof *row + steps_size);
    if (!kept || (row->code != index + 1 && !index_map_put(&table->row_of_code, row->code, 0, index)) ||
        !vector_push(&table->rows, kept)) {
        table->store->out_of_memory = true;
        return NULL;
    }
    *kept = *row;
    memcpy(kept->steps, steps, steps_size);
    return kept;
}

/* NULL at the end of the list. Lists that overlap could make us read the section again for each unit. */
static const struct abbreviation *read_next(struct abbreviation_table *table)
{
    struct cursor *in = &table->rest;
    size_t start = cursor_offset(in);
    if (table->store->bytes_read / MOST_ABBREVIATION_PASSES > start + cursor_left(in))
        return NULL;
    struct attribute_step steps[MOST_DWARF_ATTRIBUTES];
    struct abbreviation row = {.code = eh_read_unsigned(in), .has_fixed_size = true};
    row.tag = eh_read_unsigned(in);
    row.has_children = cursor_u8(in) == DW_CHILDREN_yes;
    if (row.code == 0 || !read_steps(table, &row, steps))
        return NULL;
    table->store->bytes_read += cursor_offset(in) - start;
    return keep_row(table, &row, steps);
}

const struct abbreviation *abbreviation_search(struct abbreviation_table *table, uint64_t code)
{
    uint32_t index = index_map_get(&table->row_of_code, code, 0);
    if (index < table->rows.count)
        return table->rows.items[index];
    for (const struct abbreviation *row; (row = read_next(table));) {
        if (row->code == code)
            return row;
    }
    cursor_fail(&table->rest);
    return NULL;
}

struct abbreviation_table *abbreviation_table_open(struct abbreviation_store *store,
                                                   const struct dwarf_sections *sections, uint64_t offset,
                                                   struct dwarf_encoding encoding)
{
    uint32_t scope = (uint32_t)encoding.version << 16 | encoding.address_size << 8 | encoding.offset_size;
    uint32_t index = index_map_get(&store->table_of_list, offset, scope);
    if (index != NO_INDEX)
        return store->tables.items[index];
    struct abbreviation_table *table = arena_allocate(&store->arena, sizeof *table);
    if (!table || !vector_push(&store->tables, table))
        return NULL;
    *table = (struct abbreviation_table){
        .store = store, .rest = dwarf_cursor(sections, DEBUG_ABBREV, offset), .encoding = encoding};
    return index_map_put(&store->table_of_list, offset, scope, store->tables.count - 1) ? table : NULL;
}

void abbreviation_store_free(struct abbreviation_store *store)
{
    for (uint32_t i = 0; i < store->tables.count; i++) {
        vector_free(&store->tables.items[i]->rows);
        index_map_free(&store->tables.items[i]->row_of_code);
    }
    vector_free(&store->tables);
    index_map_free(&store->table_of_list);
    arena_free(&store->arena);
}
