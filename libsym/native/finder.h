/* Finds the files of a module on this machine. Each path that is tried is traced. */
#pragma once

#include "libsym/native/modules.h"

/* Opens the module's binary alone, or else sets its problem. */
void find_module_binary(struct finder *finder, struct module *module, const struct origin *origin);

/* Adds to an open binary whichever debug files the options call for. Files of another build are reported. */
void find_debug_files(struct finder *finder, struct binary *binary);

void finder_free(struct finder *finder);
