/* Keeps the blocks in order of address, so that neighbours are copied as one piece. */
#include "libsym/python/snapshot.h"

#include "formats/base/sort.h"

enum {
    TAKES_KEPT_UNUSED = 8,
    WIDE_TAKES_KEPT_UNUSED = 128,
    TAKES_BETWEEN_PLANS = 256,
};

static void forget_blocks(struct snapshot *snapshot)
{
    snapshot->blocks.count = 0;
    snapshot->plan.count = 0;
    index_map_free(&snapshot->by_address);
}

static bool plan_copy(struct snapshot *snapshot, struct block_bytes *copy)
{
    for (uint32_t i = 0; i < snapshot->blocks.count; i++) {
        uint64_t address = snapshot->blocks.items[i].address;
        if (i && address == snapshot->blocks.items[i - 1].address + SNAPSHOT_BLOCK_SIZE)
            vector_last(&snapshot->plan)->size += SNAPSHOT_BLOCK_SIZE;
        else if (!vector_push(&snapshot->plan, (struct target_read){address, SNAPSHOT_BLOCK_SIZE, &copy[i]}))
            return false;
    }
    return true;
}

static bool make_plan(struct snapshot *snapshot)
{
    uint32_t count = snapshot->blocks.count;
    forget_blocks(snapshot);
    for (uint32_t i = 0; i < count; i++) {
        if (snapshot->takes - snapshot->blocks.items[i].last_take <=
            (snapshot->is_wide ? WIDE_TAKES_KEPT_UNUSED : TAKES_KEPT_UNUSED))
            snapshot->blocks.items[snapshot->blocks.count++] = snapshot->blocks.items[i];
    }
    bool ok = vector_sort_by_key(&snapshot->blocks);
    for (uint32_t i = 0; ok && i < snapshot->blocks.count; i++)
        ok = index_map_put(&snapshot->by_address, snapshot->blocks.items[i].address, 0, i);
    return ok && plan_copy(snapshot, snapshot->copies[0].items) &&
           (!snapshot->copies_twice || plan_copy(snapshot, snapshot->copies[1].items));
}

void snapshot_prepare(struct snapshot *snapshot)
{
    if (snapshot->is_prepared && !snapshot->has_missed)
        return;
    bool is_planned = ++snapshot->takes % TAKES_BETWEEN_PLANS && !snapshot->has_missed;
    if (!is_planned && !make_plan(snapshot))
        forget_blocks(snapshot);
    snapshot->has_missed = false;
    snapshot->is_prepared = true;
}

/* If a block has been unmapped, the reader's misses find out which are still wanted. */
void snapshot_take(struct snapshot *snapshot)
{
    struct target *target = snapshot->target;
    snapshot_prepare(snapshot);
    if (!target->operations->read(target, snapshot->plan.items, snapshot->plan.count))
        forget_blocks(snapshot);
    snapshot->is_prepared = false;
    snapshot->has_failed = false;
    snapshot->has_changed = false;
}

/* The copies may move here, so a miss is always followed by a new plan. */
static uint32_t fetch_block(struct snapshot *snapshot, uint64_t address)
{
    uint32_t index = snapshot->blocks.count;
    snapshot->has_missed = true;
    if (!vector_reserve(&snapshot->blocks, index + 1) || !vector_reserve(&snapshot->copies[0], index + 1) ||
        (snapshot->copies_twice && !vector_reserve(&snapshot->copies[1], index + 1)) ||
        !target_read(snapshot->target, address, &snapshot->copies[0].items[index], SNAPSHOT_BLOCK_SIZE) ||
        !index_map_put(&snapshot->by_address, address, 0, index))
        return NO_INDEX;
    if (snapshot->copies_twice)
        snapshot->copies[1].items[index] = snapshot->copies[0].items[index];
    snapshot->blocks.items[snapshot->blocks.count++].address = address;
    return index;
}

/* Leaves it as the last block. */
static bool find_block(struct snapshot *snapshot, uint64_t address, size_t size)
{
    uint64_t start = address & -(uint64_t)SNAPSHOT_BLOCK_SIZE;
    uint32_t index = snapshot->last_block;
    if (index >= snapshot->blocks.count || snapshot->blocks.items[index].address != start)
        index = index_map_get(&snapshot->by_address, start, 0);
    if (index == NO_INDEX)
        index = fetch_block(snapshot, start);
    if (index == NO_INDEX || address & (size - 1)) {
        snapshot->has_failed = true;
        return false;
    }
    snapshot->blocks.items[index].last_take = snapshot->takes;
    snapshot->last_block = index;
    return true;
}

static uint64_t number_in_copy(const struct snapshot *snapshot, unsigned copy, uint64_t address, size_t size)
{
    uint64_t word;
    size_t offset = address % SNAPSHOT_BLOCK_SIZE;
    size_t within_word = offset % sizeof word;
    memcpy(&word, &snapshot->copies[copy].items[snapshot->last_block].data[offset - within_word],
           sizeof word);
    return word >> within_word * 8 & UINT64_MAX >> (sizeof word - size) * 8;
}

uint64_t snapshot_moving_number(struct snapshot *snapshot, uint64_t address, size_t size)
{
    return find_block(snapshot, address, size) ? number_in_copy(snapshot, 0, address, size) : 0;
}

uint64_t snapshot_number(struct snapshot *snapshot, uint64_t address, size_t size)
{
    if (!find_block(snapshot, address, size))
        return 0;
    uint64_t value = number_in_copy(snapshot, 0, address, size);
    snapshot->has_changed |= snapshot->copies_twice && value != number_in_copy(snapshot, 1, address, size);
    return value;
}

void snapshot_free(struct snapshot *snapshot)
{
    vector_free(&snapshot->blocks);
    vector_free(&snapshot->copies[0]);
    vector_free(&snapshot->copies[1]);
    vector_free(&snapshot->plan);
    index_map_free(&snapshot->by_address);
}
