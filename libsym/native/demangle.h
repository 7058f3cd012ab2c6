/* C++ and Rust names as their source spells them. */
#pragma once

#include "formats/base/arena.h"

/* The demangled name, or NULL if `name` is not mangled. `has_arguments` is set for C++. */
const char *demangle(struct arena *arena, struct bytes name, bool *has_arguments);
