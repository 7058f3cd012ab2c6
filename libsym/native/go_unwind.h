/* How the frames of a Go program are left. */
#pragma once

#include "formats/golang/golang.h"
#include "libsym/unwind/rule.h"

/* `address` is as in the file. NULL outside Go's own code, and when memory runs out. */
const struct unwind_rule *go_unwind_rule(struct go_table *table, enum architecture architecture,
                                         uint64_t address, struct arena *arena);
