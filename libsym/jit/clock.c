/* The evidence bounds the offset from both sides. The first record comes after the dump was mapped; code
 * is loaded before a sample lands in it, and before its process ends. Most runtimes are close to one of
 * those bounds: CPython logs its first function at once, and a real JIT runs what it has just compiled. */
#include "libsym/jit/jit_file.h"

#include <sys/param.h>

#define MILLISECOND INT64_C(1000000)
/* A runtime may take a record's time a little before it maps the dump. */
#define MAPPING_SLACK (5 * MILLISECOND)
/* The wall clock may have been adjusted since the header was written. */
#define WALL_CLOCK_SLACK (1000 * MILLISECOND)
/* The kernel dates files by a clock that ticks this slowly. */
#define FILE_DATE_SLACK (10 * MILLISECOND)
/* A bound that should be close is farther away than this only on a wrong clock. */
#define CLOSE (50 * MILLISECOND)

/* Keeps a load from landing on the very nanosecond of its first sample. */
#define ROUNDING_GUARD 1000

struct problem {
    const struct jit_file *dump;
    const struct clock_evidence *evidence;
    int64_t earliest;   /* the offset that puts the first record right at its anchor */
    const char *anchor; /* NULL if there is none */
    struct offset_range allowed;
    struct vote_result votes;
};

static void bound_by_anchors(struct problem *problem)
{
    const struct clock_evidence *evidence = problem->evidence;
    uint64_t first = problem->dump->first_time;
    int64_t slack = 0;
    problem->earliest = -FARTHEST_OFFSET;
    if (evidence->mapped_time) {
        problem->earliest = time_difference(evidence->mapped_time, first);
        problem->anchor = "the dump's mmap event";
        slack = evidence->is_monotonic ? MAPPING_SLACK : 0;
    } else if (evidence->header_time) {
        problem->earliest = time_difference(evidence->header_time, first);
        problem->anchor = "the wall-clock time in its header";
        slack = WALL_CLOCK_SLACK;
    } else if (evidence->process_start) {
        uint64_t opened = problem->dump->opened_time;
        problem->earliest = time_difference(evidence->process_start, opened ? MIN(opened, first) : first);
        problem->anchor = "the start of its process";
    }
    problem->allowed =
        (struct offset_range){MAX(problem->earliest - slack, -FARTHEST_OFFSET), FARTHEST_OFFSET};
    int64_t latest = time_difference(evidence->process_end, problem->dump->last_time);
    if (evidence->process_end && latest >= problem->allowed.low)
        problem->allowed.high = latest;
    /* For a process that was already running, little else bounds it. */
    latest = time_difference(evidence->modified_time, problem->dump->last_time) + FILE_DATE_SLACK;
    if (evidence->modified_time && !evidence->process_start && latest >= problem->allowed.low)
        problem->allowed.high = MIN(problem->allowed.high, latest);
}

/* If a process spends its time in JIT code, some sample came soon after a load, so the upper bound is close.
 */
static bool has_many_sightings(const struct problem *problem)
{
    return !problem->dump->is_python && problem->votes.best_votes > 0 &&
           (uint64_t)problem->evidence->sightings.count * 10 >= problem->evidence->process_samples;
}

static bool zero_is_plausible(const struct problem *problem)
{
    const struct vote_result *votes = &problem->votes;
    if (problem->allowed.low > 0 || problem->allowed.high < 0)
        return false;
    bool has_mapping = problem->evidence->mapped_time != 0;
    bool is_near_mapping = has_mapping && problem->earliest > -CLOSE;
    /* A few samples may run code before it is logged. */
    if (is_near_mapping && problem->evidence->is_monotonic)
        return votes->votes_for_zero * 100 >= votes->best_votes * 98;
    if (votes->votes_for_zero < votes->best_votes)
        return false;
    if (is_near_mapping || !has_mapping)
        return true;
    bool runs_code_late =
        has_many_sightings(problem) && problem->dump->timeline.reuses_addresses && votes->best.high > CLOSE;
    return !problem->dump->is_python && !runs_code_late;
}

/* Runtimes stamp the header as they map the dump. Where that stamp is on the records' clock, it gives the
 * offset outright, unless the records were moved without it. */
