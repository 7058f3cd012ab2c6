/* A list of full batches and a stack of spare ones, so that the same few stay in the cache. */
#include "libsym/record/queue.h"

#include <stdlib.h>

enum {
    BATCH_SIZE = 1 << 20,
    MOST_BATCHES = 64,
};

struct batch {
    struct batch *next;
    size_t size;
    uint8_t records[BATCH_SIZE];
};

static void add_spare(struct queue *queue, struct batch *batch)
{
    batch->next = queue->spare;
    batch->size = 0;
    queue->spare = batch;
}

static bool add_batch(struct queue *queue)
{
    struct batch *batch = queue->batch_count < MOST_BATCHES ? malloc(sizeof *batch) : NULL;
    if (batch)
        add_spare(queue, batch);
    queue->batch_count += batch != NULL;
    return batch != NULL;
}

static void *read_batches(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->first_full || !queue->is_closed) {
        struct batch *batch = queue->first_full;
        if (!batch) {
            pthread_cond_wait(&queue->has_changed, &queue->lock);
            continue;
        }
        queue->first_full = batch->next;
        pthread_mutex_unlock(&queue->lock);
        queue->read(queue->context, bytes_of(batch->records, batch->size));
        pthread_mutex_lock(&queue->lock);
        add_spare(queue, batch);
        pthread_cond_signal(&queue->has_changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

int queue_start(struct queue *queue, queue_reader *read, void *context, struct error *err)
{
    *queue = (struct queue){read, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_changed = PTHREAD_COND_INITIALIZER};
    if (!add_batch(queue))
        return error_memory(err);
    return parallel_start(&queue->worker, read_batches, queue) ? 0
                                                               : error_limit(err, "cannot start a thread");
}

void queue_flush(struct queue *queue)
{
    struct batch *batch = queue->filling;
    if (!batch)
        return;
    queue->filling = batch->next = NULL;
    pthread_mutex_lock(&queue->lock);
    *(queue->first_full ? &queue->last_full->next : &queue->first_full) = batch;
    queue->last_full = batch;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->has_changed);
}

uint8_t *queue_room(struct queue *queue)
{
    if (queue->filling && BATCH_SIZE - queue->filling->size < UINT16_MAX)
        queue_flush(queue);
    if (!queue->filling) {
        pthread_mutex_lock(&queue->lock);
        while (!queue->spare && !add_batch(queue))
            pthread_cond_wait(&queue->has_changed, &queue->lock);
        queue->filling = queue->spare;
        queue->spare = queue->filling->next;
        pthread_mutex_unlock(&queue->lock);
    }
    return queue->filling->records + queue->filling->size;
}

void queue_commit(struct queue *queue, size_t size)
{
    queue->filling->size += size;
}

void queue_close(struct queue *queue)
{
    if (queue->worker.is_running) {
        queue_flush(queue);
        pthread_mutex_lock(&queue->lock);
        queue->is_closed = true;
        pthread_cond_signal(&queue->has_changed);
        pthread_mutex_unlock(&queue->lock);
        parallel_finish(&queue->worker);
    }
    while (queue->spare) {
        struct batch *next = queue->spare->next;
        free(queue->spare);
        queue->spare = next;
    }
}
