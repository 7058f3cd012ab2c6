/* Reads .debug_addr, .debug_ranges, .debug_rnglists and .debug_aranges. */
#include "formats/dwarf/addresses.h"

#include "formats/base/limits.h"

static uint64_t largest_address(struct dwarf_encoding encoding)
{
    return encoding.address_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
}

/* Linkers mark discarded code with 0, 1, -1 or -2. */
static bool is_kept(const struct address_bases *bases, uint64_t address)
{
    return address >= bases->program->code_start && address < largest_address(bases->encoding) - 1;
}

static bool read_indexed_address(const struct address_bases *bases, uint64_t index, uint64_t *address)
{
    struct cursor in = dwarf_cursor(bases->program, DEBUG_ADDR, bases->address_table);
    cursor_array(&in, index, bases->encoding.address_size);
    *address = dwarf_read_sized(&in, bases->encoding.address_size);
    return !cursor_overran(&in);
}

static bool is_index(uint32_t form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

bool dwarf_address(const struct address_bases *bases, struct dwarf_value value, uint64_t *address)
{
    *address = value.number;
    return !is_index(value.form) || read_indexed_address(bases, value.number, address);
}

struct range_list {
    struct range_table *table;
    uint32_t owner;
    const struct address_bases *bases;
    uint64_t base;
    bool is_base_discarded; /* then offsets from it may reach real code */
    uint64_t bytes_read;
};

static void add_range(const struct range_list *list, uint64_t start, uint64_t end)
{
    if (is_kept(list->bases, start))
        range_table_add(list->table, start, end, list->owner);
}

static void add_offsets(const struct range_list *list, uint64_t start, uint64_t end)
{
    if (!list->is_base_discarded)
        add_range(list, list->base + start, list->base + end);
}

static void set_base(struct range_list *list, uint64_t base)
{
    list->base = base;
    list->is_base_discarded = !is_kept(list->bases, base);
}

static bool read_old_list(struct range_list *list, uint64_t offset)
{
    struct dwarf_encoding encoding = list->bases->encoding;
    struct cursor in = dwarf_cursor(list->bases->program, DEBUG_RANGES, list->bases->split_ranges + offset);
    for (;;) {
        uint64_t start = dwarf_read_sized(&in, encoding.address_size);
        uint64_t end = dwarf_read_sized(&in, encoding.address_size);
        list->bytes_read += (uint64_t)2 * encoding.address_size;
        if (cursor_overran(&in) || (start == 0 && end == 0))
            return !cursor_overran(&in);
        if (start != largest_address(encoding)) {
            add_offsets(list, start, end);
            continue;
        }
        set_base(list, end);
        if (end == 0) /* In this section, it makes the ranges that follow absolute. */
            list->is_base_discarded = false;
    }
}

static uint64_t read_list_address(const struct range_list *list, struct cursor *in, uint8_t kind)
{
    if (kind > DW_RLE_startx_length)
        return dwarf_read_sized(in, list->bases->encoding.address_size);
    uint64_t address;
    if (!read_indexed_address(list->bases, eh_read_unsigned(in), &address))
        cursor_fail(in);
    return address;
}

static void read_list_entry(struct range_list *list, struct cursor *in, uint8_t kind)
{
    uint64_t start = kind == DW_RLE_offset_pair ? eh_read_unsigned(in) : read_list_address(list, in, kind);
    switch (kind) {
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
        set_base(list, start);
        break;
    case DW_RLE_offset_pair:
        add_offsets(list, start, eh_read_unsigned(in));
        break;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
        add_range(list, start, read_list_address(list, in, kind));
        break;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
        add_range(list, start, start + eh_read_unsigned(in));
        break;
    default:
        cursor_fail(in);
    }
}

static bool read_list(struct range_list *list, struct dwarf_value value)
{
    const struct address_bases *bases = list->bases;
    struct cursor in = dwarf_cursor(bases->entries, DEBUG_RNGLISTS, 0);
    if (value.form == DW_FORM_rnglistx) {
        cursor_skip(&in, bases->list_table);
        cursor_array(&in, value.number, bases->encoding.offset_size);
        value.number = bases->list_table + dwarf_read_sized(&in, bases->encoding.offset_size);
    }
    cursor_seek(&in, value.number);
    size_t left = cursor_left(&in);
    for (uint8_t kind; !cursor_overran(&in) && (kind = cursor_u8(&in)) != DW_RLE_end_of_list;)
        read_list_entry(list, &in, kind);
    list->bytes_read = left - cursor_left(&in);
    return !cursor_overran(&in);
}

bool dwarf_may_read_more(uint64_t bytes_read, uint64_t section_size)
{
    return bytes_read <= FREE_LIST_BYTES + MOST_LIST_PASSES * section_size;
}

bool dwarf_add_extent(struct range_table *table, uint32_t owner, const struct address_bases *bases,
                      const struct code_extent *extent, uint64_t *list_bytes_read)
{
    struct range_list list = {.table = table, .owner = owner, .bases = bases, .base = bases->address};
    if (extent->low.form && extent->high.form) {
        uint64_t start;
        uint64_t end;
        if (!dwarf_address(bases, extent->low, &start) || !dwarf_address(bases, extent->high, &end))
            return false;
        bool is_length = extent->high.form != DW_FORM_addr && !is_index(extent->high.form);
        add_range(&list, start, is_length ? start + end : end);
        return true;
    }
    if (!extent->ranges.form)
        return true;
    if (!dwarf_may_read_more(*list_bytes_read,
                             bases->program->of[DEBUG_RANGES].size + bases->entries->of[DEBUG_RNGLISTS].size))
        return false;
    bool ok = bases->encoding.version < 5 ? read_old_list(&list, extent->ranges.number)
                                          : read_list(&list, extent->ranges);
    *list_bytes_read += list.bytes_read;
    return ok;
}

uint64_t dwarf_start_arange_set(struct cursor *in, struct cursor *set, struct dwarf_encoding *encoding)
{
    size_t start = cursor_offset(in);
    *set = dwarf_read_contribution(in, encoding);
    encoding->version = cursor_u16(set);
    uint64_t unit = dwarf_read_sized(set, encoding->offset_size);
    encoding->address_size = cursor_u8(set);
    cursor_skip(set, 1); /* the size of a segment selector */
    size_t header_size = cursor_offset(in) - start - cursor_left(set);
    cursor_skip(set, -header_size & (2U * encoding->address_size - 1));
    return unit;
}

bool dwarf_add_arange_set(struct range_table *table, uint32_t owner, const struct dwarf_sections *sections,
                          struct cursor set, struct dwarf_encoding encoding)
{
    struct address_bases bases = {.program = sections, .encoding = encoding};
    struct range_list list = {.table = table, .owner = owner, .bases = &bases};
    while (cursor_left(&set)) {
        uint64_t start = dwarf_read_sized(&set, encoding.address_size);
        add_range(&list, start, start + dwarf_read_sized(&set, encoding.address_size));
    }
    return !cursor_overran(&set);
}
