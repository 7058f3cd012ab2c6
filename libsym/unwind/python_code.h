/* Steps out of anonymous code in CPython, where no record says what it is: a perf trampoline, code from
 * CPython's own JIT, or code from a library's. */
#pragma once

#include "libsym/unwind/step.h"

enum python_place {
    IN_GENERATED_CODE,
    IN_ANY_FILE,
    IN_INTERPRETER,
    IN_JIT_ENTRY, /* the interpreter's function that calls JIT code, from 3.15 on */
};

struct python_evidence {
    unsigned minor_version; /* 0 if it is not known */
    bool has_called_interpreter;
    bool (*returns_into)(void *context, uint64_t return_address, enum python_place place);
    void *context;
};

enum unwind_result unwind_step_python_code(struct unwind_state *state,
                                           const struct python_evidence *evidence);
