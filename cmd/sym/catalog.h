/* Finds the module that a debug name and a breakpad id stand for. */
#pragma once

#include "libsym/api/module.h"

struct catalog {
    struct finder *finder;
    const text_list *files; /* named by the user, and tried first */
    unsigned jobs;
};

/* Fails unless each of the files is a binary. */
int catalog_check(const struct catalog *catalog, struct error *err);

/* Sets `*module` to one that the caller closes, or to NULL, with a warning, if no file has that id. */
int catalog_open(const struct catalog *catalog, const char *name, const char *breakpad_id,
                 sym_module **module, struct error *err);
