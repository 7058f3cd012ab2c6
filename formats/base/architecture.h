/* The processor families that need code of their own. */
#pragma once

#include <string.h>

enum architecture {
    ARCHITECTURE_OTHER,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
};

/* `name` may be NULL. */
static inline enum architecture architecture_named(const char *name)
{
    if (name && strcmp(name, "x86_64") == 0)
        return ARCHITECTURE_X86_64;
    if (name && (strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0))
        return ARCHITECTURE_AARCH64;
    return ARCHITECTURE_OTHER;
}
