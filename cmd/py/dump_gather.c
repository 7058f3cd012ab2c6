/* Reads every thread first, and names the native frames afterwards, all at once. */
#include <inttypes.h>

#include "cmd/py/request.h"
#include "formats/base/json.h"
#include "libsym/model/counts.h"
#include "libsym/python/generated_code.h"
#include "libsym/python/linux/tracer.h"
#include "libsym/python/tasks.h"
#include "libsym/resolve/frames.h"

enum {
    DUMP_SCHEMA = 1,
};

struct dumped_stack {
    merged_list frames;
    python_frame_list python; /* those among them */
    bool is_whole;
    bool is_running;
};

struct gatherer {
    struct python_process *process;
    struct profile *profile;
    struct dumped_stack *stacks; /* beside the threads */
    struct location_frames native;
};

static void add_string(const struct gatherer *gatherer, cJSON *object, const char *key, uint32_t string)
{
    if (string == EMPTY_STRING)
        cJSON_AddNullToObject(object, key);
    else
        json_add_text(object, key, profile_text(gatherer->profile, string));
}

static void add_number_or_null(cJSON *object, const char *key, int64_t number)
{
    cJSON_AddItemToObject(object, key, number ? cJSON_CreateNumber((double)number) : cJSON_CreateNull());
}

static cJSON *add_frame(cJSON *frames, const char *kind)
{
    cJSON *frame = json_append_object(frames);
    cJSON_AddStringToObject(frame, "kind", kind);
    return frame;
}

static void add_locals(const struct gatherer *gatherer, cJSON *locals, const struct python_frame *frame)
{
    for (uint32_t i = 0; i < frame->local_count; i++) {
        const struct python_local *local = &gatherer->process->locals.items[frame->first_local + i];
        cJSON *object = json_append_object(locals);
        add_string(gatherer, object, "name", local->name);
        add_string(gatherer, object, "value", local->value);
        cJSON_AddBoolToObject(object, "argument", local->is_argument);
    }
}

static void add_python_frame(const struct gatherer *gatherer, cJSON *frames,
                             const struct python_frame *python)
{
    const struct python_site *site = &gatherer->process->codes.sites.items[python->site];
    cJSON *frame = add_frame(frames, "python");
    json_add_text(frame, "function", profile_text(gatherer->profile, site->qualified_name));
    json_add_text(frame, "name", profile_text(gatherer->profile, site->name));
    add_string(gatherer, frame, "file", site->file);
    add_number_or_null(frame, "line", site->line);
    if (gatherer->process->watch->wants_locals)
        add_locals(gatherer, cJSON_AddArrayToObject(frame, "locals"), python);
}

static void add_native_frames(const struct gatherer *gatherer, cJSON *frames, uint32_t location)
{
    const struct profile *profile = gatherer->profile;
    const struct location_frames *native = &gatherer->native;
    for (uint32_t at = native->starts.items[location + 1]; at-- > native->starts.items[location];) {
        const struct profile_frame *named = &profile->frames.items[native->rows.items[at]];
        const struct profile_function *function = &profile->functions.items[named->function];
        cJSON *frame = add_frame(frames, "native");
        add_string(gatherer, frame, "function", function->name);
        add_string(gatherer, frame, "module",
                   function->module == NO_INDEX ? EMPTY_STRING
                                                : profile->modules.items[function->module].name);
        add_string(gatherer, frame, "file", named->file);
        add_number_or_null(frame, "line", named->line);
        cJSON_AddBoolToObject(frame, "inlined", named->inline_depth > 0);
    }
}

static void add_stack(const struct gatherer *gatherer, cJSON *thread, const struct dumped_stack *stack)
{
    cJSON *frames = cJSON_AddArrayToObject(thread, "frames");
    for (uint32_t i = 0, next_python = 0; i < stack->frames.count; i++) {
        struct merged_frame frame = stack->frames.items[i];
        if (frame.kind == MERGED_PYTHON)
            add_python_frame(gatherer, frames, &stack->python.items[next_python++]);
        else if (frame.kind == MERGED_NATIVE)
            add_native_frames(gatherer, frames, frame.row);
        else
            cJSON_AddStringToObject(add_frame(frames, "gap"), "function", NATIVE_GAP_LABEL);
    }
    if (!stack->is_whole)
        cJSON_AddStringToObject(add_frame(frames, "gap"), "function", TRUNCATED_LABEL);
}

static bool has_python_frames(const struct dumped_stack *stack)
{
    for (uint32_t i = 0; i < stack->frames.count; i++) {
        if (stack->frames.items[i].kind == MERGED_PYTHON)
            return true;
    }
    return !stack->is_whole;
}

