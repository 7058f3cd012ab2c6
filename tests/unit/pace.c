/* The bound on how long jdpy holds a thread, on a made-up clock. */
#include "libsym/python/pace.h"

#include "formats/base/vector.h"
#include "tests/support/test.h"

static const struct {
    uint64_t interval;
    uint64_t hold;
} loads[] = {{1000, 30000}, {1000000, 45000}, {10000000, 3000000}, {10000000, 200000000}};

TEST_EACH(holds_stay_within_the_promise_and_weights_cover_the_time, COUNT_OF(loads))
{
    struct pace pace = {.interval = loads[_i].interval};
    uint64_t held = 0;
    uint64_t weights = 0;
    for (unsigned i = 0; i < 1000; i++) {
        weights += pace_take_tick(&pace, pace.due);
        pace_charge(&pace, loads[_i].hold);
        held += loads[_i].hold;
    }
    ck_assert_uint_le(held * 100, pace.due * PROMISED_HELD_PERCENT);
    ck_assert_uint_ge(held * 100, pace.due * 3);
    ck_assert_uint_eq(weights + pace.pause, pace.due / pace.interval);
}

TEST(brief_holds_cause_no_pause)
{
    struct pace pace = {.interval = 10000000};
    for (unsigned i = 0; i < 1000; i++) {
        ck_assert_uint_eq(pace_take_tick(&pace, pace.due), 1);
        pace_charge(&pace, i % 50 == 49 ? 3000000 : 50000);
    }
}

/* A third of the time is costly to sample, in phases about as long as the pauses. */
TEST(costly_phases_keep_their_share)
{
    const uint64_t phase = 50000000;
    struct pace pace = {.interval = 1000000};
    uint64_t weights[2] = {0};
    for (unsigned i = 0; i < 5000; i++) {
        bool is_costly = pace.due / phase % 3 == 0;
        weights[is_costly] += pace_take_tick(&pace, pace.due);
        pace_charge(&pace, is_costly ? 4000000 : 0);
    }
    ck_assert_double_eq_tol((double)weights[1] / (double)(weights[0] + weights[1]), 1.0 / 3, 0.03);
}
