/* Evaluates the DWARF expressions of call frame information. */
#pragma once

#include "formats/ehframe/ehframe.h"
#include "formats/ehframe/encoding.h"

/* What an expression may read. */
struct cfi_context {
    const uint64_t *registers; /* CFI_REGISTER_COUNT of them, by DWARF number */
    uint32_t known_registers;  /* a bit for each */
    struct bytes memory;
    uint64_t memory_address;
    bool is_32_bit;
};

enum cfi_outcome {
    CFI_EVALUATED,
    CFI_UNREADABLE, /* it needs memory that the context lacks; the result is that address */
    CFI_FAILED,     /* it is damaged, too long or deep, or needs an unknown register or operation */
};

/* `cfa` starts the stack for a register's rule, and is NULL for the CFA's own. Does not allocate. */
enum cfi_outcome eh_evaluate(struct bytes expression, const struct cfi_context *context, const uint64_t *cfa,
                             uint64_t *result);

static inline bool cfi_read_register(const struct cfi_context *context, uint64_t number, uint64_t *value)
{
    if (number >= CFI_REGISTER_COUNT || !(context->known_registers >> number & 1))
        return false;
    *value = context->registers[number];
    return true;
}
