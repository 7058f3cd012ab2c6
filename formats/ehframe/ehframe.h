/* Finds the call frame information that covers an address, in .eh_frame or .debug_frame data. */
#pragma once

#include "formats/base/cursor.h"

enum {
    CFI_REGISTER_COUNT = 32, /* rules for higher numbers, which are not integer registers, are dropped */
};

/* The canonical frame address (CFA) is the stack pointer as it was before the call. */
enum cfi_rule_kind {
    CFI_UNSPECIFIED, /* the calling convention decides */
    CFI_UNDEFINED,
    CFI_SAME_VALUE,
    CFI_AT_OFFSET,     /* saved at CFA + offset */
    CFI_IS_OFFSET,     /* equal to CFA + offset */
    CFI_IN_REGISTER,   /* held by another register */
    CFI_AT_EXPRESSION, /* saved at the address that the expression gives */
    CFI_IS_EXPRESSION, /* equal to what the expression gives */
};

struct cfi_rule {
    enum cfi_rule_kind kind;
    uint32_t expression_size;
    union {
        int64_t offset;
        uint64_t source_register;
        const uint8_t *expression; /* points into the table's bytes */
    };
};

enum cfi_cfa_kind {
    CFI_CFA_UNDEFINED,
    CFI_CFA_REGISTER, /* register + offset */
    CFI_CFA_EXPRESSION,
};

struct cfi_cfa {
    enum cfi_cfa_kind kind;
    uint64_t base_register;
    int64_t offset;
    struct bytes expression;
};

/* One row of the call frame table: where the caller's registers are, at one address. */
struct cfi_row {
    struct cfi_cfa cfa;
    uint32_t return_register; /* below CFI_REGISTER_COUNT */
    bool is_signal_frame;
    struct cfi_rule registers[CFI_REGISTER_COUNT]; /* by DWARF number */
};

static inline struct bytes cfi_rule_expression(const struct cfi_rule *rule)
{
    return bytes_of(rule->expression, rule->expression_size);
}

/* Immutable once open, so threads may share it. */
struct eh_frame;

/* Addresses are in whatever space look-ups will use: an ELF file's own, or a process's for JIT code. */
struct eh_frame_sections {
    struct bytes frame; /* .eh_frame; may run on past its terminator when only a segment is known */
    uint64_t frame_address;
    struct bytes header; /* .eh_frame_hdr; without a usable one, the frame section is indexed on opening */
    uint64_t header_address;
    bool is_32_bit;
    bool is_debug_frame; /* `frame` is .debug_frame, which has no address and no header */
    uint64_t code_start; /* entries below it describe code that the linker discarded */
};

/* The bytes must outlive the result. Damaged entries cover nothing. NULL when memory runs out. */
struct eh_frame *eh_frame_open(const struct eh_frame_sections *sections);

/* Whether entries were skipped. That is known only of a table that has no header to search. */
bool eh_frame_is_damaged(const struct eh_frame *table);

void eh_frame_close(struct eh_frame *table);

/* The rules in force at `address`. False if no sound entry covers it. Does not allocate. */
bool eh_frame_find_row(const struct eh_frame *table, uint64_t address, struct cfi_row *row);

/* The code of the entry that covers `address`. False if there is none. */
bool eh_frame_function_bounds(const struct eh_frame *table, uint64_t address, uint64_t *start,
                              uint64_t *size);

/* Where a header says that .eh_frame is, for files without section headers. */
bool eh_frame_address_from_header(struct bytes header, uint64_t header_address, uint64_t *frame_address);