/* A state with no frames is left over, or not yet used, unless it is all that its thread has. */
static bool is_worth_showing(const struct gatherer *gatherer, uint32_t index)
{
    const struct thread_table *table = &gatherer->process->threads;
    const struct target_thread *system = table->threads.items[index].system;
    if (has_python_frames(&gatherer->stacks[index]))
        return true;
    for (uint32_t i = 0; system && i < table->threads.count; i++) {
        const struct target_thread *other = table->threads.items[i].system;
        if (i != index && other && other->id == system->id &&
            (i < index || has_python_frames(&gatherer->stacks[i])))
            return false;
    }
    return system != NULL;
}

static void add_thread(const struct gatherer *gatherer, cJSON *threads, uint32_t index)
{
    const struct python_thread *thread = &gatherer->process->threads.threads.items[index];
    cJSON *object = json_append_object(threads);
    add_number_or_null(object, "tid", thread->system ? thread->system->id : 0);
    bool has_own_name = thread->name != EMPTY_STRING || !thread->system;
    add_string(gatherer, object, "name",
               has_own_name ? thread->name : profile_string(gatherer->profile, thread->system->name));
    cJSON_AddStringToObject(object, "state", gatherer->stacks[index].is_running ? "running" : "idle");
    cJSON_AddBoolToObject(object, "holds_gil", thread->holds_gil);
    cJSON_AddBoolToObject(object, "collecting", thread->is_collecting);
    cJSON *interpreters = cJSON_AddArrayToObject(object, "interpreters");
    for (uint32_t i = 0; i < thread->states.count; i++)
        cJSON_AddItemToArray(interpreters, cJSON_CreateNumber(thread->states.items[i].interpreter_id));
    add_stack(gatherer, object, &gatherer->stacks[index]);
}

/* Reads a thread's stack, or else the tasks, within tracer_run. */
struct errand {
    struct python_process *process;
    struct python_thread *thread;
    struct task_table *tasks;
    bool is_done;
};

static void *do_errand(void *context)
{
    struct errand *errand = context;
    errand->is_done =
        errand->thread ? python_process_read(errand->process, errand->thread) : tasks_read(errand->tasks);
    return NULL;
}

static bool run_errand(struct errand errand)
{
    tracer_run(do_errand, &errand);
    return errand.is_done;
}

static enum warning_code damage_warning(const struct python_process *process)
{
    return process->target->is_live ? WARNING_SAMPLES_TORN : WARNING_CORE_DAMAGED;
}

static bool keep_stack(struct python_process *process, struct python_thread *thread,
                       struct dumped_stack *stack)
{
    struct python_watch *watch = process->watch;
    stack->is_whole = run_errand((struct errand){.process = process, .thread = thread});
    if (!stack->is_whole)
        report_warn(watch->session.report, damage_warning(process),
                    "%s: the stack of thread %d could not be read%s", process->target->subject,
                    thread->system ? thread->system->id : 0, process->target->is_live ? "" : " to its root");
    if (!stack->is_whole && process->target->is_live)
        return true;
    stack->frames = process->stack;
    stack->python = process->frames;
    process->stack = (merged_list){0};
    process->frames = (python_frame_list){0};
    for (uint32_t i = 0; i < stack->frames.count; i++) {
        if (stack->frames.items[i].kind == MERGED_NATIVE)
            watch->session.raw.locations.items[stack->frames.items[i].row].hits++;
    }
    return !watch->out_of_memory;
}

static bool name_native_frames(struct gatherer *gatherer, struct session *session)
{
    const struct location_frames *native = &gatherer->native;
    if (!resolve_frames(session, gatherer->profile, &gatherer->native))
        return false;
    for (uint32_t i = 0; i < session->raw.locations.count; i++) {
        uint64_t hits = session->raw.locations.items[i].hits;
        if (hits)
            counts_add_frame(gatherer->profile, session->report, native->rows.items[native->starts.items[i]],
                             hits);
    }
    counts_conclude(gatherer->profile, session->report, true);
    return true;
}

/* A stop wakes a thread, so what all were doing is taken before any is read. */
static int read_threads(struct gatherer *gatherer, struct error *err)
{
    struct python_process *process = gatherer->process;
    struct python_watch *watch = process->watch;
    struct thread_table *table = &process->threads;
    enum threads_outcome outcome = threads_look(table);
    if (outcome == THREADS_PROGRAM_GONE)
        return error_set(err, "%s: ended while it was read", process->target->subject);
    if (!table->is_whole)
        report_warn(watch->session.report, damage_warning(process),
                    "%s: its list of threads is broken, so some may be missing", process->target->subject);
    gatherer->stacks = calloc((size_t)table->threads.count + 1, sizeof *gatherer->stacks);
    bool ok = gatherer->stacks && outcome == THREADS_LISTED;
    for (uint32_t i = 0; ok && i < table->threads.count; i++)
        gatherer->stacks[i].is_running = thread_is_running(&table->threads.items[i]);
    for (uint32_t i = 0; ok && i < table->threads.count; i++)
        ok = keep_stack(process, &table->threads.items[i], &gatherer->stacks[i]);
    for (uint32_t i = 0; ok && i < table->threads.count; i++)
        threads_read_name(table, &table->threads.items[i], &gatherer->profile->strings);
    if (ok && process->target->is_live && generated_code_name(&watch->session, process->target->pid, err))
        return -1;
    return ok && name_native_frames(gatherer, &watch->session) ? 0 : error_memory(err);
}

