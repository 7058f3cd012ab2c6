/* What held each address over time. A span holds its addresses from its time on, until a later span
 * covers them. Mappings and JIT code both behave so. */
#pragma once

#include "formats/base/vector.h"

struct span {
    uint64_t time;
    uint64_t start;
    uint64_t end;
    uint32_t value;
};

/* The time of a question. Each look-up narrows [from, until) to when its answer stays the same, so that
 * the outcome of several can be cached. */
struct moment {
    uint64_t time;
    uint64_t from;
    uint64_t until;
};

/* Push spans and index them, as often as needed. Ask only while every span is indexed; threads may then share
 * the timeline. A zeroed one is empty. */
struct timeline {
    VECTOR(struct span) spans; /* in time order once indexed; of two with one time, the later pushed wins */
    VECTOR(uint64_t) boundaries;
    uint32_t *node_starts;
    uint32_t *node_spans;
    uint32_t indexed;      /* how many of the spans */
    unsigned levels;       /* of the tree that hold any span */
    bool reuses_addresses; /* some spans overlap */
};

/* Returns false to stop. */
typedef bool span_visitor(void *context, const struct span *span);

static inline struct moment moment_at(uint64_t time)
{
    return (struct moment){.time = time, .until = UINT64_MAX};
}

/* Indexes all spans anew if any was pushed since the last call. False when memory runs out. Afterwards, times
 * may be changed in any way that keeps their order. */
bool timeline_index(struct timeline *timeline);

/* The span that held `address` at that moment, or NULL. */
const struct span *timeline_find(const struct timeline *timeline, uint64_t address, struct moment *moment);

/* Visits each span over `address` that began from `first_time` to `last_time`, in no particular order. False
 * if it was stopped. */
bool timeline_visit(const struct timeline *timeline, uint64_t address, uint64_t first_time,
                    uint64_t last_time, span_visitor *visit, void *context);

void timeline_free(struct timeline *timeline);
