/* A segment tree over the gaps between the spans' boundaries. Each span is listed in the O(log n) nodes
 * that tile it, in time order, so memory stays near linear however the spans overlap. */
#include "libsym/process/timeline.h"

#include <sys/param.h>

#include "formats/base/sort.h"

static bool collect_boundaries(struct timeline *timeline)
{
    if (!vector_reserve(&timeline->boundaries, (size_t)2 * timeline->spans.count))
        return false;
    uint64_t *boundaries = timeline->boundaries.items;
    size_t total = 0;
    for (uint32_t i = 0; i < timeline->spans.count; i++) {
        if (timeline->spans.items[i].start == timeline->spans.items[i].end)
            continue;
        boundaries[total++] = timeline->spans.items[i].start;
        boundaries[total++] = timeline->spans.items[i].end;
    }
    if (!sort_by_key(boundaries, total, sizeof *boundaries))
        return false;
    uint32_t distinct = 0;
    for (size_t i = 0; i < total; i++) {
        if (i == 0 || boundaries[i] != boundaries[distinct - 1])
            boundaries[distinct++] = boundaries[i];
    }
    timeline->boundaries.count = distinct;
    return true;
}

/* The leaf for the gap that holds `address`, or 0 below the first boundary. Node n's parent is n / 2. */
static size_t leaf_of(const struct timeline *timeline, uint64_t address)
{
    size_t rank = vector_count_up_to(&timeline->boundaries, address);
    return rank ? timeline->boundaries.count + rank - 1 : 0;
}

/* leaf_of, for a span's end, which is mostly the next boundary after its start. */
static size_t leaf_after(const struct timeline *timeline, size_t leaf, uint64_t end)
{
    size_t next = leaf - timeline->boundaries.count + 1;
    return leaf && next < timeline->boundaries.count && timeline->boundaries.items[next] == end
               ? leaf + 1
               : leaf_of(timeline, end);
}

/* Counts the span in a node while there are no lists yet, and afterwards fills the lists from their ends. */
static void place_in_node(struct timeline *timeline, size_t node, uint32_t span)
{
    if (timeline->node_spans)
        timeline->node_spans[--timeline->node_starts[node]] = span;
    else
        timeline->reuses_addresses |= timeline->node_starts[node]++ > 0;
}

static void place_spans(struct timeline *timeline)
{
    for (uint32_t span = timeline->spans.count; span-- > 0;) {
        size_t low = leaf_of(timeline, timeline->spans.items[span].start);
        size_t high = leaf_after(timeline, low, timeline->spans.items[span].end);
        timeline->reuses_addresses |= high > low + 1;
        for (unsigned level = 1; low < high; low /= 2, high /= 2, level++) {
            timeline->levels = MAX(timeline->levels, level);
            if (low % 2)
                place_in_node(timeline, low++, span);
            if (high % 2)
                place_in_node(timeline, --high, span);
        }
    }
}

bool timeline_index(struct timeline *timeline)
{
    if (timeline->indexed == timeline->spans.count)
        return true;
    free(timeline->node_starts);
    free(timeline->node_spans);
    *timeline = (struct timeline){.spans = timeline->spans, .boundaries = timeline->boundaries};
    if (!vector_sort_by_key(&timeline->spans) || !collect_boundaries(timeline))
        return false;
    size_t node_count = (size_t)2 * timeline->boundaries.count;
    timeline->node_starts = calloc(node_count + 1, sizeof(uint32_t));
    if (!timeline->node_starts)
        return false;
    place_spans(timeline);
    uint64_t total = 0;
    for (size_t node = 0; node <= node_count; node++) {
        total += timeline->node_starts[node];
        timeline->node_starts[node] = (uint32_t)total;
    }
    timeline->node_spans = total < NO_INDEX ? calloc(total + 1, sizeof(uint32_t)) : NULL;
    if (!timeline->node_spans)
        return false;
    place_spans(timeline);
    timeline->indexed = timeline->spans.count;
    return true;
}

/* How many of a node's spans had begun by then. */
static size_t count_begun(const struct timeline *timeline, size_t node, uint64_t time)
{
    const struct span *spans = timeline->spans.items;
    const uint32_t *listed = timeline->node_spans + timeline->node_starts[node];
    size_t count = timeline->node_starts[node + 1] - timeline->node_starts[node];
    size_t begun = 0;
    for (size_t high = count; begun < high;) {
        size_t middle = begun + (high - begun) / 2;
        if (spans[listed[middle]].time <= time)
            begun = middle + 1;
        else
            high = middle;
    }
    return begun;
}

/* The last span of a node that had begun by then, or NULL. */
static const struct span *find_in_node(const struct timeline *timeline, size_t node, struct moment *moment)
{
    const struct span *spans = timeline->spans.items;
    const uint32_t *listed = timeline->node_spans + timeline->node_starts[node];
    size_t begun = count_begun(timeline, node, moment->time);
    if (begun < timeline->node_starts[node + 1] - timeline->node_starts[node])
        moment->until = MIN(moment->until, spans[listed[begun]].time);
    return begun ? &spans[listed[begun - 1]] : NULL;
}

const struct span *timeline_find(const struct timeline *timeline, uint64_t address, struct moment *moment)
{
    const struct span *latest = NULL;
    size_t leaf = leaf_of(timeline, address);
    for (size_t node = leaf; node > leaf >> timeline->levels; node /= 2) {
        const struct span *span = find_in_node(timeline, node, moment);
        if (span && (!latest || span > latest))
            latest = span;
    }
    if (latest)
        moment->from = MAX(moment->from, latest->time);
    return latest;
}

bool timeline_visit(const struct timeline *timeline, uint64_t address, uint64_t first_time,
                    uint64_t last_time, span_visitor *visit, void *context)
{
    size_t leaf = leaf_of(timeline, address);
    for (size_t node = leaf; node > leaf >> timeline->levels; node /= 2) {
        const uint32_t *listed = timeline->node_spans + timeline->node_starts[node];
        for (size_t i = count_begun(timeline, node, last_time);
             i-- > 0 && timeline->spans.items[listed[i]].time >= first_time;) {
            if (!visit(context, &timeline->spans.items[listed[i]]))
                return false;
        }
    }
    return true;
}

void timeline_free(struct timeline *timeline)
{
    vector_free(&timeline->spans);
    vector_free(&timeline->boundaries);
    free(timeline->node_starts);
    free(timeline->node_spans);
    *timeline = (struct timeline){0};
}
