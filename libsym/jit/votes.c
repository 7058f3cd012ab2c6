/* Code is live from its load until anything overwrites a part of it. The votes are intervals of offsets,
 * and a sweep finds where most of them overlap. */
#include "libsym/jit/jit_file.h"

#include <sys/param.h>

#include "formats/base/sort.h"

enum {
    /* Bounds the work when a few addresses are reused very often. Past it, samples are passed over. */
    MOST_HOLDERS_VISITED = 1 << 22,
};

struct life {
    uint64_t start;
    uint64_t end;
};

struct edge {
    uint64_t position; /* counts from the lowest offset allowed */
    int64_t change;
};

struct ballot_box {
    const struct timeline *timeline;
    struct offset_range allowed;
    uint64_t *deaths; /* of each span */
    VECTOR(struct life) lives;
    VECTOR(struct edge) edges;
    uint64_t holders_visited;
    struct vote_result *result;
};

static void end_holder_of(struct ballot_box *box, uint64_t address, uint64_t time)
{
    struct moment just_before = moment_at(time - 1);
    const struct span *holder = time ? timeline_find(box->timeline, address, &just_before) : NULL;
    if (holder) {
        uint64_t *death = &box->deaths[holder - box->timeline->spans.items];
        *death = MIN(*death, time);
    }
}

/* A span that is covered whole needs no death: what covers it is alive at least as long as is claimed. */
static bool find_deaths(struct ballot_box *box)
{
    const struct timeline *timeline = box->timeline;
    box->deaths = calloc(timeline->spans.count + 1, sizeof *box->deaths);
    for (uint32_t i = 0; box->deaths && i < timeline->spans.count; i++) {
        const struct span *span = &timeline->spans.items[i];
        box->deaths[i] = UINT64_MAX;
        if (span->start == span->end)
            continue;
        end_holder_of(box, span->start, span->time);
        end_holder_of(box, span->end - 1, span->time);
    }
    return box->deaths != NULL;
}

static bool collect_life(void *context, const struct span *span)
{
    struct ballot_box *box = context;
    box->holders_visited++;
    struct life life = {span->time, box->deaths[span - box->timeline->spans.items]};
    return span->value == NO_INDEX || vector_push(&box->lives, life);
}

static bool cast_vote(struct ballot_box *box, uint64_t time, struct life life)
{
    int64_t low = life.end == UINT64_MAX ? box->allowed.low : time_difference(time, life.end) + 1;
    int64_t high = time_difference(time, life.start);
    box->result->votes_for_zero += life.start <= time && time < life.end;
    low = MAX(low, box->allowed.low);
    high = MIN(high, box->allowed.high);
    if (low > high)
        return true;
    return vector_push(&box->edges, (struct edge){(uint64_t)(low - box->allowed.low), 1}) &&
           vector_push(&box->edges, (struct edge){(uint64_t)(high - box->allowed.low) + 1, -1});
}

/* Lives that touch are joined, so that a sample has one vote for any one offset. */
static bool cast_votes(struct ballot_box *box, const struct sighting *sighting)
{
    box->lives.count = 0;
    if (!timeline_visit(box->timeline, sighting->address, 0, UINT64_MAX, collect_life, box) ||
        !vector_sort_by_key(&box->lives))
        return false;
    for (uint32_t i = 0; i < box->lives.count;) {
        struct life joined = box->lives.items[i++];
        for (; i < box->lives.count && box->lives.items[i].start <= joined.end; i++)
            joined.end = MAX(joined.end, box->lives.items[i].end);
        if (!cast_vote(box, sighting->time, joined))
            return false;
    }
    return true;
}

static void sweep(const struct ballot_box *box)
{
    const struct edge *edges = box->edges.items;
    int64_t votes = 0;
    for (uint32_t i = 0; i + 1 < box->edges.count; i++) {
        votes += edges[i].change;
        if (edges[i].position == edges[i + 1].position || (uint64_t)votes <= box->result->best_votes)
            continue;
        box->result->best_votes = (uint64_t)votes;
        box->result->best.low = box->allowed.low + (int64_t)edges[i].position;
        box->result->best.high = box->allowed.low + (int64_t)edges[i + 1].position - 1;
    }
}

bool jit_clock_count_votes(const struct jit_file *dump, const struct clock_evidence *evidence,
                           struct offset_range allowed, struct vote_result *result)
{
    *result = (struct vote_result){.best = allowed};
    struct ballot_box box = {.timeline = &dump->timeline, .allowed = allowed, .result = result};
    uint32_t count = evidence->sightings.count;
    bool ok = count == 0 || find_deaths(&box);
    for (uint32_t i = 0; ok && i < count; i++) {
        if (box.holders_visited * count <= (uint64_t)MOST_HOLDERS_VISITED * (i + 1))
            ok = cast_votes(&box, &evidence->sightings.items[i]);
    }
    ok = ok && vector_sort_by_key(&box.edges);
    if (ok)
        sweep(&box);
    free(box.deaths);
    vector_free(&box.lives);
    vector_free(&box.edges);
    return ok;
}
