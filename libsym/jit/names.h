/* Takes apart the names that runtimes give their code. */
#pragma once

#include "formats/profile/profile.h"

/* The function, and the tier that compiled it, that a dump or a map calls `name`. */
void jit_describe_name(struct string_table *strings, struct bytes name, struct profile_function *function,
                       uint32_t *tier);
