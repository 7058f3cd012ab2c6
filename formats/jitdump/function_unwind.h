/* Gives one function of a module's unwind table a record of its own, in the form that perf inject takes. */
#pragma once

#include "formats/base/arena.h"
#include "formats/ehframe/entry.h"
#include "formats/jitdump/record.h"

/* `fde` starts where the code does. False if the entry is unlike any that a compiler writes, or if the arena
 * runs out of memory. */
bool jitdump_function_unwind(const struct eh_fde *fde, uint64_t code_size, struct arena *arena,
                             struct jitdump_unwind *unwind);
