/* What the reader and the writer of GSYM share. */
#pragma once

#include "formats/gsym/gsym.h"

#define GSYM_MAGIC UINT32_C(0x4753594d)
#define NOTES_MAGIC "JD2FFIDX"

enum {
    GSYM_VERSION = 1,
    GSYM_HEADER_SIZE = 48,
    GSYM_UUID_SIZE = 20,
    NOTES_VERSION = 1,
    NOTES_SIZE = 72,
    NOTES_CHECKSUM_FROM_END = 12, /* it covers all that is before it */
};

enum part_type {
    PART_END,
    PART_LINES,
    PART_INLINES,
};

enum line_opcode {
    LINES_END,
    LINES_SET_FILE,
    LINES_ADVANCE_ADDRESS, /* and add a row */
    LINES_ADVANCE_LINE,
    LINES_FIRST_SPECIAL,
};

enum detail_flag {
    DETAIL_HAS_NAME = 1 << 0,   /* the entry's name is its symbol's */
    DETAIL_HAS_FRAMES = 1 << 1, /* and an exact index has all their facts */
};

/* An entry's head. `details` is empty if it has none. */
struct gsym_entry {
    uint64_t start;
    uint64_t size;
    uint32_t name;
    struct cursor parts;
    struct cursor details; /* after the symbol */
    unsigned flags;
    struct gsym_symbol symbol;
};

/* False if it is damaged. */
bool gsym_read_entry(const struct gsym *gsym, uint32_t index, struct gsym_entry *entry);

/* NULL for 0, and for an offset outside the table. */
static inline const char *gsym_text(const struct gsym *gsym, uint64_t offset)
{
    return offset && offset < gsym->strings.size ? (const char *)gsym->strings.data + offset : NULL;
}
