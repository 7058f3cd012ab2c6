/* A core file as a target. */
#pragma once

#include "libsym/native/modules.h"
#include "libsym/python/target.h"

/* A core leaves out the memory that binaries hold, so those are looked for through `modules`. All three
 * arguments must outlive the target. The error names the file. */
struct target *core_target_open(const char *path, struct bytes contents, struct module_table *modules,
                                struct error *err);
