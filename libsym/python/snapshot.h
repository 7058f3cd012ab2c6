/* Memory of a running target, as of one moment.
 *
 * A snapshot remembers which blocks its reader used lately, and a take copies all of those in one go. It may
 * copy them twice over: values that are the same both times also held together, at the moment between the
 * copies. */
#pragma once

#include "formats/base/index_map.h"
#include "libsym/python/target.h"

enum {
    SNAPSHOT_BLOCK_SIZE = 1024,
};

struct snapshot_block {
    uint64_t address;
    uint32_t last_take; /* that used it */
};

struct block_bytes {
    uint8_t data[SNAPSHOT_BLOCK_SIZE];
};

/* Set the first group in a zeroed one. */
struct snapshot {
    struct target *target;
    bool copies_twice;
    bool is_wide; /* its reader roams over much memory, so unused blocks are kept for longer */

    /* What the reads since the last take met. */
    bool has_failed;  /* memory that is not there */
    bool has_missed;  /* a block that was not in the take, and so is from a later moment */
    bool has_changed; /* a value that differs between the copies */

    VECTOR(struct snapshot_block) blocks;
    VECTOR(struct block_bytes) copies[2]; /* beside the blocks */
    struct index_map by_address;
    read_list plan;
    bool is_prepared;
    uint32_t takes;
    uint32_t last_block; /* that was read */
};

/* Does the part of the next take that need not be done while the target is stopped. */
void snapshot_prepare(struct snapshot *snapshot);

void snapshot_take(struct snapshot *snapshot);

/* An aligned, unsigned number of up to 8 bytes, or 0 if it cannot be read. */
uint64_t snapshot_number(struct snapshot *snapshot, uint64_t address, size_t size);

/* The same, for a value that is allowed to change. */
uint64_t snapshot_moving_number(struct snapshot *snapshot, uint64_t address, size_t size);

static inline uint64_t snapshot_word(struct snapshot *snapshot, uint64_t address)
{
    return snapshot_number(snapshot, address, sizeof(uint64_t));
}

void snapshot_free(struct snapshot *snapshot);

/* A torn list may loop. That shows when it comes back to a mark, which is moved on at each power of two. */
struct loop_guard {
    uint64_t mark;
    uint32_t steps;
};

static inline bool has_looped(struct loop_guard *guard, uint64_t address)
{
    if (address == guard->mark)
        return true;
    guard->steps++;
    guard->mark = guard->steps & (guard->steps - 1) ? guard->mark : address;
    return false;
}
