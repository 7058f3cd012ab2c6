/* Gives modules the files, and the verdicts on them, that a bundle holds. */
#pragma once

#include "libsym/native/modules.h"

struct bundle;

/* The keys under which a manifest names a module's files. */
extern const char *const bundle_role_keys[BINARY_ROLE_COUNT];

/* What tells a module from the others in a manifest. NULL when memory runs out. */
const char *bundle_module_key(struct arena *arena, const struct module *module);

/* Makes the bundle a provider of the table, which it must outlive. Does nothing if it is NULL. False when
 * memory runs out. */
bool bundle_provide_symbols(struct module_table *table, const struct bundle *bundle);
