/* Keeps time, and follows processes as they start, exec and end. */
#include "libsym/python/recorder.h"

#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/clock.h"
#include "formats/base/text.h"
#include "libsym/model/passes.h"
#include "libsym/python/linux/ticker.h"
#include "libsym/python/linux/tracer.h"
#include "libsym/resolve/frames.h"

#define EVENT_NAME "wall-clock"
#define MILLISECONDS(count) (UINT64_C(1000000) * (count))
#define FAMILY_INTERVAL MILLISECONDS(10)
#define LONGEST_ATTEMPT_INTERVAL MILLISECONDS(100)
#define LONGEST_WAIT MILLISECONDS(100)
#define GRACE_TO_START MILLISECONDS(500) /* for a process that was started just before us */

enum {
    ATTEMPTS_IN_A_LIFETIME = 8,
    MISSED_PERCENT_WORTH_A_WARNING = 10,
};

struct followed {
    int32_t pid;
    struct python_sampler *sampler; /* NULL while it is not a Python process that can be read */
    uint64_t waiting_since;
    uint64_t next_attempt;
    bool is_reported;
    bool has_ended;
};

struct recorder {
    struct python_watch *watch;
    const struct record_request *request;
    VECTOR(struct followed) processes;
    struct family family;
    uint64_t next_family_look;
    bool has_attached;
    bool has_failed;
    struct error root_problem;
    struct ticker ticker;
    uint64_t due; /* the next tick */
    uint64_t end;
    uint64_t ticks;
    uint64_t missed_ticks;
};

static void detach(struct followed *process)
{
    if (process->sampler)
        sampler_close(process->sampler);
    free(process->sampler);
    process->sampler = NULL;
}

/* A process that may not be read counts as one of an unknown version: waiting will not help. */
static enum runtime_finding open_sampler(struct recorder *recorder, struct followed *process,
                                         struct error *err)
{
    bool is_refused;
    struct target *target = live_target_open(process->pid, &is_refused, err);
    if (!target)
        return is_refused ? RUNTIME_UNKNOWN : RUNTIME_ABSENT;
    process->sampler = calloc(1, sizeof *process->sampler);
    if (!process->sampler) {
        target->operations->close(target);
        recorder->watch->out_of_memory = true;
        error_memory(err);
        return RUNTIME_ABSENT;
    }
    enum runtime_finding finding =
        python_process_open(&process->sampler->process, recorder->watch, target, err);
    if (finding != RUNTIME_FOUND)
        detach(process);
    return finding;
}

static void judge_failure(struct recorder *recorder, struct followed *process, enum runtime_finding finding,
                          uint64_t now, const struct error *err)
{
    const struct record_request *request = recorder->request;
    bool is_root = process->pid == request->pid;
    bool is_only_hope = is_root && !recorder->has_attached && !request->wants_subprocesses;
    if (is_root && (!process->has_ended || !recorder->root_problem.message[0]))
        recorder->root_problem = *err;
    if (is_only_hope)
        recorder->has_failed = finding == RUNTIME_UNKNOWN ||
                               (!request->is_starting && now - process->waiting_since > GRACE_TO_START);
    else if (finding == RUNTIME_UNKNOWN && !process->is_reported && !process->has_ended)
        report_warn(recorder->watch->session.report, WARNING_PYTHON_UNREADABLE, "%s", err->message);
    process->is_reported |= finding == RUNTIME_UNKNOWN;
}

/* The longer a process has not been Python, the less often it is asked. */
static void try_to_attach(struct recorder *recorder, struct followed *process, uint64_t now)
{
    struct error err;
    enum runtime_finding finding = open_sampler(recorder, process, &err);
    if (finding == RUNTIME_FOUND) {
        const struct python_runtime *runtime = &process->sampler->process.runtime;
        report_trace(recorder->watch->session.report, "process %d: CPython %s", process->pid,
                     runtime->version);
        recorder->has_attached = true;
        return;
    }
    process->has_ended = proc_live_thread(process->pid) == 0;
    process->next_attempt =
        now + MIN((now - process->waiting_since) / ATTEMPTS_IN_A_LIFETIME, LONGEST_ATTEMPT_INTERVAL);
    judge_failure(recorder, process, finding, now, &err);
}

