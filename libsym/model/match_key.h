/* What stays the same of a function's spelling from one build to the next. */
#pragma once

#include "formats/base/arena.h"

/* A frame's label in collapsed stacks, less its folder, line number, module version and compiler clone
 * suffixes. NULL when memory runs out. */
const char *match_key(struct arena *arena, const char *label);
