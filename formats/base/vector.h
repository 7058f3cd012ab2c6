/* Growable arrays of any type. A zeroed vector is empty. Rows are referred to by 32-bit index, so a
 * vector refuses to grow past that. The macros evaluate `vector` more than once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define NO_INDEX UINT32_MAX
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VECTOR(type)                                                                                         \
    struct {                                                                                                 \
        type *items;                                                                                         \
        uint32_t count;                                                                                      \
        uint32_t capacity;                                                                                   \
    }

/* Makes room for `total` items. False when memory runs out. */
#define vector_reserve(vector, total)                                                                        \
    ((size_t)(total) <= (vector)->capacity || vector_grow((void *)&(vector)->items, &(vector)->capacity,     \
                                                          (total), sizeof(__typeof__(*(vector)->items))))

/* Appends a value, which must not point into the vector. False when memory runs out. */
#define vector_push(vector, ...)                                                                             \
    (vector_reserve(vector, (size_t)(vector)->count + 1)                                                     \
         ? ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, true)                       \
         : false)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_free(vector)                                                                                  \
    (free((void *)(vector)->items), (vector)->items = NULL, (vector)->count = 0, (vector)->capacity = 0)

/* For vector_reserve. `items` is the address of the vector's pointer. */
bool vector_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* calloc for a table that is used all over: a large one asks for huge pages, which fault and miss less. */
void *vector_allocate_table(size_t count, size_t item_size);
