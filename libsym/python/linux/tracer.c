/* Seizes, interrupts and detaches. */
#include "libsym/python/linux/tracer.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "formats/base/parallel.h"

enum {
    PATIENCE_NANOSECONDS = 100 * 1000 * 1000,
    LOOKS_BEFORE_SLEEP = 64, /* to sleep and wake takes longer than a running thread does to stop */
    EVENT_SHIFT = 8,
};

enum sighting {
    SEEN_NOTHING,
    SEEN_STOPPED,
    SEEN_GONE,
};

static void hold_signals(struct tracer *tracer)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    sigaddset(&held, SIGTSTP);
    sigaddset(&held, SIGTTIN);
    sigaddset(&held, SIGTTOU);
    if (tracer->stopped_count++ == 0)
        pthread_sigmask(SIG_BLOCK, &held, &tracer->saved_mask);
}

static void release_signals(struct tracer *tracer)
{
    if (--tracer->stopped_count == 0)
        pthread_sigmask(SIG_SETMASK, &tracer->saved_mask, NULL);
}

/* A stop is only looked at, never collected: the kernel then still delivers its signal if we are killed. */
static enum sighting look(struct tracer *tracer, int32_t tid, int *signal)
{
    siginfo_t event = {0};
    if (waitid(P_PID, (id_t)tid, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL)) {
        /* A thread that calls exec takes over the process's id. */
        if (tid != tracer->pid)
            (void)vector_push(&tracer->overdue, tracer->pid);
        return SEEN_GONE;
    }
    if (event.si_pid == 0)
        return SEEN_NOTHING;
    if (event.si_code == CLD_TRAPPED) {
        *signal = event.si_status >> EVENT_SHIFT ? 0 : event.si_status;
        return SEEN_STOPPED;
    }
    /* Its parent hears of the exit only once its tracer has. */
    if (tid != tracer->pid || !tracer->is_child)
        waitid(P_PID, (id_t)tid, &event, WEXITED | WNOHANG | __WALL);
    return SEEN_GONE;
}

/* A thread in an uninterruptible wait may take any time to stop. */
static enum sighting await_stop(struct tracer *tracer, int32_t tid, int *signal)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    for (unsigned looks = 1;; looks++) {
        enum sighting sighting = look(tracer, tid, signal);
        if (sighting != SEEN_NOTHING)
            return sighting;
        if (looks > LOOKS_BEFORE_SLEEP &&
            sigtimedwait(&wanted, NULL, &(struct timespec){.tv_nsec = PATIENCE_NANOSECONDS}) < 0 &&
            errno == EAGAIN)
            return look(tracer, tid, signal);
    }
}

static bool detach(int32_t tid, int signal)
{
    return ptrace(PTRACE_DETACH, tid, NULL, (void *)(intptr_t)signal) == 0;
}

static bool is_overdue(const struct tracer *tracer, int32_t tid)
{
    for (uint32_t i = 0; i < tracer->overdue.count; i++) {
        if (tracer->overdue.items[i] == tid)
            return true;
    }
    return false;
}

static enum stop_result interrupt(struct tracer *tracer, int32_t tid, int *signal)
{
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL))
        return errno == ESRCH ? STOP_MISSED : STOP_REFUSED;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    enum sighting sighting = await_stop(tracer, tid, signal);
    if (sighting == SEEN_NOTHING)
        (void)vector_push(&tracer->overdue, tid);
    return sighting == SEEN_STOPPED ? STOP_DONE : STOP_MISSED;
}

enum stop_result tracer_stop(struct tracer *tracer, int32_t tid, struct target_registers *registers,
                             int *signal)
{
    if (is_overdue(tracer, tid) || !vector_reserve(&tracer->overdue, tracer->overdue.count + 2))
        return STOP_MISSED;
    hold_signals(tracer);
    enum stop_result result = interrupt(tracer, tid, signal);
    if (result != STOP_DONE) {
        release_signals(tracer);
        return result;
    }
    struct iovec room = {registers, sizeof *registers};
    if (!registers || ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &room) == 0)
        return STOP_DONE;
    tracer_resume(tracer, tid, *signal);
    return STOP_MISSED;
}

/* Only a thread that was killed meanwhile cannot be detached, and its exit is still to be collected. */
void tracer_resume(struct tracer *tracer, int32_t tid, int signal)
{
    if (!detach(tid, signal))
        (void)vector_push(&tracer->overdue, tid);
    release_signals(tracer);
}

void tracer_release_overdue(struct tracer *tracer)
{
    for (uint32_t i = tracer->overdue.count; i-- > 0;) {
        int32_t tid = tracer->overdue.items[i];
        int signal = 0;
        enum sighting sighting = look(tracer, tid, &signal);
        bool is_free = sighting == SEEN_GONE || (sighting == SEEN_STOPPED && detach(tid, signal));
        if (is_free || (sighting == SEEN_NOTHING && proc_status_number(tracer->pid, tid, "TracerPid:") <= 0))
            tracer->overdue.items[i] = tracer->overdue.items[--tracer->overdue.count];
    }
}

void tracer_free(struct tracer *tracer)
{
    tracer_release_overdue(tracer);
    vector_free(&tracer->overdue);
}

struct tracing_task {
    void *(*work)(void *context);
    void *context;
    sigset_t mask;
};

static void *run_with_mask(void *context)
{
    const struct tracing_task *task = context;
    pthread_sigmask(SIG_SETMASK, &task->mask, NULL);
    return task->work(task->context);
}

void tracer_run(void *(*work)(void *context), void *context)
{
    struct tracing_task task = {.work = work, .context = context};
    struct background_task thread = {0};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &task.mask);
    if (!parallel_start(&thread, run_with_mask, &task))
        run_with_mask(&task);
    parallel_finish(&thread);
    pthread_sigmask(SIG_SETMASK, &task.mask, NULL);
}
