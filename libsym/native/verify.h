/* Decides whether a file is the one that was recorded. A wrong name is worse than no name. */
#pragma once

#include "libsym/native/modules.h"

struct candidate {
    const struct binary *binary;
    const struct stat *status; /* of its own file */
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

bool verify_vdso(const struct module *module, const struct binary *vdso, const struct origin *origin);

/* The 16 bytes of its Breakpad id, in file order. It may be empty. */
struct build_id verify_short_id(const struct binary *binary);

/* For ELF, a Breakpad id has the first three fields of a GUID turned round. */
struct build_id verify_turn_guid(struct build_id guid);
