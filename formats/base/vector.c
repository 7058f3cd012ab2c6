/* The slow path of a vector. */
#include "formats/base/vector.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    FIRST_CAPACITY = 4,
    HUGE_PAGE_SIZE = 2 << 20,
};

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
