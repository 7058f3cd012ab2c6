/* jdtop's two checks of a comparison: on each function's share, and on the total time. */
#pragma once

#include "cmd/cli/run.h"
#include "libsym/model/slowdown.h"

/* Set the first two fields in a zeroed one, to a negative number for a check that is not wanted. */
struct gates {
    double max_increase;
    double max_slowdown;
    uint32_t grown_shares;
    struct slowdown slowdown;
    bool is_too_slow;
    const char *causes; /* in words, to end a sentence */
};

/* Marks the rows that fail, before the ranking is sorted. Returns whether both checks pass. */
bool gates_apply(struct gates *gates, struct ranking *ranking, struct report *report);

/* Says what failed, and what passed only because of noise. */
void gates_report(const struct gates *gates, const struct ranking *ranking, struct run *run);
