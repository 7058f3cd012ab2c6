/* Spells names that another tool has demangled as demangle.h does. */
#pragma once

#include "formats/base/arena.h"

/* Without its hash and escapes. NULL if it has no hash, and when memory runs out. */
const char *respell_rust(struct arena *arena, struct bytes name);

/* The part of a C++ name that DEMANGLE_NAME_ONLY gives. It is empty unless that takes more than cutting off
 * the arguments and a `const`. */
struct bytes respell_name_only(struct bytes name);
