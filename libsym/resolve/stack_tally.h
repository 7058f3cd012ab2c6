/* Counts samples by stack. Add each sample to a zeroed array beside the stacks, and then pass each stack's
 * tally up, from the last stack to the first. */
#pragma once

#include "formats/profile/stacks.h"

struct stack_tally {
    uint32_t samples;
    uint32_t unclaimed; /* those of them with no user frame further in */
};

/* `stack` may be NO_INDEX. */
static inline void stack_tally_add(struct stack_tally *tallies, uint32_t stack)
{
    if (stack == NO_INDEX)
        return;
    tallies[stack].samples++;
    tallies[stack].unclaimed++;
}

/* Returns how many samples have this stack's frame as their innermost user frame. */
static inline uint32_t stack_tally_pass_up(struct stack_tally *tallies, uint32_t stack, uint32_t parent,
                                           bool is_user_frame)
{
    uint32_t claimed = is_user_frame ? tallies[stack].unclaimed : 0;
    if (parent != NO_INDEX) {
        tallies[parent].samples += tallies[stack].samples;
        tallies[parent].unclaimed += tallies[stack].unclaimed - claimed;
    }
    return claimed;
}
