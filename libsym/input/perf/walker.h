/* Turns one sample at a time into a raw stack, from its call chain or by unwinding its stack copy. */
#pragma once

#include "formats/perf/sample.h"
#include "libsym/input/perf/recording.h"
#include "libsym/resolve/unwinder.h"

/* Call chains that could not be followed to their ends. */
struct chain_losses {
    uint64_t missing_deferred;
    uint64_t after_unknown_marker;
    uint64_t unknown_marker; /* the highest */
};

/* Start the unwinder in a zeroed one, with MOST_FRAMES. */
struct walker {
    const struct recording *recording;
    struct unwinder unwinder;
    stack_trail trail;
    struct chain_losses losses;
    /* Of the sample in hand. */
    bool is_chain_partial;
    uint32_t first_unwound_frame; /* NO_INDEX unless a stack copy was unwound */
};

/* Leaves the sample's frames in the unwinder, and says why they do not reach the root, if so. */
enum cut_reason walker_collect(struct walker *walker, const struct perf_sample *sample, uint32_t process,
                               uint64_t time);

/* The sample's raw stack; NO_INDEX if it has none, or the unwinder ran out of memory. */
uint32_t walker_walk(struct walker *walker, const struct perf_sample *sample, uint32_t process,
                     uint64_t time);

void walker_free(struct walker *walker);
