/* Takes units' ranges from .debug_aranges, and from their own entries where it lacks them, as with clang. */
#include "libsym/native/dwarf_parts.h"

void unit_index_read(struct unit_index *index, struct source_reader *reader)
{
    const struct dwarf_file *file = &reader->files->program;
    const struct dwarf_sections *sections = &file->sections;
    index->is_damaged = file->has_unreadable_units;
    for (uint32_t i = 0; i < file->units.count; i++) {
        if (!vector_push(&index->units, (struct indexed_unit){0})) {
            reader->out_of_memory = true;
            return;
        }
    }
    for (struct cursor in = dwarf_cursor(sections, DEBUG_ARANGES, 0); cursor_left(&in);) {
        struct cursor set;
        struct dwarf_encoding encoding;
        uint64_t offset = dwarf_start_arange_set(&in, &set, &encoding);
        uint32_t row = dwarf_file_find_unit(file, offset);
        if (cursor_overran(&set) || row == NO_INDEX || file->units.items[row].offset != offset)
            continue;
        index->units.items[row].is_listed =
            dwarf_add_arange_set(&index->listed, row, sections, set, encoding);
    }
    reader->out_of_memory |= !range_table_finish(&index->listed);
}

/* Strict DWARF 2 cannot state the ranges of a unit whose code is in several sections. */
static void add_line_ranges(struct unit_index *index, struct source_reader *reader, uint32_t row,
                            uint64_t offset)
{
    const struct dwarf_sections *sections = &reader->files->program.sections;
    if (!dwarf_may_read_more(index->line_bytes_read, sections->of[DEBUG_LINE].size)) {
        index->is_damaged = true;
        return;
    }
    struct line_table lines;
    reader->out_of_memory |= !line_table_read(&lines, sections, offset);
    index->line_bytes_read += cursor_left(&lines.header.program);
    index->is_damaged |= lines.is_damaged;
    for (uint32_t i = 0; i < lines.ranges.rows.count; i++)
        range_table_add(&index->unlisted, lines.ranges.rows.items[i].start, lines.ranges.rows.items[i].end,
                        row);
    line_table_free(&lines);
}

static void read_unlisted(struct unit_index *index, struct source_reader *reader)
{
    index->has_read_unlisted = true;
    for (uint32_t i = 0; i < index->units.count; i++) {
        const struct unit_header *header = &reader->files->program.units.items[i];
        struct unit_root root;
        if (index->units.items[i].is_listed || header->holds_type)
            continue;
        if (!dwarf_reader_root(&reader->program, header, &root) ||
            !dwarf_add_extent(&index->unlisted, i, &root.bases, &root.extent,
                              &reader->program.list_bytes_read))
            index->is_damaged = true;
        else if (!root.extent.high.form && !root.extent.ranges.form && root.lines.form &&
                 root.entry.shape->tag == DW_TAG_compile_unit)
            add_line_ranges(index, reader, i, root.lines.number);
    }
    reader->out_of_memory |= !range_table_finish(&index->unlisted);
}

uint32_t unit_index_find(struct unit_index *index, struct source_reader *reader, uint64_t address)
{
    uint32_t row = range_table_find(&index->listed, address, LOWEST_OWNER);
    if (row != NO_INDEX)
        return row;
    if (!index->has_read_unlisted)
        read_unlisted(index, reader);
    return range_table_find(&index->unlisted, address, LOWEST_OWNER);
}

bool unit_index_list_changes(struct unit_index *index, struct source_reader *reader, change_list *changes)
{
    if (!index->has_read_unlisted)
        read_unlisted(index, reader);
    const struct range_table *tables[] = {&index->listed, &index->unlisted};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (uint32_t row = 0; row < tables[i]->rows.count; row++)
            index->units.items[tables[i]->rows.items[row].owner].has_code = true;
    }
    return source_unit_list_bounds(&index->listed, changes) &&
           source_unit_list_bounds(&index->unlisted, changes);
}

void unit_index_free(struct unit_index *index)
{
    for (uint32_t i = 0; i < index->units.count; i++) {
        if (index->units.items[i].unit)
            source_unit_close(index->units.items[i].unit);
    }
    vector_free(&index->units);
    range_table_free(&index->listed);
    range_table_free(&index->unlisted);
}
