/* Each tree halves the address space until a part has one holder. A child's tree shares all the nodes of its
 * parent's that it does not change. Look-ups ask a parent directly, so only a process that was forked and has
 * forked needs a tree, and most recordings have none. */
#include "libsym/process/lineage.h"

#include "libsym/process/processes.h"

/* A tree is a number: 2n + 1 for node n, 2p + 2 for a part that process p holds, and 0 for an empty part. */
static bool is_node(uint32_t tree)
{
    return tree % 2;
}

/* Returns `tree`, which covers `low` to `high` inclusive, with the span's addresses given to `holder`. */
static uint32_t mark(struct lineage *lineage, uint32_t tree, uint64_t low, uint64_t high,
                     const struct span *span, uint32_t holder)
{
    if (tree == holder || span->end <= low || span->start > high)
        return tree;
    if (span->start <= low && high < span->end)
        return holder;
    struct lineage_node node =
        is_node(tree) ? lineage->nodes.items[tree / 2] : (struct lineage_node){{tree, tree}};
    uint64_t middle = low + (high - low) / 2;
    node.halves[0] = mark(lineage, node.halves[0], low, middle, span, holder);
    node.halves[1] = mark(lineage, node.halves[1], middle + 1, high, span, holder);
    if (is_node(tree) && tree / 2 >= lineage->shared_nodes) {
        lineage->nodes.items[tree / 2] = node;
        return tree;
    }
    lineage->out_of_memory |= lineage->nodes.count == INT32_MAX || !vector_push(&lineage->nodes, node);
    return lineage->out_of_memory ? tree : 2 * lineage->nodes.count - 1;
}

/* Marks a whole tree. Most of the way down is through nodes that stay as they are, and a loop is faster
 * there. */
static uint32_t mark_tree(struct lineage *lineage, uint32_t tree, const struct span *span, uint32_t holder)
{
    uint32_t node = NO_INDEX;
    uint32_t part = tree;
    uint64_t rest = UINT64_MAX; /* the bits in which the part's addresses differ */
    while (is_node(part) && part / 2 >= lineage->shared_nodes &&
           (span->start ^ (span->end - 1)) <= rest / 2) {
        node = part / 2;
        rest /= 2;
        part = lineage->nodes.items[node].halves[(span->start & (rest + 1)) != 0];
    }
    part = mark(lineage, part, span->start & ~rest, span->start | rest, span, holder);
    if (node == NO_INDEX)
        return part;
    lineage->nodes.items[node].halves[(span->start & (rest + 1)) != 0] = part;
    return tree;
}

static void inherit(struct lineage *lineage, const struct process_table *table, uint32_t heir,
                    lineage_source *source, const void *context)
{
    uint32_t parent = table->processes.items[heir].forked_from;
    if (parent == NO_INDEX || lineage->rows.items[heir].has_inherited)
        return;
    uint64_t time = lineage->ignores_time ? NO_TIME : table->processes.items[heir].facts.start_time;
    const struct timeline *timeline = source(context, parent);
    struct lineage_row *row = &lineage->rows.items[parent];
    for (; timeline && row->spans_taken < timeline->spans.count; row->spans_taken++) {
        const struct span *span = &timeline->spans.items[row->spans_taken];
        if (span->time > time)
            break;
        row->bequeathed = mark_tree(lineage, row->bequeathed, span, 2 * parent + 2);
    }
    lineage->shared_nodes = lineage->nodes.count;
    lineage->rows.items[heir] = (struct lineage_row){row->bequeathed, row->bequeathed, 0, true};
}

bool lineage_extend(struct lineage *lineage, const struct process_table *table, lineage_source *source,
                    const void *context)
{
    for (uint32_t i = lineage->rows.count; i < table->processes.count; i++) {
        if (!vector_push(&lineage->rows, (struct lineage_row){0}))
            return false;
        /* The parent may not have forked yet when it was taken in. */
        if (table->processes.items[i].forked_from != NO_INDEX)
            inherit(lineage, table, table->processes.items[i].forked_from, source, context);
        if (table->processes.items[i].has_forked)
            inherit(lineage, table, i, source, context);
    }
    return !lineage->out_of_memory;
}

uint32_t lineage_next_heir(const struct lineage *lineage, const struct process_table *table, uint32_t heir,
                           uint64_t address)
{
    uint32_t parent = table->processes.items[heir].forked_from;
    uint32_t tree = parent < lineage->rows.count ? lineage->rows.items[parent].inherited : 0;
    for (; is_node(tree); address <<= 1)
        tree = lineage->nodes.items[tree / 2].halves[address >> 63];
    return tree ? processes_heir(table, parent, tree / 2 - 1) : 0;
}

void lineage_free(struct lineage *lineage)
{
    vector_free(&lineage->rows);
    vector_free(&lineage->nodes);
}
