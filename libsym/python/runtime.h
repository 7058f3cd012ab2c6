/* Finds the CPython runtime that is in use in a target, and its version. */
#pragma once

#include "libsym/python/image.h"
#include "libsym/python/layout.h"

enum {
    VERSION_TEXT_SIZE = 32,
};

struct python_runtime {
    struct target *target;
    uint64_t address; /* of _PyRuntime */
    unsigned minor_version;
    bool is_free_threaded;
    char version[VERSION_TEXT_SIZE]; /* such as 3.14.2 */
    struct python_layout layout;
};

enum runtime_finding {
    RUNTIME_FOUND,
    RUNTIME_ABSENT,  /* there may be one later */
    RUNTIME_UNKNOWN, /* there is one, of a version or a build that cannot be read */
};

/* Unless it is found, `err` says why not, and names the target. */
enum runtime_finding runtime_find(struct python_runtime *runtime, struct image_list *images,
                                  struct error *err);
