/* A merge sort of keys that leaves ordered stretches alone, then one permutation of the rows. */
#include "formats/base/sort.h"

#include <stdlib.h>

struct keyed {
    uint64_t key;
    size_t row;
};

static void merge_sort(struct keyed *keys, size_t count, struct keyed *scratch)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(keys, half, scratch);
    merge_sort(keys + half, count - half, scratch);
    if (keys[half - 1].key <= keys[half].key)
        return;
    memcpy(scratch, keys, half * sizeof *keys);
    size_t left = 0;
    size_t right = half;
    size_t out = 0;
    /* Written without a branch, which would be mispredicted half the time. */
    while (left < half && right < count) {
        bool takes_right = keys[right].key < scratch[left].key;
        keys[out++] = *(takes_right ? &keys[right] : &scratch[left]);
        right += takes_right;
        left += !takes_right;
    }
    memcpy(keys + out, scratch + left, (half - left) * sizeof *keys);
}

/* Moves each row once, by following the permutation's cycles. */
static void permute(char *rows, size_t count, size_t row_size, struct keyed *keys, void *spare_row)
{
    for (size_t first = 0; first < count; first++) {
        if (keys[first].row == first)
            continue;
        memcpy(spare_row, rows + first * row_size, row_size);
        size_t hole = first;
        while (keys[hole].row != first) {
            size_t source = keys[hole].row;
            memcpy(rows + hole * row_size, rows + source * row_size, row_size);
            keys[hole].row = hole;
            hole = source;
        }
        memcpy(rows + hole * row_size, spare_row, row_size);
        keys[hole].row = hole;
    }
}

static bool is_sorted(const void *rows, size_t count, size_t row_size)
{
    for (size_t i = 1; i < count; i++) {
        if (key_of_row(rows, i, row_size) < key_of_row(rows, i - 1, row_size))
            return false;
    }
    return true;
}

bool sort_by_key(void *rows, size_t count, size_t row_size)
{
    if (is_sorted(rows, count, row_size))
        return true;
    struct keyed *keys = malloc((count + count / 2) * sizeof *keys + row_size);
    if (!keys)
        return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct keyed){key_of_row(rows, i, row_size), i};
    struct keyed *scratch = keys + count;
    merge_sort(keys, count, scratch);
    permute(rows, count, row_size, keys, scratch);
    free(keys);
    return true;
}
