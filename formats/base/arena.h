/* Memory for many small things that are freed together. A zeroed arena is empty. */
#pragma once

#include <stdarg.h>

#include "formats/base/cursor.h"
#include "formats/base/error.h"

struct arena {
    struct arena_block *block;
    size_t used;
    bool out_of_memory; /* stays set, for callers to whom NULL also means that there is no such thing */
};

/* Zeroed, and aligned for pointers and 64-bit integers. These return NULL when memory runs out. */
void *arena_allocate(struct arena *arena, size_t size);

/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, struct bytes source);

PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
char *arena_format_list(struct arena *arena, const char *format, va_list arguments);

/* Takes over the memory of `other`, which is left empty. */
void arena_adopt(struct arena *arena, struct arena *other);

void arena_free(struct arena *arena);
