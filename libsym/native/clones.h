/* The copies and pieces that a compiler makes of a function, such as f.constprop.0 and f.cold. */
#pragma once

#include "libsym/native/symbol_table.h"

/* The start of `name` that names the function itself. It may be mangled or not. */
struct bytes clones_original(struct bytes name);

/* Whether a name that looks like a clone's may also be that of a Go function, as main.cold may. */
bool clones_may_be_go(struct bytes name);

/* The symbol that shows a program to be in Go, or NULL. */
const struct symbol *clones_go_mark(const symbol_table *symbols);
