/* The processor families that need code of their own. */
#pragma once

#include <string.h>

enum architecture {
    ARCHITECTURE_OTHER,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_I386,
};

/* `name` may be NULL. */
static inline enum architecture architecture_named(const char *name)
{
    if (name && strcmp(name, "x86_64") == 0)
        return ARCHITECTURE_X86_64;
    if (name && (strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0))
        return ARCHITECTURE_AARCH64;
    if (name && name[0] == 'i' && name[1] >= '3' && name[1] <= '6' && strcmp(name + 2, "86") == 0)
        return ARCHITECTURE_I386;
    return ARCHITECTURE_OTHER;
}
