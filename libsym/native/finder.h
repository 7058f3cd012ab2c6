/* Finds the files of a module on this machine. */
#pragma once

#include "libsym/native/modules.h"

/* Opens the module's binary, or else sets its problem. Each path that is tried is traced. */
void find_module_files(struct module *module, const struct origin *origin, struct report *report);