static void follow(struct recorder *recorder, int32_t pid, uint64_t now)
{
    recorder->watch->out_of_memory |=
        !vector_push(&recorder->processes, (struct followed){.pid = pid, .waiting_since = now});
}

static void follow_new_descendants(struct recorder *recorder, uint64_t now)
{
    pid_list born = {0};
    recorder->next_family_look = now + FAMILY_INTERVAL;
    recorder->watch->out_of_memory |= !family_look(&recorder->family, &born);
    for (uint32_t i = 0; i < born.count; i++)
        follow(recorder, born.items[i], now);
    vector_free(&born);
}

static void tick(struct recorder *recorder, uint64_t now)
{
    if (recorder->request->wants_subprocesses && now >= recorder->next_family_look)
        follow_new_descendants(recorder, now);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < recorder->processes.count; i++) {
        struct followed *process = &recorder->processes.items[i];
        if (process->sampler && !sampler_take(process->sampler, recorder->request->choice, now)) {
            detach(process);
            *process = (struct followed){.pid = process->pid, .waiting_since = now};
        }
        if (!process->sampler && now >= process->next_attempt) {
            try_to_attach(recorder, process, now);
            if (process->sampler)
                sampler_take(process->sampler, recorder->request->choice, now);
        }
        if (!process->has_ended)
            recorder->processes.items[kept++] = *process;
    }
    recorder->processes.count = kept;
}

/* However short the duration, and however late we get a processor, there is one tick. */
static bool is_over(const struct recorder *recorder, uint64_t now)
{
    return (now >= recorder->end && recorder->ticks) || *recorder->request->is_interrupted ||
           recorder->processes.count == 0 || recorder->has_failed || recorder->watch->out_of_memory;
}

static bool have_all_ended(const struct recorder *recorder)
{
    for (uint32_t i = 0; i < recorder->processes.count; i++) {
        if (proc_live_thread(recorder->processes.items[i].pid))
            return false;
    }
    return true;
}

/* At a low rate, the processes may end long before the next tick. An early one then finds that they have. */
static void wait_for_tick(struct recorder *recorder, uint64_t now)
{
    uint64_t until = MIN(recorder->due, recorder->end);
    if (until > now + LONGEST_WAIT && have_all_ended(recorder))
        tick(recorder, now);
    if (recorder->processes.count)
        ticker_wait(&recorder->ticker, now, MIN(until, now + LONGEST_WAIT));
}

/* Ticks that have passed are skipped: to make up for them would count one moment many times. */
static void *tick_until_missed_stop(void *context)
{
    struct recorder *recorder = context;
    uint64_t interval = recorder->request->interval;
    recorder->watch->has_missed_stop = false;
    for (uint64_t now;
         !recorder->watch->has_missed_stop && !is_over(recorder, now = clock_now(CLOCK_MONOTONIC));) {
        if (now < recorder->due) {
            wait_for_tick(recorder, now);
            continue;
        }
        uint64_t missed = (now - recorder->due) / interval;
        recorder->missed_ticks += missed;
        recorder->ticks += missed + 1;
        recorder->due += (missed + 1) * interval;
        tick(recorder, now);
    }
    return NULL;
}

static void keep_time(struct recorder *recorder)
{
    const struct record_request *request = recorder->request;
    recorder->due = recorder->watch->profile->start_time;
    recorder->end = request->duration ? recorder->due + request->duration : UINT64_MAX;
    ticker_open(&recorder->ticker, recorder->due, request->interval);
    while (!is_over(recorder, clock_now(CLOCK_MONOTONIC)))
        tracer_run(tick_until_missed_stop, recorder);
    ticker_close(&recorder->ticker);
}

