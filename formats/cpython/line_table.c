/* Decodes co_lnotab, the co_linetable of 3.10, and the location table that followed it. Lines are added up
 * modulo 2^32, so that a damaged table cannot overflow. */
#include "formats/cpython/line_table.h"

enum {
    NO_LINE_STEP = -128,
    CODE_UNIT_SIZE = 2,
    ENTRY_MARK = 0x80,
    VARINT_BITS = 6,
    VARINT_CONTINUES = 1 << VARINT_BITS,
};

enum location_form {
    FORM_SAME_LINE = 10, /* it and the next two move on by 0, 1 and 2 lines; those before it by none */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NONE = 15,
};

/* Each pair says how far on the next line starts. */
static uint32_t line_by_starts(struct cursor in, uint32_t line, int64_t offset)
{
    for (int64_t start = 0; cursor_left(&in) >= 2;) {
        start += cursor_u8(&in);
        if (start > offset)
            break;
        line += (uint32_t)(int8_t)cursor_u8(&in);
    }
    return line;
}

/* Each pair gives the length of a range, and the step to its line. */
static uint32_t line_by_ranges(struct cursor in, uint32_t line, int64_t offset)
{
    for (int64_t end = 0; cursor_left(&in) >= 2;) {
        end += cursor_u8(&in);
        int8_t step = (int8_t)cursor_u8(&in);
        line += step == NO_LINE_STEP ? 0 : (uint32_t)step;
        if (end > offset)
            return step == NO_LINE_STEP ? 0 : line;
    }
    return 0;
}

static uint32_t read_signed_varint(struct cursor *in)
{
    uint32_t value = 0;
    uint8_t byte = VARINT_CONTINUES;
    for (unsigned shift = 0; byte & VARINT_CONTINUES && shift < 32; shift += VARINT_BITS) {
        byte = cursor_u8(in);
        value |= (uint32_t)(byte % VARINT_CONTINUES) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has the top bit set, so its columns need no decoding. */
static uint32_t line_by_locations(struct cursor in, uint32_t line, int64_t offset)
{
    for (int64_t end = 0; cursor_left(&in);) {
        uint8_t head = cursor_u8(&in);
        if (!(head & ENTRY_MARK))
            continue;
        unsigned form = head >> 3 & 0xf;
        end += (head % 8 + 1) * CODE_UNIT_SIZE;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += read_signed_varint(&in);
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
        if (end > offset)
            return form == FORM_NONE ? 0 : line;
    }
    return 0;
}

uint32_t cpython_line_at(unsigned minor_version, struct bytes table, uint32_t first_line, int64_t offset)
{
    struct cursor in = cursor_over(table, false);
    if (offset < 0)
        return first_line;
    if (minor_version < 10)
        return line_by_starts(in, first_line, offset);
    return minor_version == 10 ? line_by_ranges(in, first_line, offset)
                               : line_by_locations(in, first_line, offset);
}
