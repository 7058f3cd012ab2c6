/* Keeps time, and follows processes as they start, exec and end. */
#include "libsym/python/recorder.h"

#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/clock.h"
#include "formats/base/text.h"
#include "libsym/model/passes.h"
#include "libsym/python/generated_code.h"
#include "libsym/python/linux/ticker.h"
#include "libsym/python/linux/tracer.h"
#include "libsym/resolve/frames.h"

#define EVENT_NAME "wall-clock"
#define MILLISECONDS(count) (UINT64_C(1000000) * (count))
#define FAMILY_INTERVAL MILLISECONDS(10)
#define LONGEST_ATTEMPT_INTERVAL MILLISECONDS(100)
#define PROCESSOR_TIME_INTERVAL MILLISECONDS(250)
#define LONGEST_WAIT MILLISECONDS(100)
#define GRACE_TO_START MILLISECONDS(500) /* for a process that was started just before us */

enum {
    ATTEMPTS_IN_A_LIFETIME = 8,
    MISSED_PERCENT_WORTH_A_WARNING = 10,
    CHILDREN_PERCENT_WORTH_A_NOTE = 25,
    FEWEST_CHILDREN_TICKS = 5,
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
    struct pace pace;
    uint64_t end;
    bool is_dismissed;                /* by the onlooker */
    struct processor_time first_time; /* of the root's family */
    struct processor_time last_time;
    uint64_t next_time_look;
};

static void detach(struct followed *process)
{
    if (process->sampler)
        sampler_close(process->sampler);
    free(process->sampler);
    process->sampler = NULL;
}

/* If we may not read the process, the finding is that of an unknown version, since waiting will not help
 * either. */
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
    if (finding == RUNTIME_FOUND && recorder->watch->wants_tasks &&
        tasks_check_version(&process->sampler->process, err))
        finding = RUNTIME_UNKNOWN;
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

