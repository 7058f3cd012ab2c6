/* Sorting and searching of rows that begin with a uint64_t key: a time or an address. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Stable, and close to linear on rows that are nearly in order. False when memory runs out. */
bool sort_by_key(void *rows, size_t count, size_t row_size);

#define vector_sort_by_key(vector) sort_by_key((vector)->items, (vector)->count, sizeof *(vector)->items)

static inline uint64_t key_of_row(const void *rows, size_t index, size_t row_size)
{
    uint64_t key;
    memcpy(&key, (const char *)rows + index * row_size, sizeof key);
    return key;
}

/* How many of the sorted rows have a key that is at most `key`. */
static inline size_t count_keys_up_to(const void *rows, size_t count, size_t row_size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (key_of_row(rows, middle, row_size) <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#define vector_count_up_to(vector, key)                                                                      \
    ((uint32_t)count_keys_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, key))
