/* Decodes the pointers of .eh_frame and .eh_frame_hdr. */
#include "formats/ehframe/encoding.h"

static uint64_t read_value(struct cursor *in, uint8_t encoding)
{
    switch (encoding & EH_POINTER_FORMAT_MASK) {
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(in);
    case DW_EH_PE_udata4:
        return cursor_u32(in);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_u16(in);
    case DW_EH_PE_udata2:
        return cursor_u16(in);
    case DW_EH_PE_absptr:
    case DW_EH_PE_signed:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(in);
    case DW_EH_PE_uleb128:
        return eh_read_unsigned(in);
    case DW_EH_PE_sleb128:
        return eh_read_signed(in);
    default:
        cursor_fail(in);
        return 0;
    }
}

uint64_t eh_read_pointer(struct cursor *in, uint8_t encoding, uint64_t cursor_address, uint64_t data_address)
{
    uint64_t field_address = cursor_address + cursor_offset(in);
    switch (encoding & (EH_POINTER_BASE_MASK | DW_EH_PE_indirect)) {
    case DW_EH_PE_pcrel:
        return field_address + read_value(in, encoding);
    case DW_EH_PE_datarel:
        return data_address + read_value(in, encoding);
    case DW_EH_PE_absptr:
    case DW_EH_PE_textrel:
    case DW_EH_PE_funcrel:
        return read_value(in, encoding);
    case DW_EH_PE_aligned:
        cursor_skip(in, -field_address % sizeof(uint64_t));
        return read_value(in, encoding);
    default:
        cursor_fail(in);
        return 0;
    }
}
