/* LLVM's tools name one image of a fat Mach-O file as PATH:ARCHITECTURE. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

/* Takes such a suffix off the path, and returns the architecture; empty if there is none. */
static inline struct bytes architecture_split(struct bytes *path)
{
    static const char *const suffixes[] = {":i386",   ":x86_64", ":x86_64h", ":armv7",    ":armv7s",
                                           ":armv7k", ":arm64",  ":arm64e",  ":arm64_32", ":aarch64"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (bytes_end_with(*path, suffixes[i])) {
            path->size -= strlen(suffixes[i]);
            return bytes_of_string(suffixes[i] + 1);
        }
    }
    return bytes_of("", 0);
}
