/* Time earns credit, each stop spends some, and a debt is paid off by a pause. */
#include "libsym/python/pace.h"

#include <sys/param.h>

enum {
    /* Less than is promised, since what a stop costs the thread cannot all be measured from here. */
    HELD_PERCENT = PROMISED_HELD_PERCENT - 1,
    MOST_CREDIT = 500 * 1000, /* so that one slow stop among quick ones causes no pause */
};

uint32_t pace_take_tick(struct pace *pace, uint64_t now)
{
    uint64_t missed = (now - pace->due) / pace->interval;
    uint32_t weight = pace->pause + 1;
    pace->ticks += missed + weight;
    pace->missed_ticks += missed;
    pace->spared_ticks += pace->pause;
    pace->due += (missed + 1) * pace->interval;
    pace->credit += (int64_t)((missed + weight) * pace->interval * HELD_PERCENT / 100);
    return weight;
}

void pace_charge(struct pace *pace, uint64_t hold)
{
    pace->credit = MIN(pace->credit - (int64_t)hold, MOST_CREDIT);
    uint64_t time_to_repay = pace->credit < 0 ? (uint64_t)-pace->credit * 100 / HELD_PERCENT : 0;
    pace->pause = (uint32_t)MIN(time_to_repay / pace->interval, INT32_MAX);
    pace->due += pace->pause * pace->interval;
}
