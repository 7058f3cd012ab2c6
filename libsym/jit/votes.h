/* Lets samples vote on a dump's clock: each is for the offsets that put live code under its address. */
#pragma once

#include "libsym/jit/jit_file.h"

/* Offsets from `low` to `high`, both included. */
struct offset_range {
    int64_t low;
    int64_t high;
};

struct vote_result {
    struct offset_range best; /* the range with the most votes; of equal ones, the first */
    uint64_t best_votes;
    uint64_t votes_for_zero;
    uint64_t voters; /* samples at an address that the dump names at some time */
};

/* Considers only the offsets in `allowed`. False when memory runs out. */
bool count_clock_votes(const struct jit_file *dump, const struct clock_evidence *evidence,
                       struct offset_range allowed, struct vote_result *result);

/* `left` less `right`, held within FARTHEST_OFFSET so that a sum of two cannot overflow. */
int64_t time_difference(uint64_t left, uint64_t right);

#define FARTHEST_OFFSET (INT64_MAX / 2 - 1)
