/* Derives unwind rules from x86-64 instructions, for code that comes without any. docs/unwinding.md gives the
 * method. One thread uses a deriver at a time, and no answer depends on the questions before it. */
#pragma once

#include "formats/disassembly/x86.h"
#include "libsym/unwind/rule.h"

struct function_bounds {
    uint64_t start;
    uint64_t end;
    bool is_called; /* false for a part that the compiler moved out of its function */
};

/* What is known of the code. */
struct derive_source {
    /* From the address on. Empty where there is no code. */
    struct bytes (*code_at)(void *context, uint64_t address);
    /* False, with the bounds left alone, if no symbol covers the address. */
    bool (*find_function)(void *context, uint64_t address, struct function_bounds *bounds);
    /* Whether the word at `slot` is bound to a function such as abort. */
    bool (*never_returns)(void *context, uint64_t slot);
    void *context;
};

struct deriver;

/* The disassembler outlives the result. NULL when memory runs out. */
struct deriver *derive_new(struct disassembler *disassembler, struct derive_source source);

void derive_free(struct deriver *deriver);

/* The row for a frame that stands at `address`, or that will return to it. False if none can be derived.
 * Expressions go into `arena`, which also says if memory ran out. */
bool derive_find_row(struct deriver *deriver, uint64_t address, bool is_return_address, struct arena *arena,
                     struct cfi_row *row);

/* Whether a call instruction ends at `address`. */
bool derive_follows_call(struct deriver *deriver, uint64_t address);
