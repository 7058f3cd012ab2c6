/* Tells the programs that run CPython as a library from those that only link it, as perf and gdb do. */
#pragma once

#include "libsym/input/perf/select.h"
#include "libsym/resolve/raw_stacks.h"

/* Sets `is_python` for the former, once the records have their stacks. False when memory runs out. */
bool find_embedded_pythons(struct recording *recording, const struct selection *selection,
                           const struct raw_stacks *raw);
