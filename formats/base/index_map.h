/* A hash table from a 64-bit key and a 32-bit scope to a row index. A zeroed map is empty. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

struct index_slot {
    uint64_t key;
    uint32_t scope;
    uint32_t index_plus_one; /* 0 in a free slot, so that fresh pages need no filling */
};

struct index_map {
    struct index_slot *slots;
    size_t count;
    size_t capacity; /* a power of two */
};

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t hash_words(uint64_t first, uint64_t second)
{
    uint64_t hash = (first ^ second * 0xc2b2ae3d27d4eb4fULL) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
    return hash ^ hash >> 32;
}

uint64_t index_hash_bytes(struct bytes input);

/* The slot that holds the key, or else the free one where it belongs. The map must have slots. */
static inline struct index_slot *index_map_probe(const struct index_map *map, uint64_t key, uint32_t scope)
{
    for (size_t at = hash_words(key, scope);; at++) {
        struct index_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->index_plus_one == 0 || (slot->key == key && slot->scope == scope))
            return slot;
    }
}

/* NO_INDEX if the key is absent. */
static inline uint32_t index_map_get(const struct index_map *map, uint64_t key, uint32_t scope)
{
    return map->slots ? index_map_probe(map, key, scope)->index_plus_one - 1 : NO_INDEX;
}

/* Adds or replaces. `index` is not NO_INDEX. False when memory runs out. */
bool index_map_put(struct index_map *map, uint64_t key, uint32_t scope, uint32_t index);

/* The index of the row that `map` has for the key. If it has none, the last argument is evaluated and pushed
 * onto the vector `rows`. NO_INDEX when memory runs out. */
#define index_map_intern(map, key, scope, rows, ...)                                                         \
    ({                                                                                                       \
        uint32_t interned = index_map_get(map, key, scope);                                                  \
        if (interned == NO_INDEX && vector_push(rows, __VA_ARGS__) &&                                        \
            index_map_put(map, key, scope, (rows)->count - 1))                                               \
            interned = (rows)->count - 1;                                                                    \
        interned;                                                                                            \
    })

void index_map_free(struct index_map *map);
