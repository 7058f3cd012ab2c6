/* Decides whether a file is the one that was recorded. A wrong name is worse than no name. */
#pragma once

#include <sys/stat.h>

#include "libsym/native/modules.h"

struct candidate {
    const struct elf_file *elf;
    int descriptor;
    struct stat status;
};

struct verdict {
    bool is_usable;
    const char *reason; /* NULL if there is nothing to warn of */
    enum warning_code warning;
};

struct verdict verify_binary(const struct module *module, const struct candidate *candidate,
                             const struct origin *origin);

bool is_recorded_vdso(const struct module *module, const struct elf_file *vdso, const struct origin *origin);
