/* This thread only empties the rings, so that it is never late. The queue's thread does the rest. */
#include "libsym/record/record.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "formats/perf/unwound.h"
#include "libsym/process/linux/proc.h"

enum {
    LONGEST_SLEEP_MILLISECONDS = 50,
    MILLISECOND = 1000000,
};

static int start_unwinding(struct record *record, const struct options *options, struct error *err)
{
    struct perf_file file = {0};
    int status = probes_describe(&record->probes, &file, err);
    for (char *const *word = record->plan.arguments; status == 0 && *word; word++)
        status = vector_push(&file.features.command_line, *word) ? 0 : error_memory(err);
    record->live.setup = record->plan.setup;
    if (status == 0)
        status = live_start(&record->live, &file, options, err);
    perf_file_free(&file);
    return status ? -1 : queue_start(&record->queue, live_take, &record->live, err);
}

static int attach(struct record *record, running_list *processes, struct report *report, struct error *err)
{
    if (!record->plan.probes.is_for_command)
        return running_attach(&record->probes, record->plan.pid, processes, report, err);
    return probes_attach(&record->probes, 0) ? probes_explain_refusal(0, err) : 0;
}

int record_open(struct record *record, const struct record_plan *plan, const struct options *options,
                struct report *report, struct error *err)
{
    record->plan = *plan;
    running_list processes = {0};
    bool failed = probes_open(&record->probes, &plan->probes, report, err) ||
                  attach(record, &processes, report, err) || start_unwinding(record, options, err);
    if (!failed && !record->probes.kinds[0].attributes.exclude_kernel)
        running_describe_kernel(&record->queue);
    /* A descendant may end at any time. */
    for (uint32_t i = 0; !failed && i < processes.count; i++)
        failed = running_describe_process(&record->queue, processes.items[i], err) &&
                 (i == 0 || err->code == ERROR_MEMORY);
    vector_free(&processes);
    return failed ? -1 : 0;
}

static void take_record(void *context, struct bytes whole, uint64_t time)
{
    struct record *record = context;
    struct cursor header = cursor_over(whole, false);
    uint32_t type = cursor_u32(&header);
    if ((type == RECORD_SAMPLE || type == RECORD_SWITCH) && time < record->first_kept_time)
        return;
    record->has_sleepers |= type == RECORD_SWITCH;
    queue_commit(&record->queue,
                 perf_copy_without_slack(&record->live.recording.file, whole, queue_room(&record->queue)));
}

static void drain(struct record *record)
{
    ring_drain(&record->probes.rings, take_record, record);
    queue_flush(&record->queue);
}

/* /proc may be another namespace's, so a child is asked after in the usual way. It stays to be reaped. */
static bool is_running(const struct record *record, int32_t pid)
{
    siginfo_t ending = {0};
    if (!record->plan.probes.is_for_command)
        return proc_live_thread(pid);
    return waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0;
}

static void sample_until(struct record *record, struct pollfd *rings, int32_t pid, uint64_t end,
                         const volatile sig_atomic_t *is_interrupted)
{
    for (uint64_t now;
         !*is_interrupted && (now = clock_now(CLOCK_MONOTONIC)) < end && is_running(record, pid);) {
        poll(rings, record->probes.owners.count,
             (int)MIN((end - now) / MILLISECOND + 1, LONGEST_SLEEP_MILLISECONDS));
        drain(record);
    }
}

/* The kernel tells only of switches that it sees, so a wait that spans the start or the end gets its own. */
int record_run(struct record *record, int32_t pid, const volatile sig_atomic_t *is_interrupted,
               struct error *err)
{
    const struct record_plan *plan = &record->plan;
    struct pollfd *rings = calloc(record->probes.owners.count, sizeof *rings);
    if (!rings)
        return error_memory(err);
    for (uint32_t i = 0; i < record->probes.owners.count; i++)
        rings[i] = (struct pollfd){.fd = record->probes.owners.items[i].descriptor, .events = POLLIN};
    uint64_t start = clock_now(CLOCK_MONOTONIC) + plan->delay;
    record->first_kept_time = plan->delay ? start : 0;
    sample_until(record, rings, pid, start, is_interrupted);
    if (plan->probes.wants_switches && (plan->delay || !plan->probes.is_for_command))
        record->has_sleepers |= running_describe_sleepers(&record->queue, pid);
    sample_until(record, rings, pid, plan->duration ? start + plan->duration : UINT64_MAX, is_interrupted);
    free(rings);
    uint64_t lost = probes_stop(&record->probes);
    drain(record);
    if (plan->probes.wants_switches)
        running_describe_end(&record->queue, pid);
    running_describe_losses(&record->queue, lost);
    queue_close(&record->queue);
    return 0;
}

void record_close(struct record *record)
{
    queue_close(&record->queue);
    live_free(&record->live);
    probes_close(&record->probes);
}
