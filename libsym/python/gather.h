/* Reads many small pieces of a target's memory as a few larger ones, since each costs as much as kilobytes
 * do. */
#pragma once

#include "libsym/python/target.h"

struct gathered_piece {
    uint64_t address;
    uint32_t size;
    uint32_t index; /* in the order of adding */
};

/* A zeroed one is empty. */
struct gather {
    VECTOR(struct gathered_piece) pieces;
    VECTOR(uint32_t) offsets; /* in `room`, by index */
    read_list plan;           /* empty until the first read */
    VECTOR(uint8_t) room;
};

void gather_clear(struct gather *gather);

/* False when memory runs out. */
bool gather_add(struct gather *gather, uint64_t address, size_t size);

/* False unless all are read. It may be called again, for newer contents. */
bool gather_read(struct gather *gather, struct target *target);

static inline const uint8_t *gather_piece(const struct gather *gather, uint32_t index)
{
    return gather->room.items + gather->offsets.items[index];
}

void gather_free(struct gather *gather);
