/* Gives modules the files, and the verdicts on them, that the table's bundle holds. */
#pragma once

#include "libsym/native/modules.h"

/* What tells a module from the others in a manifest. NULL when memory runs out. */
const char *bundled_module_key(struct arena *arena, const struct module *module);

/* False if the bundle has no binary for it, and the user has named places to search. */
bool bundled_module_open(struct module_table *table, struct module *module);

/* Fills the table's `kernel`, or else its `kernel_problem`. */
void bundled_kernel_load(struct module_table *table);
