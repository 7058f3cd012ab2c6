/* Demangles the names of JIT code. Runtimes that compile through LLVM, or run WebAssembly, log mangled ones.
 */
#pragma once

#include "formats/base/arena.h"
#include "libsym/jit/names.h"

/* The runtime's name with its mangled part spelled out. NULL if it has none, or the arena runs out of memory.
 */
const char *jit_names_demangle(struct arena *arena, struct bytes name);

/* As jit_describe, and demangles the function's name. */
void jit_names_describe(struct string_table *strings, const struct jit_runtime *runtime,
                        const struct jit_code *code, struct profile_function *function,
                        struct profile_frame *frame);
