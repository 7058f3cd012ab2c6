/* The ways that DWARF writes a number. */
#pragma once

#include <dwarf.h>

#include "formats/ehframe/encoding.h"

enum {
    VARYING_SIZE = UINT8_MAX,
};

/* An attribute as it is stored. Its form is 0 if it is absent. */
struct dwarf_value {
    uint32_t form;
    uint64_t number;
};

struct dwarf_encoding {
    uint16_t version;
    uint8_t address_size;
    uint8_t offset_size;
};

/* Fails the cursor unless `size` is 1, 2, 4 or 8. */
static inline uint64_t dwarf_read_sized(struct cursor *in, uint64_t size)
{
    switch (size) {
    case 1:
        return cursor_u8(in);
    case 2:
        return cursor_u16(in);
    case 4:
        return cursor_u32(in);
    case 8:
        return cursor_u64(in);
    default:
        cursor_fail(in);
        return 0;
    }
}

/* Reads the length that starts a unit or table, and returns a cursor over what it covers. */
struct cursor dwarf_read_contribution(struct cursor *in, struct dwarf_encoding *encoding);

/* The bytes that each value of a form takes, or VARYING_SIZE. */
unsigned dwarf_form_size(uint64_t form, struct dwarf_encoding encoding);

/* Passes a value, and returns its constant, address, offset or index. That of a string in place is where it
 * starts in the cursor, and that of a block is 0. An unknown form fails the cursor. */
uint64_t dwarf_read_form(struct cursor *in, uint64_t form, struct dwarf_encoding encoding);
