/* Turns one sample at a time into a raw stack, from its call chain or by unwinding its stack copy. */
#pragma once

#include "formats/base/limits.h"
#include "formats/perf/sample.h"
#include "libsym/input/perf/recording.h"
#include "libsym/resolve/locator.h"
#include "libsym/resolve/python_frames.h"

enum {
    REMEMBERED_DEPTHS = 128,
};

/* Call chains that could not be followed to their ends. */
struct chain_losses {
    uint64_t missing_deferred;
    uint64_t after_unknown_marker;
    uint64_t unknown_marker; /* the highest */
};

struct walker {
    struct recording *recording;
    struct raw_stacks *raw;
    struct locator locator;
    struct site site_at_depth[REMEMBERED_DEPTHS]; /* of the last call chains, which the next mostly repeats */
    bool out_of_memory;
    struct chain_losses losses;
    struct python_frames python;

    /* The sample in hand. Its frames are locations, innermost first. */
    uint32_t process;
    uint64_t time;
    uint32_t frames[MOST_FRAMES];
    uint32_t frame_count;
    bool is_chain_partial;

    /* The previous sample, outermost first: most samples share most of it. */
    uint32_t previous_frames[MOST_FRAMES];
    uint32_t previous_stacks[MOST_FRAMES];
    uint32_t previous_count;
    uint64_t frame_tops[MOST_FRAMES]; /* the stack pointer in each of its callers */
    uint32_t frame_top_count;
};

/* NULL when memory runs out. */
struct walker *walker_create(struct recording *recording, struct raw_stacks *raw);

/* The sample's raw stack; NO_INDEX if it has none, or memory ran out. */
uint32_t walker_walk(struct walker *walker, const struct perf_sample *sample, uint32_t process,
                     uint64_t time);

void walker_destroy(struct walker *walker);
