/* Reads unit headers, for DWARF 2 to 5. */
#include "formats/dwarf/units.h"

#include "formats/base/sort.h"

/* False for a kind of unit that we do not know. */
static bool read_new_fields(struct cursor *in, struct unit_header *header)
{
    uint8_t kind = cursor_u8(in);
    header->encoding.address_size = cursor_u8(in);
    header->abbreviations = dwarf_read_sized(in, header->encoding.offset_size);
    header->holds_type = kind == DW_UT_type || kind == DW_UT_split_type;
    if (header->holds_type)
        cursor_skip(in, sizeof(uint64_t) + header->encoding.offset_size);
    else if (kind == DW_UT_skeleton || kind == DW_UT_split_compile)
        header->split_id = cursor_u64(in);
    return kind >= DW_UT_compile && kind <= DW_UT_split_type;
}

static bool read_fields(struct cursor *in, struct unit_header *header)
{
    struct dwarf_encoding *encoding = &header->encoding;
    encoding->version = cursor_u16(in);
    if (encoding->version >= 2 && encoding->version <= 4) {
        header->abbreviations = dwarf_read_sized(in, encoding->offset_size);
        encoding->address_size = cursor_u8(in);
    } else if (encoding->version != 5 || !read_new_fields(in, header)) {
        return false;
    }
    return !cursor_overran(in) &&
           (encoding->address_size == sizeof(uint32_t) || encoding->address_size == sizeof(uint64_t));
}

bool dwarf_file_list_units(struct dwarf_file *file)
{
    for (struct cursor in = dwarf_cursor(&file->sections, DEBUG_INFO, 0); cursor_left(&in);) {
        struct unit_header header = {.offset = cursor_offset(&in)};
        struct cursor unit = dwarf_read_contribution(&in, &header.encoding);
        bool is_padding = !cursor_overran(&in) && cursor_left(&unit) == 0;
        if (!read_fields(&unit, &header)) {
            file->has_unreadable_units |= !is_padding || file->units.count == 0;
            continue;
        }
        header.end = cursor_offset(&in);
        header.root = header.end - cursor_left(&unit);
        if (!vector_push(&file->units, header))
            return false;
    }
    return true;
}

uint32_t dwarf_file_find_unit(const struct dwarf_file *file, uint64_t offset)
{
    uint32_t row = vector_count_up_to(&file->units, offset) - 1;
    return row != NO_INDEX && offset < file->units.items[row].end ? row : NO_INDEX;
}

void dwarf_file_free(struct dwarf_file *file)
{
    dwarf_sections_free(&file->sections);
    vector_free(&file->units);
    file->has_unreadable_units = false;
}