static void report_sampling(const struct recorder *recorder)
{
    struct python_watch *watch = recorder->watch;
    struct report *report = watch->session.report;
    double missed = text_percent(recorder->missed_ticks, recorder->ticks);
    report->lost_records = watch->dropped_reads;
    report_add_event(report, EVENT_NAME, watch->profile->samples.count);
    if (watch->stopped_reads && !watch->wants_native)
        report_note(report,
                    "%" PRIu64 " %s read under a brief stop, since the thread's calls changed quickly",
                    watch->stopped_reads, text_plural(watch->stopped_reads, "stack was", "stacks were"));
    if (watch->dropped_reads)
        report_warn(report, WARNING_SAMPLES_TORN, "%" PRIu64 " %s dropped, since the stack kept changing",
                    watch->dropped_reads, text_plural(watch->dropped_reads, "sample was", "samples were"));
    if (missed >= MISSED_PERCENT_WORTH_A_WARNING)
        report_warn(report, WARNING_RATE_NOT_REACHED, "%.0f%% of the moments to sample were missed", missed);
}

static int explain_emptiness(const struct recorder *recorder, struct error *err)
{
    const struct record_request *request = recorder->request;
    if (!recorder->has_attached && recorder->root_problem.message[0] &&
        (recorder->has_failed || !request->is_starting))
        return error_set(err, "%s", recorder->root_problem.message);
    const struct warning *unreadable = &recorder->watch->session.report->warnings[WARNING_PYTHON_UNREADABLE];
    if (!recorder->has_attached && unreadable->case_count)
        return error_set(err, "%s", unreadable->cases[0]);
    if (!recorder->has_attached)
        return error_set(
            err, "process %d: was never seen running CPython; raise --rate if it is brief%s", request->pid,
            request->wants_subprocesses ? "" : ", or add --subprocesses if Python is a child of it");
    if (recorder->watch->dropped_reads)
        return error_set(err, "process %d: its stacks changed during every read; let jdpy stop it",
                         request->pid);
    return error_set(
        err, "process %d: no thread was seen running Python code%s; record for longer, or raise --rate%s",
        request->pid, request->choice.wants_only_gil ? " with the GIL" : "",
        request->choice.wants_idle ? "" : ", or add --idle to keep threads that wait");
}

static int finish_profile(struct python_watch *watch, struct error *err)
{
    struct profile *profile = watch->profile;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        profile->samples.items[i].thread_name = profile->threads.items[profile->samples.items[i].thread].name;
    profile->title = profile->processes.items[0].name;
    profile->weights_are_counts = true;
    struct profile_event event = {profile_string(profile, EVENT_NAME), .interval = profile->interval};
    if (!vector_push(&profile->events, event) || !raw_stacks_count(&watch->session.raw, profile) ||
        !resolve_stacks(&watch->session, profile))
        return error_memory(err);
    return passes_run(profile, watch->session.options, true, watch->session.report, err);
}

int python_record(struct python_watch *watch, const struct record_request *request, struct error *err)
{
    struct recorder recorder = {.watch = watch, .request = request, .family = {.root = request->pid}};
    struct profile *profile = watch->profile;
    profile->wall_start_time = clock_now(CLOCK_REALTIME);
    profile->start_time = clock_now(CLOCK_MONOTONIC);
    profile->interval = request->interval;
    follow(&recorder, request->pid, profile->start_time);
    keep_time(&recorder);
    for (uint32_t i = 0; i < recorder.processes.count; i++)
        detach(&recorder.processes.items[i]);
    vector_free(&recorder.processes);
    index_map_free(&recorder.family.is_member);
    if (watch->out_of_memory)
        return error_memory(err);
    if (profile->samples.count == 0)
        return explain_emptiness(&recorder, err);
    report_sampling(&recorder);
    return finish_profile(watch, err);
}
