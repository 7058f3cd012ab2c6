/* Reads DWARF's lengths and forms. */
#include "formats/dwarf/numbers.h"

struct cursor dwarf_read_contribution(struct cursor *in, struct dwarf_encoding *encoding)
{
    uint64_t length = cursor_u32(in);
    encoding->offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    return cursor_part(in, length == UINT32_MAX ? cursor_u64(in) : length);
}

/* The forms whose size is the same in every unit, and is not 0. */
static const uint8_t fixed_sizes[] = {
    [DW_FORM_flag] = 1,     [DW_FORM_data1] = 1,   [DW_FORM_data2] = 2,    [DW_FORM_data4] = 4,
    [DW_FORM_data8] = 8,    [DW_FORM_data16] = 16, [DW_FORM_ref1] = 1,     [DW_FORM_ref2] = 2,
    [DW_FORM_ref4] = 4,     [DW_FORM_ref8] = 8,    [DW_FORM_addrx1] = 1,   [DW_FORM_addrx2] = 2,
    [DW_FORM_addrx3] = 3,   [DW_FORM_addrx4] = 4,  [DW_FORM_strx1] = 1,    [DW_FORM_strx2] = 2,
    [DW_FORM_strx3] = 3,    [DW_FORM_strx4] = 4,   [DW_FORM_ref_sup4] = 4, [DW_FORM_ref_sup8] = 8,
    [DW_FORM_ref_sig8] = 8,
};

unsigned dwarf_form_size(uint64_t form, struct dwarf_encoding encoding)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_GNU_ref_alt:
        return encoding.offset_size;
    default:
        return form < sizeof fixed_sizes && fixed_sizes[form] ? fixed_sizes[form] : VARYING_SIZE;
    }
}

static uint64_t read_three_bytes(struct cursor *in)
{
    bool is_big_endian = in->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint64_t first = cursor_u8(in);
    uint64_t rest = cursor_u16(in);
    return is_big_endian ? first << 16 | rest : rest << 8 | first;
}

static uint64_t pass_block(struct cursor *in, uint64_t size)
{
    cursor_skip(in, size);
    return 0;
}

static uint64_t read_varying(struct cursor *in, uint64_t form)
{
    size_t start = cursor_offset(in);
    switch (form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_addrx:
    case DW_FORM_strx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return eh_read_unsigned(in);
    case DW_FORM_sdata:
        return eh_read_signed(in);
    case DW_FORM_string:
        cursor_string(in);
        return start;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return pass_block(in, eh_read_unsigned(in));
    case DW_FORM_block1:
        return pass_block(in, cursor_u8(in));
    case DW_FORM_block2:
        return pass_block(in, cursor_u16(in));
    case DW_FORM_block4:
        return pass_block(in, cursor_u32(in));
    default:
        cursor_fail(in);
        return 0;
    }
}

uint64_t dwarf_read_form(struct cursor *in, uint64_t form, struct dwarf_encoding encoding)
{
    unsigned size = dwarf_form_size(form, encoding);
    if (size == VARYING_SIZE)
        return read_varying(in, form);
    if (size == 0 || size > sizeof(uint64_t))
        return pass_block(in, size);
    return size == 3 ? read_three_bytes(in) : dwarf_read_sized(in, size);
}
