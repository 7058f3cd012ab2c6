/* A tree of call stacks as a table: each row is a frame below an earlier row. */
#pragma once

#include "formats/base/index_map.h"

struct profile_stack {
    uint32_t parent; /* an earlier row, or NO_INDEX */
    uint32_t frame;
};

typedef VECTOR(struct profile_stack) stack_list;

/* The row for `frame` below `parent`, or NO_INDEX.
 * A new stack adds a run of rows, so most rows directly follow their parent. Those are found by looking
 * there, which is kind to the cache, and only the others are in `index`. */
static inline uint32_t stacks_find(const stack_list *stacks, const struct index_map *index, uint32_t parent,
                                   uint32_t frame)
{
    uint32_t next = parent + 1;
    if (next < stacks->count && stacks->items[next].parent == parent && stacks->items[next].frame == frame)
        return next;
    return next == stacks->count ? NO_INDEX : index_map_get(index, parent, frame);
}

/* The same row, added if need be. NO_INDEX when memory runs out. */
static inline uint32_t stacks_intern(stack_list *stacks, struct index_map *index, uint32_t parent,
                                     uint32_t frame)
{
    uint32_t row = stacks_find(stacks, index, parent, frame);
    if (row != NO_INDEX)
        return row;
    row = stacks->count;
    bool ok = (row == parent + 1 || index_map_put(index, parent, frame, row)) &&
              vector_push(stacks, (struct profile_stack){parent, frame});
    return ok ? row : NO_INDEX;
}
