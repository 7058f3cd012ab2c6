/* Decides which ticks are sampled, so that no thread is held stopped for more than a small share of the time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PROMISED_HELD_PERCENT = 5,
};

/* Times are nanoseconds. Set the first two fields in a zeroed one. */
struct pace {
    uint64_t interval;
    uint64_t due; /* the next tick */

    uint64_t ticks;        /* that have passed, with the next two */
    uint64_t missed_ticks; /* for which we came too late */
    uint64_t spared_ticks; /* left out on purpose */
    uint32_t pause;        /* how many of those come before the next tick */
    int64_t credit;        /* for which a thread may still be held */
    double usual_hold;     /* a moving mean over the ticks that were taken */
    uint32_t taken_ticks;  /* of those, up to the length of that mean */
};

/* Takes the tick that is due, and returns its weight: it stands for the pause before it too. Ticks that were
 * missed are not made up for, since that would count one moment many times. */
uint32_t pace_take_tick(struct pace *pace, uint64_t now);

/* After the tick: `hold` is the longest time for which it stopped any one thread. */
void pace_charge(struct pace *pace, uint64_t hold);
