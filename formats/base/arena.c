/* A bump allocator over a list of blocks. */
#include "formats/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* Blocks start small, since there may be an arena for each of thousands of processes. */
enum {
    FIRST_BLOCK_SIZE = 1 << 10,
    LARGEST_BLOCK_SIZE = 1 << 20,
    ALIGNMENT = 8,
};

struct arena_block {
    struct arena_block *previous;
    size_t size;
    _Alignas(ALIGNMENT) uint8_t data[];
};

static bool add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->block ? MIN(arena->block->size * 2, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
    size = MAX(size, needed);
    struct arena_block *block = calloc(1, sizeof *block + size);
    arena->out_of_memory |= !block;
    if (!block)
        return false;
    block->previous = arena->block;
    block->size = size;
    arena->block = block;
    arena->used = 0;
    return true;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 4)
        return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    bool fits = arena->block && size <= arena->block->size - arena->used;
    if (!fits && !add_block(arena, size))
        return NULL;
    arena->used += size;
    return arena->block->data + arena->used - size;
}

char *arena_copy(struct arena *arena, struct bytes source)
{
    char *copy = arena_allocate(arena, source.size + 1);
    if (copy && source.size)
        memcpy(copy, source.data, source.size);
    return copy;
}

/* glibc 2.36's vasprintf can write past its block when memory runs out. */
char *arena_format_list(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char start[256];
    int length = vsnprintf(start, sizeof start, format, arguments);
    arena->out_of_memory |= length < 0;
    char *text = length < 0 ? NULL : arena_allocate(arena, (size_t)length + 1);
    if (text && length < (int)sizeof start)
        memcpy(text, start, (size_t)length);
    else if (text)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    if (!arena->block)
        arena->used = other->used;
    struct arena_block **end = &arena->block;
    while (*end)
        end = &(*end)->previous;
    *end = other->block;
    arena->out_of_memory |= other->out_of_memory;
    *other = (struct arena){0};
}

void arena_free(struct arena *arena)
{
    while (arena->block) {
        struct arena_block *previous = arena->block->previous;
        free(arena->block);
        arena->block = previous;
    }
    arena->used = 0;
}
