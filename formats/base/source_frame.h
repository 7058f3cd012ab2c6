/* Where in the source an address of native code is. */
#pragma once

#include <stdint.h>

/* Text that is not known is NULL, and numbers 0. */
struct source_frame {
    const char *function; /* its linkage name, still mangled, or else its plain name */
    const char *file;     /* a whole path */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    const char *function_file; /* where the function is declared */
    uint32_t function_line;
};

/* Innermost first. The last frame is the function that was not inlined. */
struct source_stack {
    const struct source_frame *frames;
    uint32_t count;
};
