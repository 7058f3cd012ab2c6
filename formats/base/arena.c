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

char *arena_format_list(struct arena *arena, const char *format, va_list arguments)
{
    char *text;
    int length = vasprintf(&text, format, arguments);
    arena->out_of_memory |= length < 0;
    if (length < 0)
        return NULL;
    char *copy = arena_copy(arena, bytes_of(text, (size_t)length));
    free(text);
    return copy;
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
