/* Waits for the moments of a steady rate, as cheaply as the kernel allows. */
#pragma once

#include <stdint.h>

enum {
    TICKER_TIMERS = 2,
};

/* Its times are nanoseconds on the monotonic clock. */
struct ticker {
    uint64_t start;
    uint64_t interval;
    int timers[TICKER_TIMERS]; /* -1 where there is none */
};

void ticker_open(struct ticker *ticker, uint64_t start, uint64_t interval);

/* Waits until about `due`, the next of its moments or an earlier time. It may return early, as on a signal,
 * and is late by at most a fiftieth of a second. */
void ticker_wait(const struct ticker *ticker, uint64_t now, uint64_t due);

void ticker_close(struct ticker *ticker);
