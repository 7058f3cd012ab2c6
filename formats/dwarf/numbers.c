/* Reads DWARF's lengths and numeric forms. */
#include "formats/dwarf/numbers.h"

struct cursor debug_read_contribution(struct cursor *in, struct debug_encoding *encoding)
{
    uint64_t length = cursor_u32(in);
    encoding->offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    return cursor_part(in, length == UINT32_MAX ? cursor_u64(in) : length);
}

static uint64_t read_three_bytes(struct cursor *in)
{
    bool is_big_endian = in->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint64_t first = cursor_u8(in);
    uint64_t rest = cursor_u16(in);
    return is_big_endian ? first << 16 | rest : rest << 8 | first;
}

uint64_t debug_read_form(struct cursor *in, uint64_t form, struct debug_encoding encoding)
{
    switch (form) {
    case DW_FORM_data1:
    case DW_FORM_addrx1:
        return cursor_u8(in);
    case DW_FORM_data2:
    case DW_FORM_addrx2:
        return cursor_u16(in);
    case DW_FORM_addrx3:
        return read_three_bytes(in);
    case DW_FORM_data4:
    case DW_FORM_addrx4:
        return cursor_u32(in);
    case DW_FORM_data8:
        return cursor_u64(in);
    case DW_FORM_udata:
    case DW_FORM_addrx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_rnglistx:
        return eh_read_unsigned(in);
    case DW_FORM_sdata:
        return eh_read_signed(in);
    case DW_FORM_addr:
        return debug_read_sized(in, encoding.address_size);
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return debug_read_sized(in, encoding.offset_size);
    default:
        cursor_fail(in);
        return 0;
    }
}
