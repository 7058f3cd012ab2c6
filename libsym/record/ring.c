/* Merges the rings by time.
 *
 * The rings cannot all be looked at in one instant, so a look may see a sample and miss the mapping that
 * another processor wrote just before it. So there are two looks. The first finds the latest time. Whatever
 * led to a record up to that time was written before the first look ended, and the second look sees it. */
#include "libsym/record/ring.h"

#include <sys/param.h>

enum {
    WORD = sizeof(uint64_t),
    SAMPLE_TIME_OFFSET = RECORD_HEADER_SIZE + 3 * WORD, /* after the id, the address and the thread */
    TRAILER_TIME_FROM_END = 2 * WORD,                   /* before the id */
};

/* Records and the ring are whole words, so no word wraps. */
static const uint8_t *word_at(const struct ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

/* 0 if there is no whole record there. */
static size_t read_head(const struct ring *ring, uint64_t position, uint64_t *time)
{
    if (position == ring->head)
        return 0;
    struct perf_event_header header;
    memcpy(&header, word_at(ring, position), sizeof header);
    size_t offset = header.type == RECORD_SAMPLE ? SAMPLE_TIME_OFFSET : header.size - TRAILER_TIME_FROM_END;
    if (header.size % WORD || header.size > ring->head - position || header.size <= TRAILER_TIME_FROM_END ||
        offset >= header.size)
        return 0;
    memcpy(time, word_at(ring, position + offset), WORD);
    return header.size;
}

static void look(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static uint64_t latest_time(struct ring *ring)
{
    uint64_t latest = 0;
    uint64_t time;
    size_t size;
    for (uint64_t position = ring->tail; (size = read_head(ring, position, &time)); position += size)
        latest = MAX(latest, time);
    return latest;
}

/* Nothing marks where a record starts, so what follows a header that makes no sense is given up. */
static void move_tail(struct ring *ring, uint64_t tail)
{
    ring->tail = read_head(ring, tail, &ring->next_time) ? tail : ring->head;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

static struct ring *earliest_ring(struct ring_set *set, uint64_t limit)
{
    struct ring *earliest = NULL;
    for (struct ring *ring = set->rings.items; ring < set->rings.items + set->rings.count; ring++) {
        if (ring->tail != ring->head && ring->next_time <= limit &&
            (!earliest || ring->next_time < earliest->next_time))
            earliest = ring;
    }
    return earliest;
}

static struct bytes record_at_tail(struct ring_set *set, struct ring *ring)
{
    size_t size = read_head(ring, ring->tail, &ring->next_time);
    const uint8_t *start = word_at(ring, ring->tail);
    size_t before_end = (size_t)(ring->data + ring->size - start);
    if (size <= before_end)
        return bytes_of(start, size);
    memcpy(set->joined, start, before_end);
    memcpy(set->joined + before_end, ring->data, size - before_end);
    return bytes_of(set->joined, size);
}

void ring_drain(struct ring_set *set, ring_reader *read, void *context)
{
    uint64_t limit = 0;
    for (uint32_t i = 0; i < set->rings.count; i++) {
        look(&set->rings.items[i]);
        uint64_t latest = latest_time(&set->rings.items[i]);
        limit = MAX(limit, latest);
    }
    for (uint32_t i = 0; i < set->rings.count; i++) {
        look(&set->rings.items[i]);
        move_tail(&set->rings.items[i], set->rings.items[i].tail);
    }
    for (struct ring *ring; (ring = earliest_ring(set, limit));) {
        struct bytes record = record_at_tail(set, ring);
        read(context, record, ring->next_time);
        move_tail(ring, ring->tail + record.size);
    }
}
