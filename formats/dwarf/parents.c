/* Goes down from the unit's own entry, and lists the children only of the entries on the way. */
#include "formats/dwarf/parents.h"

#include "formats/base/limits.h"
#include "formats/base/sort.h"

static struct child_run children_of(struct parent_index *index, const struct entry *parent)
{
    uintptr_t key = (uintptr_t)parent->unit->entries.start + parent->offset;
    uint32_t row = index_map_get(&index->run_of_entry, key, 0);
    if (row != NO_INDEX)
        return index->runs.items[row];
    struct child_run run = {.first = index->children.count};
    for (struct entry_walk walk = {.entry = *parent}; entry_walk_next(&walk, walk.depth == 0);) {
        if (walk.entry.shape->has_children || walk.entry.shape->tag == DW_TAG_subprogram)
            index->out_of_memory |= !vector_push(&index->children, walk.entry.offset);
    }
    run.count = index->children.count - run.first;
    index->out_of_memory |= index_map_intern(&index->run_of_entry, key, 0, &index->runs, run) == NO_INDEX;
    return run;
}

bool parents_find(struct parent_index *index, const struct entry *entry, struct parentage *found)
{
    uint64_t offset = entry->unit->header->root;
    for (int depth = 0; depth < DEEPEST_DWARF_SCOPE && entry_at(entry->unit, offset, &found->parent);
         depth++) {
        struct child_run run = children_of(index, &found->parent);
        if (run.count == 0 || index->out_of_memory)
            return false;
        const uint64_t *children = index->children.items + run.first;
        uint32_t before = (uint32_t)count_keys_up_to(children, run.count, sizeof *children, entry->offset);
        if (before == 0)
            return false;
        offset = children[before - 1];
        found->elders = (struct child_run){run.first, before - 1};
        if (offset == entry->offset)
            return true;
    }
    return false;
}

void parents_free(struct parent_index *index)
{
    vector_free(&index->children);
    vector_free(&index->runs);
    index_map_free(&index->run_of_entry);
}
