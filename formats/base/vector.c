/* The slow path of a vector. */
#include "formats/base/vector.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 4,
    HUGE_PAGE_SIZE = 2 << 20,
};

/* The advice covers the allocation's whole mapping, or that would be split, and could not grow in place. */
static void ask_for_huge_pages(void *memory)
{
    size_t misalignment = (uintptr_t)memory % (size_t)getpagesize();
    madvise((char *)memory - misalignment, misalignment + malloc_usable_size(memory), MADV_HUGEPAGE);
}

bool vector_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    if (needed >= NO_INDEX)
        return false;
    size_t doubled = MAX((size_t)*capacity * 2, FIRST_CAPACITY);
    size_t wanted = MIN(MAX(doubled, needed), NO_INDEX - 1);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, wanted, item_size);
    if (!memory)
        return false;
    if (wanted * item_size >= (size_t)2 * HUGE_PAGE_SIZE)
        ask_for_huge_pages(memory);
    memcpy(items, &memory, sizeof memory);
    *capacity = (uint32_t)wanted;
    return true;
}

void *vector_allocate_table(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size < HUGE_PAGE_SIZE)
        return calloc(count, item_size);
    void *table;
    if (posix_memalign(&table, HUGE_PAGE_SIZE, size))
        return NULL;
    madvise(table, size, MADV_HUGEPAGE);
    return memset(table, 0, size);
}
