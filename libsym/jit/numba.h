/* numba mangles a Python function's name as if it were C++, with tags that mean nothing to a reader. */
#pragma once

#include "formats/base/arena.h"

/* The name as Python spells it, such as `module.Class.method`, whatever types it was compiled for. Code that
 * only converts arguments for it is `module.f [cpython wrapper]` or the like, and sets `is_wrapper`. NULL if
 * the name is not numba's, or the arena runs out of memory. */
const char *numba_name(struct arena *arena, struct bytes name, bool *is_wrapper);
