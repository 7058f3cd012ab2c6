/* Each thread state has a list of its tasks, and the interpreter one of those whose thread has ended. */
#include "libsym/python/tasks.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/base/limits.h"

enum {
    FIRST_LISTING_VERSION = 14,
    /* What a coroutine awaits is on top of its value stack, or from 3.15 just below. */
    SEARCHED_VALUES = 2,
    MOST_WRAPPERS = 4,
};

/* The section .AsyncioDebug. */
struct asyncio_offsets {
    uint64_t task_size;
    uint64_t task_name;
    uint64_t task_awaited_by;
    uint64_t task_is_task;
    uint64_t task_awaited_by_is_set;
    uint64_t task_coroutine;
    uint64_t task_node;
    uint64_t interpreter_size;
    uint64_t interpreter_tasks;
    uint64_t thread_size;
    uint64_t thread_running_loop;
    uint64_t thread_running_task;
    uint64_t thread_tasks;
};

struct task_reader {
    struct python_process *process;
    struct target *target;
    struct asyncio_offsets offsets;
    struct snapshot snapshot;
    task_list *tasks;
    struct index_map seen_heads;
    struct index_map seen_tasks;
    bool out_of_memory;
};

/* The module is either built in, or a library of its own. Leaves the offsets zeroed if it is not loaded. */
static int find_offsets(struct task_reader *reader, struct error *err)
{
    struct python_process *process = reader->process;
    for (uint32_t i = 0; i < process->images.images.count; i++) {
        struct image *image = &process->images.images.items[i];
        bool is_module = strstr(image->region.path, "/_asyncio.") != NULL;
        if (!is_module && image != image_list_find(&process->images, process->runtime.address))
            continue;
        uint64_t address = image_section(image, ".AsyncioDebug");
        if (address && target_read(reader->target, address, &reader->offsets, sizeof reader->offsets))
            return 0;
        if (is_module || !image_binary(image))
            return error_set(err,
                             "%s: its tasks cannot be found without the file %s; supply it with --symbol-dir",
                             reader->target->subject, image->region.path);
    }
    return 0;
}

/* Until its name is asked for, a task has only the number that will be in it. */
static uint32_t read_name(struct task_reader *reader, uint64_t task)
{
    const struct python_runtime *runtime = &reader->process->runtime;
    struct string_table *strings = reader->process->codes.strings;
    uint64_t object = target_word(reader->target, task + reader->offsets.task_name);
    uint32_t name = object_intern_string(runtime, object, strings);
    uint64_t number;
    char text[32];
    if (name != NO_INDEX || !object_integer(runtime, object, &number))
        return name == NO_INDEX ? EMPTY_STRING : name;
    snprintf(text, sizeof text, "Task-%" PRIu64, number);
    return string_intern_text(strings, text);
}

static bool is_of_any_type(const struct python_runtime *runtime, uint64_t object, const char *const *names)
{
    while (*names && !object_is_of_type(runtime, object, *names))
        names++;
    return *names != NULL;
}

/* The object, or the one that it wraps, if that has a frame; or 0. A wrapper's first member is what it wraps.
 */
static uint64_t frame_owner_in(const struct python_runtime *runtime, uint64_t object)
{
    static const char *const owners[] = {"coroutine", "generator", "async_generator", NULL};
    static const char *const wrappers[] = {"async_generator_asend", "async_generator_athrow",
                                           "coroutine_wrapper", "anext_awaitable", NULL};
    for (unsigned depth = 0; depth < MOST_WRAPPERS && is_of_any_type(runtime, object, wrappers); depth++)
        object = target_word(runtime->target, object + runtime->layout.object_first_member);
    return is_of_any_type(runtime, object, owners) ? object : 0;
}

static uint64_t awaited_coroutine(struct task_reader *reader, uint64_t coroutine)
{
    const struct python_runtime *runtime = &reader->process->runtime;
    const struct python_layout *layout = &runtime->layout;
    if ((int8_t)target_number(reader->target, coroutine + layout->generator_state, 1) !=
        layout->generator_delegating_value)
        return 0;
    uint64_t top =
        target_word(reader->target, coroutine + layout->generator_frame + layout->frame_stack_pointer);
    for (uint64_t depth = 1; depth <= SEARCHED_VALUES; depth++) {
        uint64_t value = target_word(reader->target, top - depth * sizeof value);
        uint64_t object = value & ~(uint64_t)REFERENCE_TAG_BITS;
        bool is_object = object && (value & REFERENCE_TAG_BITS) != REFERENCE_TAG_BITS;
        if (is_object)
            return frame_owner_in(runtime, object);
    }
    return 0;
}

static void read_suspended_frames(struct task_reader *reader, struct python_task *task, uint64_t coroutine,
                                  uint32_t interpreter)
{
    struct python_process *process = reader->process;
    for (; coroutine && task->sites.count < MOST_FRAMES; coroutine = awaited_coroutine(reader, coroutine)) {
        uint64_t address = coroutine + process->runtime.layout.generator_frame;
        struct python_frame frame = frames_read_one(&process->runtime, &reader->snapshot, address, true);
        frame.position.interpreter = interpreter;
        codes_check(&process->codes, &frame, 1);
        uint32_t site = codes_site(&process->codes, &frame.position);
        if (site == NO_INDEX)
            break;
        reader->out_of_memory |= !vector_push(&task->sites, site);
    }
}

