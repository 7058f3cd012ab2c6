/* Runs independent pieces of work on several threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_JOBS = 64,
};

typedef void parallel_work(void *context, size_t index);

/* Calls `work` once for each index below `count`, on at most `jobs` threads, the caller's among them,
 * and returns when all are done. Indexes are started in order. It cannot fail: without threads the
 * caller does everything. */
void parallel_for(unsigned jobs, size_t count, parallel_work *work, void *context);

/* One piece of work that runs beside the caller. A zeroed one is finished. */
struct background_task {
    pthread_t thread;
    bool is_running;
};

/* False if no thread could be had, and then nothing was done. */
bool parallel_start(struct background_task *task, void *(*work)(void *context), void *context);

void parallel_finish(struct background_task *task);