/* A process may still exec Python. The longer it has been another program, the less often we look. */
static void try_to_attach(struct recorder *recorder, struct followed *process, uint64_t now)
{
    struct error err;
    enum runtime_finding finding = open_sampler(recorder, process, &err);
    if (finding == RUNTIME_FOUND) {
        const struct python_runtime *runtime = &process->sampler->process.runtime;
        report_trace(recorder->watch->session.report, "process %d: CPython %s", process->pid,
                     runtime->version);
        /* What a launcher did before it became Python is no work of Python's children. */
        if (!recorder->has_attached && recorder->request->is_starting)
            proc_processor_time(process->pid, &recorder->first_time);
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

static void sample_process(struct recorder *recorder, struct followed *process, struct tick tick)
{
    if (process->sampler && !sampler_take(process->sampler, recorder->request->choice, tick)) {
        detach(process);
        process->waiting_since = tick.time;
        process->next_attempt = 0;
        process->is_reported = false;
    }
    if (!process->sampler && tick.time >= process->next_attempt) {
        try_to_attach(recorder, process, tick.time);
        if (process->sampler)
            sampler_take(process->sampler, recorder->request->choice, tick);
    }
}

static void take_tick(struct recorder *recorder, struct tick tick)
{
    if (recorder->request->wants_subprocesses && tick.time >= recorder->next_family_look)
        follow_new_descendants(recorder, tick.time);
    uint32_t kept = 0;
    uint64_t longest_hold = 0;
    recorder->watch->thread_count = 0;
    for (uint32_t i = 0; i < recorder->processes.count; i++) {
        struct followed *process = &recorder->processes.items[i];
        sample_process(recorder, process, tick);
        if (process->sampler)
            longest_hold = MAX(longest_hold, process->sampler->process.target->longest_hold);
        if (!process->has_ended)
            recorder->processes.items[kept++] = *process;
    }
    recorder->processes.count = kept;
    pace_charge(&recorder->pace, longest_hold);
}

/* Its times are gone once its parent has waited for it, which may be before the recording's last look. */
static void look_at_processor_time(struct recorder *recorder, uint64_t now)
{
    if (recorder->request->wants_subprocesses || now < recorder->next_time_look)
        return;
    recorder->next_time_look = now + PROCESSOR_TIME_INTERVAL;
    proc_processor_time(recorder->request->pid, &recorder->last_time);
}

/* However short the duration, and however late we get a processor, there is one tick. */
static bool is_over(const struct recorder *recorder, uint64_t now)
{
    return (now >= recorder->end && recorder->pace.ticks) || recorder->is_dismissed ||
           *recorder->request->is_interrupted || recorder->processes.count == 0 || recorder->has_failed ||
           recorder->watch->out_of_memory;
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
    uint64_t until = MIN(recorder->pace.due, recorder->end);
    if (until > now + LONGEST_WAIT && have_all_ended(recorder))
        take_tick(recorder, (struct tick){now, 1});
    if (recorder->processes.count)
        ticker_wait(&recorder->ticker, now, MIN(until, now + LONGEST_WAIT));
}

static void *tick_until_missed_stop(void *context)
{
    struct recorder *recorder = context;
    const struct onlooker *onlooker = &recorder->request->onlooker;
    recorder->watch->has_missed_stop = false;
    for (uint64_t now;
         !recorder->watch->has_missed_stop && !is_over(recorder, now = clock_now(CLOCK_MONOTONIC));) {
        if (now >= recorder->pace.due) {
            take_tick(recorder, (struct tick){now, pace_take_tick(&recorder->pace, now)});
            look_at_processor_time(recorder, now);
        } else {
            wait_for_tick(recorder, now);
        }
        if (onlooker->look)
            recorder->is_dismissed = !onlooker->look(onlooker->context, &recorder->pace, now);
    }
    return NULL;
}

static void keep_time(struct recorder *recorder)
{
    const struct record_request *request = recorder->request;
    uint64_t start = recorder->watch->profile->start_time;
    recorder->pace = (struct pace){.interval = request->interval, .due = start};
    recorder->end = request->duration ? start + request->duration : UINT64_MAX;
    ticker_open(&recorder->ticker, start, request->interval);
    while (!is_over(recorder, clock_now(CLOCK_MONOTONIC)))
        tracer_run(tick_until_missed_stop, recorder);
    ticker_close(&recorder->ticker);
}

static void report_sampling(const struct recorder *recorder)
{
    struct python_watch *watch = recorder->watch;
    struct report *report = watch->session.report;
    const struct pace *pace = &recorder->pace;
    double missed = text_percent(pace->missed_ticks, pace->ticks);
    report->lost_records = watch->dropped_reads;
    if (text_percent(pace->spared_ticks, pace->ticks) >= 1)
        report_note(report,
                    "the rate was lowered to %.1f Hz on average, so that no thread is stopped for more than "
                    "%d%% of the time; "
                    "each sample is weighted by the time that it stands for",
                    1e9 / (double)pace->interval *
                        (1 - (double)(pace->spared_ticks + pace->missed_ticks) / (double)pace->ticks),
                    PROMISED_HELD_PERCENT);
    if (watch->stopped_reads && !watch->wants_native)
        report_note(
            report,
            "%" PRIu64
            " %s read with the thread paused for some microseconds, as is usual where calls change quickly",
            watch->stopped_reads, text_plural(watch->stopped_reads, "stack was", "stacks were"));
    if (watch->dropped_reads)
        report_warn(report, WARNING_SAMPLES_TORN, "%" PRIu64 " %s dropped, since the stack kept changing",
                    watch->dropped_reads, text_plural(watch->dropped_reads, "sample was", "samples were"));
    if (missed >= MISSED_PERCENT_WORTH_A_WARNING)
        report_warn(report, WARNING_RATE_NOT_REACHED, "%.0f%% of the moments to sample were missed", missed);
}

/* A sentence about children that were not followed, if they did much of the work; or NULL. */
static const char *describe_children(const struct recorder *recorder)
{
    struct processor_time last = recorder->last_time;
    if (recorder->request->wants_subprocesses)
        return NULL;
    family_processor_time(recorder->request->pid, &last);
    uint64_t own = last.own - MIN(last.own, recorder->first_time.own);
    uint64_t theirs = last.of_children - MIN(last.of_children, recorder->first_time.of_children);
    double percent = text_percent(theirs, own + theirs);
    if (theirs < FEWEST_CHILDREN_TICKS || percent < CHILDREN_PERCENT_WORTH_A_NOTE)
        return NULL;
    return report_format(recorder->watch->session.report,
                         "child processes used %.0f%% of the processor time, and were not sampled; add "
                         "--subprocesses to follow them",
                         percent);
}

static int explain_emptiness(const struct recorder *recorder, struct error *err)
{
    const struct record_request *request = recorder->request;
    if (!recorder->has_attached && recorder->root_problem.message[0] &&
        (recorder->has_failed || !request->is_starting))
        return error_set(err, "%s", recorder->root_problem.message);
    const struct warning *unreadable = &recorder->watch->session.report->warnings[WARNING_PYTHON_UNREADABLE];
    if ((!recorder->has_attached || recorder->watch->wants_tasks) && unreadable->case_count)
        return error_set(err, "%s", unreadable->cases[0]);
    if (!recorder->has_attached)
        return error_set(
            err, "process %d: was never seen running CPython; raise --rate if it is brief%s", request->pid,
            request->wants_subprocesses ? "" : ", or add --subprocesses if Python is a child of it");
    if (recorder->watch->dropped_reads)
        return error_set(err, "process %d: its stacks changed during every read; let jdpy stop it",
                         request->pid);
    const char *children = describe_children(recorder);
    if (children)
        return error_set(err, "process %d: gave no samples itself; %s", request->pid, children);
    if (recorder->watch->wants_tasks)
        return error_set(err,
                         "process %d: no asyncio task was seen%s; leave out --tasks to sample its threads",
                         request->pid, request->choice.wants_only_gil ? " running" : "");
    return error_set(
        err, "process %d: no thread was seen running Python code%s; record for longer, or raise --rate%s",
        request->pid, request->choice.wants_only_gil ? " with the GIL" : "",
        request->choice.wants_idle ? "" : ", or add --idle to keep threads that wait");
}

static int finish_profile(struct python_watch *watch, const struct record_request *request, struct error *err)
{
    struct profile *profile = watch->profile;
    uint64_t count = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        sample->thread_name = profile->threads.items[sample->thread].name;
        count += 1 + (uint64_t)sample->extra_count;
    }
    report_add_event(watch->session.report, EVENT_NAME, count);
    profile->title = profile->processes.items[0].name;
    if (!raw_stacks_count(&watch->session.raw, profile))
        return error_memory(err);
    if (generated_code_name(&watch->session, request->pid, err))
        return -1;
    if (!resolve_stacks(&watch->session, profile))
        return error_memory(err);
    return passes_run(profile, watch->session.options, true, watch->session.report, err);
}

static bool start_profile(struct python_watch *watch, const struct record_request *request)
{
    struct profile *profile = watch->profile;
    profile->wall_start_time = clock_now(CLOCK_REALTIME);
    profile->start_time = clock_now(CLOCK_MONOTONIC);
    profile->interval = request->interval;
    profile->weights_are_counts = true;
    return vector_push(
        &profile->events,
        (struct profile_event){profile_string(profile, EVENT_NAME), .interval = request->interval,
                               .has_blocked_time = request->choice.wants_idle ||
                                                   (watch->wants_tasks && !request->choice.wants_only_gil)});
}

int python_record(struct python_watch *watch, const struct record_request *request, struct error *err)
{
    struct recorder recorder = {.watch = watch, .request = request, .family = {.root = request->pid}};
    if (!request->is_starting && !request->wants_subprocesses)
        family_processor_time(request->pid, &recorder.first_time);
    watch->out_of_memory |= !start_profile(watch, request);
    follow(&recorder, request->pid, watch->profile->start_time);
    keep_time(&recorder);
    for (uint32_t i = 0; i < recorder.processes.count; i++)
        detach(&recorder.processes.items[i]);
    vector_free(&recorder.processes);
    index_map_free(&recorder.family.is_member);
    if (watch->out_of_memory)
        return error_memory(err);
    bool is_empty = request->onlooker.look ? !recorder.has_attached : watch->profile->samples.count == 0;
    if (is_empty)
        return explain_emptiness(&recorder, err);
    report_sampling(&recorder);
    const char *children = describe_children(&recorder);
    if (children)
        report_note(watch->session.report, "%s", children);
    if (!request->onlooker.look)
        return finish_profile(watch, request, err);
    request->onlooker.look(request->onlooker.context, &recorder.pace, NO_TIME);
    return 0;
}

/* Rows keep their numbers, since each table is copied in order and has no two alike. */
static bool copy_names(const struct profile *profile, struct profile *part)
{
    bool ok = vector_push(&part->events, profile->events.items[0]);
    for (uint32_t i = 0; i < string_count(&profile->strings); i++)
        profile_string(part, profile_text(profile, i));
    for (uint32_t i = 0; ok && i < profile->functions.count; i++)
        ok = profile_intern_function(part, &profile->functions.items[i]) == i;
    for (uint32_t i = 0; ok && i < profile->frames.count; i++)
        ok = profile_intern_frame(part, &profile->frames.items[i]) == i;
    return ok && !part->strings.out_of_memory;
}

bool python_take_samples(struct python_watch *watch, struct profile *part)
{
    struct profile *profile = watch->profile;
    *part = (struct profile){.weights_are_counts = true, .is_weighted = true};
    part->samples = profile->samples;
    profile->samples = (typeof(profile->samples)){0};
    return copy_names(profile, part) && raw_stacks_count(&watch->session.raw, part) &&
           resolve_stacks_so_far(&watch->session, part);
}
