/* Deals the keys into buckets by their highest bits, merge-sorts each, and then permutes the rows once. */
#include "formats/base/sort.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    KEYS_A_BUCKET = 8,
};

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

struct buckets {
    uint64_t lowest;
    unsigned shift;
    size_t count;
};

static struct buckets choose_buckets(const void *rows, size_t count, size_t row_size)
{
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, key_of_row(rows, i, row_size));
        highest = MAX(highest, key_of_row(rows, i, row_size));
    }
    unsigned shift = 0;
    while ((highest - lowest) >> shift > count / KEYS_A_BUCKET + 1)
        shift++;
    return (struct buckets){lowest, shift, (size_t)((highest - lowest) >> shift) + 1};
}

/* Leaves in `ends`, which is zeroed and has a spare row, where each bucket ends. */
static void deal(const void *rows, size_t count, size_t row_size, struct buckets buckets, size_t *ends,
                 struct keyed *keys)
{
    for (size_t i = 0; i < count; i++)
        ends[((key_of_row(rows, i, row_size) - buckets.lowest) >> buckets.shift) + 1]++;
    for (size_t i = 1; i < buckets.count; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of_row(rows, i, row_size);
        keys[ends[(key - buckets.lowest) >> buckets.shift]++] = (struct keyed){key, i};
    }
}

bool sort_by_key(void *rows, size_t count, size_t row_size)
{
    if (is_sorted(rows, count, row_size))
        return true;
    struct buckets buckets = choose_buckets(rows, count, row_size);
    size_t *ends = calloc(buckets.count + 1, sizeof *ends);
    struct keyed *keys = calloc(1, (count + count / 2) * sizeof *keys + row_size);
    bool ok = ends && keys;
    if (ok) {
        deal(rows, count, row_size, buckets, ends, keys);
        for (size_t i = 0, start = 0; i < buckets.count; start = ends[i++])
            merge_sort(keys + start, ends[i] - start, keys + count);
        permute(rows, count, row_size, keys, keys + count);
    }
    free(ends);
    free(keys);
    return ok;
}
