/* The timeline against a plain search of every span. */
#include "libsym/process/timeline.h"
#include "formats/base/index_map.h"
#include "tests/support/test.h"

#include <sys/param.h>

enum {
    ADDRESSES = 64,
    TIMES = 24,
};

static uint32_t holder_by_search(const struct span *spans, uint32_t count, uint64_t address, uint64_t time)
{
    uint32_t holder = NO_INDEX;
    for (uint32_t i = 0; i < count; i++) {
        bool covers = spans[i].start <= address && address < spans[i].end && spans[i].time <= time;
        if (covers && (holder == NO_INDEX || spans[i].time >= spans[holder].time))
            holder = i;
    }
    return holder;
}

/* Every other timeline is also indexed while it grows. */
TEST_EACH(finds_the_latest_span_and_how_long_that_holds, 20)
{
    struct span spans[60];
    uint32_t count = (uint32_t)_i * 3;
    struct timeline timeline = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t random = hash_words(i, (uint64_t)_i);
        uint64_t start = random % ADDRESSES;
        spans[i] = (struct span){(random >> 16) % TIMES, start, start + (random >> 32) % 20, i};
        ck_assert(vector_push(&timeline.spans, spans[i]));
        if (_i % 2 && i % 7 == 0)
            ck_assert(timeline_index(&timeline));
    }
    ck_assert(timeline_index(&timeline));
    bool reuses_addresses = false;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < i; j++)
            reuses_addresses |= MAX(spans[i].start, spans[j].start) < MIN(spans[i].end, spans[j].end);
    }
    ck_assert(timeline.reuses_addresses == reuses_addresses);
    for (uint64_t address = 0; address < ADDRESSES + 20; address++) {
        for (uint64_t time = 0; time < TIMES; time++) {
            struct moment moment = moment_at(time);
            const struct span *found = timeline_find(&timeline, address, &moment);
            bool agrees = moment.from <= time && time < moment.until;
            for (uint64_t other = moment.from; other < moment.until && other <= TIMES; other++)
                agrees &= (found ? found->value : NO_INDEX) == holder_by_search(spans, count, address, other);
            ck_assert(agrees);
        }
    }
    timeline_free(&timeline);
}
