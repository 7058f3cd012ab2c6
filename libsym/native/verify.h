/* Decides whether a file is the one that was recorded. A wrong name is worse than no name. */
#pragma once

#include <sys/stat.h>

#include "libsym/native/modules.h"

struct candidate {
    const struct binary *binary;
    int descriptor;
    bool is_copy;               /* it is not at the recorded path */
    const struct stat *changed; /* the file at that path, if it is known to have changed; or NULL */
};

struct verdict {
    bool is_usable;
    const char *reason; /* NULL if there is nothing to warn of */
    enum warning_code warning;
};

struct verdict verify_binary(const struct module *module, const struct candidate *candidate,
                             const struct origin *origin);

bool is_recorded_vdso(const struct module *module, const struct binary *vdso, const struct origin *origin);

/* The Breakpad id of a file with this build id or UUID, which may be empty. `elf` may be closed. */
struct build_id short_id_of(const struct build_id *id, const struct elf_file *elf);
