/* If each pause paid for the sample before it, the phases of a program that are costly to sample would be
 * followed by long pauses, and would lose weight to the cheap ones. So the rate follows the mean of many
 * samples, and pauses vary at random. That leaves a little credit over, and only a stop that takes more than
 * the credit forces a pause. */
#include "libsym/python/pace.h"

#include <sys/param.h>

#include "formats/base/index_map.h"

/* Both are less than is promised, since what a stop costs the thread cannot all be measured from here. */
#define USUAL_SHARE ((PROMISED_HELD_PERCENT - 1.25) / 100)
#define HIGHEST_SHARE ((PROMISED_HELD_PERCENT - 0.5) / 100)

enum {
    TICKS_IN_MEAN = 32,
    MOST_CREDIT = 5 * 1000 * 1000, /* or else so many usual holds: */
    HOLDS_IN_CREDIT = 8,
};

uint32_t pace_take_tick(struct pace *pace, uint64_t now)
{
    uint64_t missed = (now - pace->due) / pace->interval;
    uint32_t weight = pace->pause + 1;
    pace->ticks += missed + weight;
    pace->missed_ticks += missed;
    pace->spared_ticks += pace->pause;
    pace->due += (missed + 1) * pace->interval;
    pace->credit += (int64_t)((double)((missed + weight) * pace->interval) * HIGHEST_SHARE);
    return weight;
}

/* From 0 to 1. */
static double chance(const struct pace *pace, uint32_t draw)
{
    return (double)(uint32_t)hash_words(hash_words(pace->due, draw), pace->ticks) / ((double)UINT32_MAX + 1);
}

void pace_charge(struct pace *pace, uint64_t hold)
{
    pace->taken_ticks += pace->taken_ticks < TICKS_IN_MEAN;
    pace->usual_hold += ((double)hold - pace->usual_hold) / pace->taken_ticks;
    pace->credit =
        MIN(pace->credit - (int64_t)hold, MAX(MOST_CREDIT, (int64_t)pace->usual_hold * HOLDS_IN_CREDIT));
    double usual_pause = pace->usual_hold / USUAL_SHARE / (double)pace->interval - 1;
    double pause = usual_pause > 0 ? usual_pause * (0.5 + chance(pace, 0)) + chance(pace, 1) : 0;
    double pause_to_repay = (double)-pace->credit / HIGHEST_SHARE / (double)pace->interval;
    pace->pause = (uint32_t)MIN(MAX(pause, pause_to_repay), INT32_MAX);
    pace->due += pace->pause * pace->interval;
}