static bool take_from_header(const struct problem *problem, struct jit_clock *clock)
{
    if (!problem->dump->opened_time || !problem->evidence->mapped_time)
        return false;
    int64_t offset = time_difference(problem->evidence->mapped_time, problem->dump->opened_time);
    struct offset_range best = problem->votes.best;
    if (offset < best.low - MAPPING_SLACK || offset > best.high + MAPPING_SLACK)
        return false;
    if (llabs(offset) > MAPPING_SLACK || best.low > 0 || best.high < 0) {
        clock->offset = MIN(MAX(offset, best.low), best.high);
        clock->basis = "the times of its header and its mmap event";
    }
    return true;
}

static void estimate(const struct problem *problem, struct jit_clock *clock)
{
    struct offset_range best = problem->votes.best;
    bool is_voted = problem->votes.best_votes > 0;
    clock->doubt = (uint64_t)(best.high - MIN(MAX(best.low, problem->earliest), best.high));
    if (problem->anchor && !has_many_sightings(problem)) {
        clock->offset = MIN(MAX(problem->earliest, best.low), best.high);
        clock->basis = problem->anchor;
    } else {
        clock->offset = MAX(best.high - ROUNDING_GUARD, best.low);
        clock->basis = is_voted ? "the samples in its code" : "the end of its process";
    }
}

static bool solve_offset(const struct jit_file *dump, const struct clock_evidence *evidence,
                         struct jit_clock *clock)
{
    struct problem problem = {.dump = dump, .evidence = evidence};
    bound_by_anchors(&problem);
    if (!jit_clock_count_votes(dump, evidence, problem.allowed, &problem.votes))
        return false;
    if (!take_from_header(&problem, clock) && !zero_is_plausible(&problem))
        estimate(&problem, clock);
    return true;
}

/* Solves for what is left to add once the ticks are nanoseconds, on a copy of the dump's times. */
static bool solve_offset_of_ticks(const struct jit_file *dump, const struct clock_evidence *evidence,
                                  struct jit_clock *clock)
{
    struct jit_file scaled = *dump;
    struct span *spans = calloc(dump->timeline.spans.count, sizeof *spans);
    if (!spans)
        return false;
    scaled.timeline.spans.items =
        memcpy(spans, dump->timeline.spans.items, dump->timeline.spans.count * sizeof *spans);
    jit_clock_apply(clock, &scaled.timeline);
    scaled.first_time = jit_clock_convert(clock, dump->first_time);
    scaled.opened_time = dump->opened_time ? jit_clock_convert(clock, dump->opened_time) : 0;
    scaled.last_time = jit_clock_convert(clock, dump->last_time);
    struct jit_clock rest = {.basis = clock->tick_basis};
    bool ok = solve_offset(&scaled, evidence, &rest);
    clock->offset += rest.offset;
    clock->basis = rest.basis;
    clock->doubt = MAX(clock->doubt, rest.doubt);
    free(spans);
    return ok;
}

bool jit_clock_solve(const struct jit_file *dump, const struct clock_evidence *evidence,
                     struct jit_clock *clock)
{
    *clock = (struct jit_clock){.basis = "no sign of another clock"};
    if (dump->timeline.spans.count == 0)
        return true;
    if (dump->header.flags & JITDUMP_FLAG_TICKS)
        jit_clock_choose_tick(dump, evidence, clock);
    return clock->tick_length > 0 ? solve_offset_of_ticks(dump, evidence, clock)
                                  : solve_offset(dump, evidence, clock);
}

uint64_t jit_clock_convert(const struct jit_clock *clock, uint64_t time)
{
    if (clock->tick_length > 0)
        time = (uint64_t)MIN((long double)time * clock->tick_length, (long double)FARTHEST_OFFSET);
    uint64_t converted;
    if (__builtin_add_overflow(time, clock->offset, &converted))
        return clock->offset < 0 ? 0 : UINT64_MAX;
    return converted;
}

void jit_clock_apply(const struct jit_clock *clock, struct timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->spans.count; i++)
        timeline->spans.items[i].time = jit_clock_convert(clock, timeline->spans.items[i].time);
}
