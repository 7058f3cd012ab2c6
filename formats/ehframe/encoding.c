/* Decodes the pointers of .eh_frame and .eh_frame_hdr. */
#include "formats/ehframe/encoding.h"

static uint64_t read_value(struct cursor *in, uint8_t encoding)
{
    switch (encoding & EH_POINTER_FORMAT_MASK) {
    case EH_POINTER_S32:
        return (uint64_t)(int32_t)cursor_u32(in);
    case EH_POINTER_U32:
        return cursor_u32(in);
    case EH_POINTER_S16:
        return (uint64_t)(int16_t)cursor_u16(in);
    case EH_POINTER_U16:
        return cursor_u16(in);
    case EH_POINTER_NATIVE:
    case EH_POINTER_SIGNED_NATIVE:
    case EH_POINTER_U64:
    case EH_POINTER_S64:
        return cursor_u64(in);
    case EH_POINTER_ULEB128:
        return eh_read_unsigned(in);
    case EH_POINTER_SLEB128:
        return eh_read_signed(in);
    default:
        cursor_fail(in);
        return 0;
    }
}

uint64_t eh_read_pointer(struct cursor *in, uint8_t encoding, uint64_t cursor_address, uint64_t data_address)
{
    uint64_t field_address = cursor_address + cursor_offset(in);
    switch (encoding & (EH_POINTER_BASE_MASK | EH_POINTER_INDIRECT)) {
    case EH_POINTER_FROM_FIELD:
        return field_address + read_value(in, encoding);
    case EH_POINTER_FROM_DATA:
        return data_address + read_value(in, encoding);
    case EH_POINTER_ABSOLUTE:
    case EH_POINTER_FROM_TEXT:
    case EH_POINTER_FROM_FUNCTION:
        return read_value(in, encoding);
    case EH_POINTER_ALIGNED:
        cursor_skip(in, -field_address % sizeof(uint64_t));
        return read_value(in, encoding);
    default:
        cursor_fail(in);
        return 0;
    }
}

void eh_skip_pointer(struct cursor *in, uint8_t encoding, uint64_t cursor_address)
{
    if (encoding != EH_POINTER_OMITTED)
        eh_read_pointer(in, (uint8_t)(encoding & ~EH_POINTER_INDIRECT), cursor_address, 0);
}
