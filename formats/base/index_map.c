/* Growth of the open-addressed hash table, and the hash of byte strings. */
#include "formats/base/index_map.h"

enum {
    FIRST_CAPACITY = 16,
};

uint64_t index_hash_bytes(struct bytes input)
{
    uint64_t hash = input.size;
    struct cursor in = cursor_over(input, false);
    while (cursor_left(&in) >= sizeof(uint64_t))
        hash = hash_words(hash, cursor_u64(&in));
    uint64_t tail = 0;
    while (cursor_left(&in))
        tail = tail << 8 | cursor_u8(&in);
    return hash_words(hash, tail);
}

static bool grow(struct index_map *map)
{
    struct index_map larger = {.count = map->count,
                               .capacity = map->slots ? map->capacity * 2 : FIRST_CAPACITY};
    larger.slots = vector_allocate_table(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; map->slots && i < map->capacity; i++) {
        const struct index_slot *slot = &map->slots[i];
        if (slot->index_plus_one)
            *index_map_probe(&larger, slot->key, slot->scope) = *slot;
    }
    free(map->slots);
    *map = larger;
    return true;
}

bool index_map_put(struct index_map *map, uint64_t key, uint32_t scope, uint32_t index)
{
    bool crowded = map->count * 8 >= map->capacity * 5;
    if (crowded && !grow(map))
        return false;
    struct index_slot *slot = index_map_probe(map, key, scope);
    map->count += slot->index_plus_one == 0;
    *slot = (struct index_slot){key, scope, index + 1};
    return true;
}

void index_map_free(struct index_map *map)
{
    free(map->slots);
    *map = (struct index_map){0};
}
