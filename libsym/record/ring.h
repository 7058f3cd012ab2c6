/* The buffers that the kernel writes records into, one for each processor. */
#pragma once

#include <linux/perf_event.h>

#include "formats/base/vector.h"
#include "formats/perf/framing.h"

/* Set the first three fields in a zeroed one. */
struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* a power of two */
    uint64_t head;
    uint64_t tail;
    uint64_t next_time; /* of the record at the tail, if there is one */
};

/* Of events with SAMPLE_IDENTIFIER, SAMPLE_IP, SAMPLE_TID and SAMPLE_TIME, and no other ids. */
struct ring_set {
    VECTOR(struct ring) rings;
    uint8_t joined[UINT16_MAX]; /* a record that runs over its ring's end */
};

/* `record` has its header, and is valid during the call. */
typedef void ring_reader(void *context, struct bytes record, uint64_t time);

/* Hands over the records that were there when it was called, and gives their room back. They come in time
 * order, and none comes before a record that led to it, such as the mapping of a sample's code. */
void ring_drain(struct ring_set *set, ring_reader *read, void *context);
