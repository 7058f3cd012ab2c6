/* Runs line programs. */
#include "formats/dwarf/lines.h"

enum {
    ROWS_BETWEEN_MARKS = 32,
};

enum line_event {
    LINE_NOTHING,
    LINE_ROW,
    LINE_SEQUENCE_END,
    LINE_PROGRAM_END,
};

static const struct line_row first_row = {.file = 1, .line = 1};

bool line_header_read(struct line_header *header, const struct dwarf_sections *sections, uint64_t offset)
{
    *header = (struct line_header){.sections = sections};
    struct cursor section = dwarf_cursor(sections, DEBUG_LINE, offset);
    struct cursor unit = dwarf_read_contribution(&section, &header->encoding);
    uint16_t version = header->encoding.version = cursor_u16(&unit);
    cursor_skip(&unit, version >= 5 ? 2 : 0); /* the sizes of an address and a segment selector */
    struct cursor in = cursor_part(&unit, dwarf_read_sized(&unit, header->encoding.offset_size));
    header->instruction_size = cursor_u8(&in);
    cursor_skip(&in, version >= 4 ? 2 : 1); /* operations an instruction, and whether rows are statements */
    header->line_base = (int8_t)cursor_u8(&in);
    header->line_range = cursor_u8(&in);
    header->opcode_base = cursor_u8(&in);
    header->operand_counts = cursor_bytes(&in, (uint64_t)header->opcode_base - 1);
    header->tables = in;
    header->program = cursor_part(&unit, cursor_left(&unit));
    return !cursor_overran(&in) && version >= 2 && version <= 5 && header->line_range;
}

static inline enum line_event run_extended(struct cursor *program, struct line_row *row)
{
    struct cursor in = cursor_part(program, eh_read_unsigned(program));
    switch (cursor_u8(&in)) {
    case DW_LNE_end_sequence:
        return LINE_SEQUENCE_END;
    case DW_LNE_set_address:
        row->address = dwarf_read_sized(&in, cursor_left(&in));
        break;
    case DW_LNE_set_discriminator:
        row->discriminator = (uint32_t)eh_read_unsigned(&in);
        break;
    default:
        break;
    }
    return LINE_NOTHING;
}

static inline uint64_t special_advance(const struct line_header *header, uint8_t opcode)
{
    return (uint64_t)((uint8_t)(opcode - header->opcode_base) / header->line_range) *
           header->instruction_size;
}

static inline enum line_event run_standard(const struct line_header *header, struct cursor *in,
                                           uint8_t opcode, struct line_row *row)
{
    switch (opcode) {
    case 0:
        return run_extended(in, row);
    case DW_LNS_copy:
        return LINE_ROW;
    case DW_LNS_advance_pc:
        row->address += eh_read_unsigned(in) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)eh_read_signed(in);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)eh_read_unsigned(in);
        break;
    case DW_LNS_set_column:
        row->column = (uint32_t)eh_read_unsigned(in);
        break;
    case DW_LNS_negate_stmt:
        break;
    case DW_LNS_const_add_pc:
        row->address += special_advance(header, UINT8_MAX);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_u16(in);
        break;
    default:
        for (uint8_t i = 0; i < header->operand_counts.data[opcode - 1]; i++)
            eh_read_unsigned(in);
    }
    return LINE_NOTHING;
}

/* Runs up to the next row. Its callers are flattened, so that the cursor and the row stay in registers. */
static inline enum line_event next_row(const struct line_header *header, struct cursor *in,
                                       struct line_row *row)
{
    row->discriminator = 0;
    while (cursor_left(in)) {
        uint8_t opcode = cursor_u8(in);
        if (opcode >= header->opcode_base) {
            row->address += special_advance(header, opcode);
            row->line +=
                (uint32_t)(header->line_base + (uint8_t)(opcode - header->opcode_base) % header->line_range);
            return LINE_ROW;
        }
        enum line_event event = run_standard(header, in, opcode, row);
        if (event != LINE_NOTHING)
            return event;
    }
    return LINE_PROGRAM_END;
}

/* Makes the marks from `first` on findable, unless the linker discarded their code. */
static void end_sequence(struct line_table *table, uint32_t first, uint64_t end)
{
    const struct line_mark *marks = table->marks.items;
    if (first == table->marks.count || marks[first].row.address < table->header.sections->code_start ||
        marks[first].row.address >= end) {
        table->marks.count = first;
        return;
    }
    for (uint32_t i = first; i < table->marks.count; i++)
        range_table_add(&table->ranges, marks[i].row.address,
                        i + 1 < table->marks.count ? marks[i + 1].row.address : end, i);
}

__attribute__((flatten)) static bool leave_marks(struct line_table *table)
{
    const struct line_header header = table->header;
    struct cursor in = header.program;
    struct line_row row = first_row;
    uint32_t first_mark = 0;
    size_t rows = 0;
    for (enum line_event event; (event = next_row(&header, &in, &row)) != LINE_PROGRAM_END;) {
        if (event == LINE_SEQUENCE_END) {
            end_sequence(table, first_mark, row.address);
            first_mark = table->marks.count;
            row = first_row;
            rows = 0;
        } else if (rows++ % ROWS_BETWEEN_MARKS == 0 &&
                   !vector_push(&table->marks, (struct line_mark){row, cursor_offset(&in)})) {
            return false;
        }
    }
    table->is_damaged = cursor_overran(&in) || rows > 0;
    return true;
}

bool line_table_read(struct line_table *table, const struct dwarf_sections *sections, uint64_t offset)
{
    *table = (struct line_table){0};
    table->is_damaged = !line_header_read(&table->header, sections, offset);
    bool ok = table->is_damaged || leave_marks(table);
    return range_table_finish(&table->ranges) && ok;
}

__attribute__((flatten)) bool line_table_find(const struct line_table *table, uint64_t address,
                                              struct line_row *row)
{
    uint32_t mark = range_table_find(&table->ranges, address, LOWEST_OWNER);
    if (mark == NO_INDEX)
        return false;
    struct cursor in = table->header.program;
    cursor_seek(&in, table->marks.items[mark].next);
    struct line_row next = table->marks.items[mark].row;
    do
        *row = next;
    while (next_row(&table->header, &in, &next) == LINE_ROW && next.address <= address);
    return true;
}

__attribute__((flatten)) bool line_table_visit(const struct line_table *table,
                                               bool (*visit)(void *context, uint64_t address), void *context)
{
    const struct line_header header = table->header;
    struct cursor in = header.program;
    struct line_row row = first_row;
    for (enum line_event event;
         table->marks.count && (event = next_row(&header, &in, &row)) != LINE_PROGRAM_END;) {
        if (!visit(context, row.address))
            return false;
        if (event == LINE_SEQUENCE_END)
            row = first_row;
    }
    return true;
}

void line_table_free(struct line_table *table)
{
    vector_free(&table->marks);
    range_table_free(&table->ranges);
}