static int read_tasks(struct task_table *tasks, struct error *err)
{
    struct python_process *process = tasks->process;
    if (tasks_check_version(process, err) || tasks_find_asyncio(tasks, err))
        return -1;
    bool is_read = run_errand((struct errand){.process = process, .tasks = tasks});
    if (process->watch->out_of_memory)
        return error_memory(err);
    if (!is_read && process->was_refused_a_stop)
        return error_set(err, "%s: cannot be stopped, which --tasks needs; detach any debugger from it",
                         process->target->subject);
    return is_read ? 0 : error_set(err, "%s: its tasks changed during every read", process->target->subject);
}

static cJSON *task_id(const struct gatherer *gatherer, uint64_t address)
{
    return cJSON_CreateString(report_format(gatherer->process->watch->session.report, "0x%" PRIx64, address));
}

static void add_task(const struct gatherer *gatherer, cJSON *tasks, const struct task_table *table,
                     const struct python_task *task)
{
    cJSON *object = json_append_object(tasks);
    cJSON_AddItemToObject(object, "id", task_id(gatherer, task->address));
    add_string(gatherer, object, "name", task->name);
    add_number_or_null(object, "tid", task->thread && task->thread->system ? task->thread->system->id : 0);
    cJSON_AddStringToObject(object, "state", task->is_running ? "running" : "suspended");
    cJSON *waiters = cJSON_AddArrayToObject(object, "awaited_by");
    for (uint32_t i = 0; i < task->waiter_count; i++)
        cJSON_AddItemToArray(waiters, task_id(gatherer, table->waiters.items[task->first_waiter + i]));
    cJSON *frames = cJSON_AddArrayToObject(object, "frames");
    for (uint32_t i = task->frame_count; i-- > 0;)
        add_python_frame(gatherer, frames, &table->frames.items[task->first_frame + i]);
}

cJSON *dump_describe_target(const struct target *target)
{
    cJSON *dump = cJSON_CreateObject();
    cJSON_AddNumberToObject(dump, "schema", DUMP_SCHEMA);
    cJSON_AddNumberToObject(dump, "pid", target->pid);
    json_add_text(dump, "name", target->name);
    return dump;
}

static cJSON *describe(const struct gatherer *gatherer, const struct task_table *tasks)
{
    const struct python_process *process = gatherer->process;
    cJSON *dump = dump_describe_target(process->target);
    cJSON_AddStringToObject(dump, "python", process->runtime.version);
    cJSON_AddBoolToObject(dump, "free_threaded", process->runtime.is_free_threaded);
    cJSON *threads = cJSON_AddArrayToObject(dump, "threads");
    for (uint32_t i = 0; i < process->threads.threads.count; i++) {
        if (is_worth_showing(gatherer, i))
            add_thread(gatherer, threads, i);
    }
    cJSON *list = tasks ? cJSON_AddArrayToObject(dump, "tasks") : NULL;
    for (uint32_t i = 0; tasks && i < tasks->tasks.count; i++)
        add_task(gatherer, list, tasks, &tasks->tasks.items[i]);
    return dump;
}

cJSON *dump_gather(struct python_process *process, struct error *err)
{
    struct gatherer gatherer = {.process = process, .profile = process->watch->profile};
    struct task_table tasks = {.process = process, .wants_description = true};
    bool wants_tasks = process->watch->wants_tasks;
    cJSON *dump = NULL;
    if (read_threads(&gatherer, err) == 0 && (!wants_tasks || read_tasks(&tasks, err) == 0)) {
        dump = describe(&gatherer, wants_tasks ? &tasks : NULL);
        if (!dump)
            error_memory(err);
    }
    for (uint32_t i = 0; gatherer.stacks && i < process->threads.threads.count; i++) {
        vector_free(&gatherer.stacks[i].frames);
        vector_free(&gatherer.stacks[i].python);
    }
    free(gatherer.stacks);
    resolve_frames_free(&gatherer.native);
    tasks_free(&tasks);
    return dump;
}
