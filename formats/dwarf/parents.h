/* Finds the entries around an entry, which DWARF does not point to. */
#pragma once

#include "formats/dwarf/entry.h"

struct child_run {
    uint32_t first;
    uint32_t count;
};

/* The children of the entries that have been searched so far: their functions, and all that have children
 * themselves. A zeroed index is empty. */
struct parent_index {
    VECTOR(uint64_t) children; /* offsets */
    VECTOR(struct child_run) runs;
    struct index_map run_of_entry;
    bool out_of_memory; /* stays set */
};

struct parentage {
    struct entry parent;
    struct child_run elders; /* the indexed children of the parent that come before the entry */
};

/* `entry` is a function or has children. False if it is the unit's own entry, lies too deep, or is not
 * reached by a walk of its unit. */
bool parents_find(struct parent_index *index, const struct entry *entry, struct parentage *found);

void parents_free(struct parent_index *index);
