/* asyncio's tasks, from 3.14. */
#pragma once

#include "libsym/python/process.h"

struct python_task {
    uint64_t address;
    uint32_t name;     /* a string */
    int32_t thread_id; /* of the thread that made it, or 0 if that has ended */
    bool is_running;
    VECTOR(uint32_t) sites;  /* outermost first */
    address_list awaited_by; /* tasks */
};

/* A zeroed one is empty. */
typedef VECTOR(struct python_task) task_list;

/* Lists the tasks that are not done, with all the Python threads stopped meanwhile. There are none in a
 * process that has not imported asyncio. Free them whether or not this succeeds. */
int tasks_read(struct python_process *process, task_list *tasks, struct error *err);

void tasks_free(task_list *tasks);
