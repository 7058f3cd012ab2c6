/* Stops a process's threads for a moment, with ptrace. A thread is traced only while it is stopped, and gets
 * no signal from us, so the kernel lets it run on if this process dies. While any is stopped, the calling
 * thread blocks SIGCHLD and the signals that would suspend it. */
#pragma once

#include <signal.h>

#include "libsym/process/linux/proc.h"
#include "libsym/python/target.h"

/* Set the first two fields in a zeroed one. */
struct tracer {
    int32_t pid;
    bool is_child; /* so its exit status is the caller's to collect */
    unsigned stopped_count;
    sigset_t saved_mask;
    pid_list overdue; /* still traced, since they did not stop in time */
};

/* `signal` is set to the one that the thread was about to get, or 0. `registers` may be NULL. */
enum stop_result tracer_stop(struct tracer *tracer, int32_t tid, struct target_registers *registers,
                             int *signal);

/* `signal` is that from the stop. */
void tracer_resume(struct tracer *tracer, int32_t tid, int signal);

/* Lets go of the overdue threads that have stopped since. Call it often. */
void tracer_release_overdue(struct tracer *tracer);

void tracer_free(struct tracer *tracer);

/* Runs `work` on a thread of its own, which takes the process's signals meanwhile. A thread that missed its
 * stop cannot be let go before it stops, except by the end of the thread that traces it. So stops are made in
 * here, and `work` returns soon after a miss. */
void tracer_run(void *(*work)(void *context), void *context);

/* Says what to grant so that the process can be read. */
int tracer_explain_refusal(int32_t pid, struct error *err);
