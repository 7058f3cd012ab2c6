/* The number and pointer encodings of .eh_frame, for little-endian targets. */
#pragma once

#include <dwarf.h>

#include "formats/base/cursor.h"

/* A DW_EH_PE value has a format in the low four bits, and what the value is relative to in the next three. */
enum {
    EH_POINTER_FORMAT_MASK = 0x0f,
    EH_POINTER_BASE_MASK = 0x70,
};

static inline struct cursor eh_cursor(struct bytes input)
{
    return cursor_over(input, __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__);
}

/* Fails the cursor on a number of more than ten bytes. */
static inline uint64_t eh_read_leb128(struct cursor *in, bool is_signed)
{
    if (cursor_left(in) > 0 && *in->at < (is_signed ? 0x40 : 0x80))
        return cursor_u8(in);
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return value;
    }
    cursor_fail(in);
    return 0;
}

static inline uint64_t eh_read_unsigned(struct cursor *in)
{
    return eh_read_leb128(in, false);
}

/* In two's complement, so that arithmetic on a hostile value wraps. */
static inline uint64_t eh_read_signed(struct cursor *in)
{
    return eh_read_leb128(in, true);
}

/* An encoding that names no size has that of the target's pointers. */
static inline uint8_t eh_sized_encoding(uint8_t encoding, bool is_32_bit)
{
    if (!is_32_bit || (encoding & EH_POINTER_FORMAT_MASK) != DW_EH_PE_absptr)
        return encoding;
    return encoding | (encoding & DW_EH_PE_pcrel ? DW_EH_PE_sdata4 : DW_EH_PE_udata4);
}

/* Reads a pointer, and fails the cursor if it is indirect or its encoding is unknown. `cursor_address`
 * is the address of the cursor's first byte. `data_address` is the header's address in .eh_frame_hdr,
 * and 0 in .eh_frame, where x86 and Arm use no base for text or data. */
uint64_t eh_read_pointer(struct cursor *in, uint8_t encoding, uint64_t cursor_address, uint64_t data_address);
