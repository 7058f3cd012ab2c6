/* C++, Rust and OCaml names as their source spells them. */
#pragma once

#include "formats/base/arena.h"

enum demangle_style {
    DEMANGLE_FULL,
    DEMANGLE_NAME_ONLY, /* without arguments or return type, as perf prints it */
};

/* The demangled name, or NULL if `name` is not mangled. */
const char *demangle_name(struct arena *arena, struct bytes name, enum demangle_style style);