/* The frames of a running task are its thread's, down to its coroutine's. */
static bool take_running_frames(struct task_reader *reader, struct python_task *task, uint64_t coroutine)
{
    const python_frame_list *frames = &reader->process->frames;
    uint64_t address = coroutine + reader->process->runtime.layout.generator_frame;
    uint32_t last = 0;
    while (last < frames->count && frames->items[last].address != address)
        last++;
    for (uint32_t i = last + 1; last < frames->count && i-- > 0;)
        reader->out_of_memory |= !vector_push(&task->sites, frames->items[i].site);
    return last < frames->count;
}

static void read_task(struct task_reader *reader, struct python_task *task, uint32_t interpreter)
{
    const struct python_runtime *runtime = &reader->process->runtime;
    const struct asyncio_offsets *offsets = &reader->offsets;
    task->name = read_name(reader, task->address);
    uint64_t coroutine =
        frame_owner_in(runtime, target_word(reader->target, task->address + offsets->task_coroutine));
    task->is_running = take_running_frames(reader, task, coroutine);
    if (!task->is_running)
        read_suspended_frames(reader, task, coroutine, interpreter);
    uint64_t waiters = target_word(reader->target, task->address + offsets->task_awaited_by);
    if (waiters && target_number(reader->target, task->address + offsets->task_awaited_by_is_set, 1))
        object_set_members(runtime, waiters, &task->awaited_by);
    else if (waiters)
        reader->out_of_memory |= !vector_push(&task->awaited_by, waiters);
}

static bool is_new(struct task_reader *reader, struct index_map *seen, uint64_t address)
{
    if (index_map_get(seen, address, 0) != NO_INDEX)
        return false;
    reader->out_of_memory |= !index_map_put(seen, address, 0, 0);
    return !reader->out_of_memory;
}

/* The list is a ring through `head`. */
static void read_list_of_tasks(struct task_reader *reader, uint64_t head, int32_t thread_id,
                               uint32_t interpreter)
{
    if (!is_new(reader, &reader->seen_heads, head))
        return;
    uint64_t node = target_word(reader->target, head);
    for (; node && node != head && is_new(reader, &reader->seen_tasks, node);
         node = target_word(reader->target, node)) {
        struct python_task task = {.address = node - reader->offsets.task_node, .thread_id = thread_id};
        if (!vector_push(reader->tasks, task)) {
            reader->out_of_memory = true;
            return;
        }
        read_task(reader, vector_last(reader->tasks), interpreter);
    }
}

static void read_tasks_of_thread(struct task_reader *reader, struct python_thread *thread)
{
    struct python_process *process = reader->process;
    frames_read(process, thread, (struct frame_request){.is_still = true});
    for (uint32_t i = 0; i < thread->states.count; i++) {
        const struct python_state *state = &thread->states.items[i];
        read_list_of_tasks(reader, state->address + reader->offsets.thread_tasks,
                           thread->system ? thread->system->id : 0, state->interpreter_id);
        read_list_of_tasks(reader, state->interpreter + reader->offsets.interpreter_tasks, 0,
                           state->interpreter_id);
    }
}

static int read_while_stopped(struct task_reader *reader, struct error *err)
{
    struct target *target = reader->target;
    struct python_thread *threads = reader->process->threads.threads.items;
    uint32_t count = reader->process->threads.threads.count;
    enum stop_result *results = calloc((size_t)count + 1, sizeof *results);
    if (!results)
        return error_memory(err);
    bool is_refused = false;
    for (uint32_t i = 0; i < count; i++) {
        results[i] = threads[i].system ? target->operations->stop_thread(target, threads[i].system, NULL)
                                       : STOP_MISSED;
        is_refused |= results[i] == STOP_REFUSED;
    }
    for (uint32_t i = 0; !is_refused && i < count; i++)
        read_tasks_of_thread(reader, &threads[i]);
    for (uint32_t i = 0; i < count; i++) {
        if (results[i] == STOP_DONE)
            target->operations->resume_thread(target, threads[i].system);
    }
    free(results);
    if (is_refused)
        return error_set(err, "%s: cannot be stopped, which --tasks needs; detach any debugger from it",
                         target->subject);
    return reader->out_of_memory ? error_memory(err) : 0;
}

int tasks_read(struct python_process *process, task_list *tasks, struct error *err)
{
    struct target *target = process->target;
    if (process->runtime.minor_version < FIRST_LISTING_VERSION)
        return error_set(err, "%s: runs CPython %s, and --tasks needs 3.14 or later", target->subject,
                         process->runtime.version);
    struct task_reader reader = {
        .process = process, .target = target, .snapshot = {.target = target}, .tasks = tasks};
    int status = find_offsets(&reader, err);
    if (status == 0 && reader.offsets.task_node)
        status = read_while_stopped(&reader, err);
    snapshot_free(&reader.snapshot);
    index_map_free(&reader.seen_heads);
    index_map_free(&reader.seen_tasks);
    return status;
}

void tasks_free(task_list *tasks)
{
    for (uint32_t i = 0; i < tasks->count; i++) {
        vector_free(&tasks->items[i].sites);
        vector_free(&tasks->items[i].awaited_by);
    }
    vector_free(tasks);
}
