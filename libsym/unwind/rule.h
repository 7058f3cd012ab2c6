/* How to get from a frame to its caller, compiled once for an address and used for every sample. */
#pragma once

#include "formats/base/architecture.h"
#include "formats/base/arena.h"
#include "formats/ehframe/ehframe.h"

struct unwind_rule;

/* The rule that `table` gives for `address`, allocated in `arena`, or NULL if it gives none that can be
 * used. The rule may point into the table's bytes. For a return address, pass the address less one. */
const struct unwind_rule *unwind_rule_from_table(enum architecture architecture, const struct eh_frame *table,
                                                 uint64_t address, struct arena *arena);

/* The rule of last resort: follow the frame pointer, if it points into the stack. Never NULL. */
const struct unwind_rule *unwind_rule_frame_pointer(enum architecture architecture);

/* The rule in a PLT stub that no table covers; NULL where there is no single one. */
const struct unwind_rule *unwind_rule_stub(enum architecture architecture);

/* The rule at `offset` in `code`, if a signal handler returns there; else NULL. */
const struct unwind_rule *unwind_rule_signal_return(enum architecture architecture, struct bytes code,
                                                    size_t offset);

/* The rule at `offset` in a CPython perf trampoline of `size` bytes; NULL if none has that size. */
const struct unwind_rule *unwind_rule_python_trampoline(enum architecture architecture, uint64_t size,
                                                        uint64_t offset);

/* A user-space return address without its pointer-authentication signature. UINT64_MAX gives the mask. */
uint64_t unwind_code_address(enum architecture architecture, uint64_t address);

/* The frame has no caller: it is the start of a process or a thread. */
bool unwind_rule_is_outermost(const struct unwind_rule *rule);

/* The code is what a signal handler returns to. No call precedes it. */
bool unwind_rule_is_signal_frame(const struct unwind_rule *rule);

/* At this address the frame pointer is the function's own, so the kernel's walk finds its caller. */
bool unwind_rule_keeps_frame_pointer(const struct unwind_rule *rule);
