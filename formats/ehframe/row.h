/* One row of the call frame table: where the caller's registers are, at one address. The canonical frame
 * address (CFA) is the stack pointer as it was before the call. */
#pragma once

#include "formats/base/cursor.h"

enum {
    CFI_REGISTER_COUNT = 32, /* rules for higher numbers, which are not integer registers, are dropped */
};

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
