/* Takes apart the names that runtimes give their code. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/jit/jit_file.h"

/* JavaScriptCore starts every name with this. */
#define JIT_JSC_PREFIX "JSC-"

struct jit_runtime;

/* The runtime that a mapped file such as libjvm.so shows a process to be running, or NULL. */
const struct jit_runtime *jit_runtime_of_module(const char *module_name);

/* Fills in the function that `code` belongs to, and the tier of a frame in it; lines.h adds the line.
 * `runtime` is NULL if the process's mappings gave no hint. */
void jit_describe(struct string_table *strings, const struct jit_runtime *runtime,
                  const struct jit_code *code, struct profile_function *function,
                  struct profile_frame *frame);
