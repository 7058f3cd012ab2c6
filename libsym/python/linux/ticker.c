/* To set a timer that is the next to expire, the kernel has to program the hardware, which in a virtual
 * machine costs as much as a sample. So two timers take turns, and the one that is set is never the next. */
#include "libsym/python/linux/ticker.h"

#include <stdbool.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    SECOND = 1000 * 1000 * 1000,
    SHORTEST_SLEEP = 20 * 1000,            /* waking costs as much */
    LONGEST_TIMED_INTERVAL = SECOND / 100, /* a signal does not end the read of a timer */
};

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

static int open_timer(uint64_t first, uint64_t period)
{
    struct itimerspec times = {timespec_of(period), timespec_of(first)};
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (timer < 0 || timerfd_settime(timer, TFD_TIMER_ABSTIME, &times, NULL) == 0)
        return timer;
    close(timer);
    return -1;
}

void ticker_open(struct ticker *ticker, uint64_t start, uint64_t interval)
{
    *ticker = (struct ticker){.start = start, .interval = interval};
    for (unsigned i = 0; i < TICKER_TIMERS; i++)
        ticker->timers[i] = interval > LONGEST_TIMED_INTERVAL
                                ? -1
                                : open_timer(start + i * interval, TICKER_TIMERS * interval);
}

void ticker_wait(const struct ticker *ticker, uint64_t now, uint64_t due)
{
    if (due - now < SHORTEST_SLEEP)
        return;
    int timer = ticker->timers[(due - ticker->start) / ticker->interval % TICKER_TIMERS];
    uint64_t expiries;
    struct timespec until = timespec_of(due);
    bool would_ring_early = due - now > TICKER_TIMERS * ticker->interval;
    if (timer < 0 || would_ring_early || read(timer, &expiries, sizeof expiries) < 0)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

void ticker_close(struct ticker *ticker)
{
    for (unsigned i = 0; i < TICKER_TIMERS; i++) {
        if (ticker->timers[i] >= 0)
            close(ticker->timers[i]);
    }
}
