/* Takes records from the thread that empties the rings to the one that unwinds. Opening a large binary can
 * take longer than a ring lasts, and this holds what arrives meanwhile. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"
#include "formats/base/parallel.h"

/* Gets whole records, one after another, on the queue's own thread. */
typedef void queue_reader(void *context, struct bytes records);

struct queue {
    queue_reader *read;
    void *context;
    struct background_task worker;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    struct batch *filling; /* the writer's alone */
    struct batch *first_full;
    struct batch *last_full;
    struct batch *spare;
    unsigned batch_count;
    bool is_closed;
};

/* The queue must not move. Close it whether or not this succeeds. */
int queue_start(struct queue *queue, queue_reader *read, void *context, struct error *err);

/* Room for one record. When the queue is full this waits, and the kernel counts what it then drops. */
uint8_t *queue_room(struct queue *queue);

/* Adds the record that was put there. */
void queue_commit(struct queue *queue, size_t size);

/* Lets the reader have all that was committed. */
void queue_flush(struct queue *queue);

/* Returns once the reader has had it all. A zeroed queue is closed. */
void queue_close(struct queue *queue);
