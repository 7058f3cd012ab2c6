/* Short-lived threads that take indexes from a shared counter. */
#include "formats/base/parallel.h"

#include <stdatomic.h>
#include <sys/param.h>

struct queue {
    atomic_size_t next;
    size_t count;
    parallel_work *work;
    void *context;
};

static void *drain(void *argument)
{
    struct queue *queue = argument;
    for (size_t index = queue->next++; index < queue->count; index = queue->next++)
        queue->work(queue->context, index);
    return NULL;
}

void parallel_for(unsigned jobs, size_t count, parallel_work *work, void *context)
{
    struct queue queue = {.count = count, .work = work, .context = context};
    pthread_t helpers[MAX_JOBS];
    size_t wanted = MIN(MIN(jobs, MAX_JOBS), count);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, drain, &queue) == 0)
        started++;
    drain(&queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

bool parallel_start(struct background_task *task, void *(*work)(void *context), void *context)
{
    task->is_running = pthread_create(&task->thread, NULL, work, context) == 0;
    return task->is_running;
}

void parallel_finish(struct background_task *task)
{
    if (!task->is_running)
        return;
    pthread_join(task->thread, NULL);
    task->is_running = false;
}
