/* What was there before the recording began, as the records that the kernel would have written. */
#pragma once

#include "libsym/record/probes.h"
#include "libsym/record/queue.h"

typedef VECTOR(int32_t) running_list;

/* Attaches to each thread of a process and of its descendants, and lists those processes. */
int running_attach(struct probes *probes, int32_t pid, running_list *processes, struct report *report,
                   struct error *err);

/* Its threads and its code. Do this after attaching, so that nothing falls between the two. */
int running_describe_process(struct queue *queue, int32_t pid, struct error *err);

/* The kernel's own code and its modules, if their addresses are shown to this user. */
void running_describe_kernel(struct queue *queue);

/* Switches out, as of now, each thread of the process and of its descendants that is blocked. False if none
 * is. */
bool running_describe_sleepers(struct queue *queue, int32_t pid);

/* Switches the process's first thread in, as of now. A reader ends every wait at the last switch. */
void running_describe_end(struct queue *queue, int32_t pid);

/* The kernel's count of all that it dropped, in the form that perf gives it. */
void running_describe_losses(struct queue *queue, uint64_t count);
