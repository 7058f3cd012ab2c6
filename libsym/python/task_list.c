/* Each thread state has a list of its tasks, and the interpreter one of those whose thread has ended. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/base/limits.h"
#include "libsym/python/tasks.h"

enum {
    /* What a coroutine awaits is on top of its value stack, or from 3.15 just below. */
    SEARCHED_VALUES = 2,
    MOST_WRAPPERS = 4,
    MOST_WAITER_PLACES = 4096,
};

static const struct {
    const char *name;
    enum object_kind kind;
} kinds[] = {
    {"coroutine", KIND_COROUTINE},
    {"generator", KIND_COROUTINE},
    {"async_generator", KIND_COROUTINE},
    {"async_generator_asend", KIND_WRAPPER},
    {"async_generator_athrow", KIND_WRAPPER},
    {"coroutine_wrapper", KIND_WRAPPER},
    {"anext_awaitable", KIND_WRAPPER},
    {"_asyncio.Future", KIND_FUTURE},
    {"_GatheringFuture", KIND_FUTURE},
    {"function", KIND_FUNCTION},
    {"method", KIND_METHOD},
};

static void note_success(struct task_table *table, bool ok)
{
    table->process->watch->out_of_memory |= !ok;
    table->is_broken |= !ok;
}

enum object_kind tasks_kind_of(struct task_table *table, uint64_t object)
{
    const struct python_runtime *runtime = &table->process->runtime;
    uint64_t type = object ? snapshot_word(&table->snapshot, object + runtime->layout.object_type) : 0;
    uint32_t kind = type ? index_map_get(&table->kind_by_type, type, 0) : KIND_OTHER;
    if (kind != NO_INDEX)
        return kind;
    char name[LONGEST_TYPE_NAME];
    if (!object_type_name(runtime, type, name))
        return KIND_OTHER;
    kind = KIND_OTHER;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        kind = strcmp(name, kinds[i].name) == 0 ? kinds[i].kind : kind;
    note_success(table, index_map_put(&table->kind_by_type, type, 0, kind));
    return kind;
}

/* The object, or the one that it wraps, if that has a frame; or 0. */
static uint64_t frame_owner_in(struct task_table *table, uint64_t object)
{
    for (unsigned depth = 0; depth < MOST_WRAPPERS && tasks_kind_of(table, object) == KIND_WRAPPER; depth++)
        object = snapshot_word(&table->snapshot, object + table->process->runtime.layout.object_first_member);
    return tasks_kind_of(table, object) == KIND_COROUTINE ? object : 0;
}

static uint64_t awaited_coroutine(struct task_table *table, uint64_t coroutine)
{
    const struct python_layout *layout = &table->process->runtime.layout;
    struct snapshot *snapshot = &table->snapshot;
    if ((int8_t)snapshot_number(snapshot, coroutine + layout->generator_state, 1) !=
        layout->generator_delegating_value)
        return 0;
    uint64_t top = snapshot_word(snapshot, coroutine + layout->generator_frame + layout->frame_stack_pointer);
    for (uint64_t depth = 1; depth <= SEARCHED_VALUES; depth++) {
        uint64_t value = snapshot_word(snapshot, top - depth * sizeof value);
        uint64_t object = value & ~(uint64_t)REFERENCE_TAG_BITS;
        if (object && (value & REFERENCE_TAG_BITS) != REFERENCE_TAG_BITS)
            return frame_owner_in(table, object);
    }
    return 0;
}

/* A coroutine that has ended has no code, and its task is about to be done. */
static void add_suspended_frames(struct task_table *table, uint64_t coroutine, struct code_position scope)
{
    const struct python_runtime *runtime = &table->process->runtime;
    for (unsigned depth = 0; coroutine && depth < MOST_FRAMES; depth++) {
        struct python_frame frame =
            frames_read_one(runtime, &table->snapshot, coroutine + runtime->layout.generator_frame, true);
        if (!frame.position.code)
            return;
        frame.position.interpreter = scope.interpreter;
        frame.position.generation = scope.generation;
        note_success(table, vector_push(&table->frames, frame));
        coroutine = awaited_coroutine(table, coroutine);
    }
}

/* The frames of a running task are its thread's, down to its coroutine's. */
static bool add_running_frames(struct task_table *table, struct python_task *task, uint64_t coroutine)
{
    const struct python_layout *layout = &table->process->runtime.layout;
    if ((int8_t)snapshot_number(&table->snapshot, coroutine + layout->generator_state, 1) ==
        layout->generator_delegating_value)
        return false;
    for (uint32_t i = 0; i < table->threads.count; i++) {
        const struct task_thread *held = &table->threads.items[i];
        const struct python_frame *frames = table->thread_frames.items;
        uint32_t end = held->first_frame + held->frame_count;
        uint32_t last = held->first_frame;
        while (last < end && frames[last].address != coroutine + layout->generator_frame)
            last++;
        if (last == end)
            continue;
        for (uint32_t at = last + 1; at-- > held->first_frame;)
            note_success(table, vector_push(&table->frames, frames[at]));
        task->thread = held->thread;
        return true;
    }
    return false;
}

static void add_waiters(struct task_table *table, struct python_task *task)
{
    uint64_t waiters = snapshot_word(&table->snapshot, task->address + table->offsets.task_awaited_by);
    task->first_waiter = table->waiters.count;
    if (waiters &&
        snapshot_number(&table->snapshot, task->address + table->offsets.task_awaited_by_is_set, 1))
        object_set_members(&table->process->runtime, waiters, MOST_WAITER_PLACES, &table->waiters);
    else if (waiters)
        note_success(table, vector_push(&table->waiters, waiters));
    task->waiter_count = table->waiters.count - task->first_waiter;
}

/* Until its name is asked for, a task has only the number that will be in it. */
static uint32_t read_name(struct task_table *table, uint64_t task)
{
    const struct python_runtime *runtime = &table->process->runtime;
    struct string_table *strings = table->process->codes.strings;
    uint64_t object = snapshot_word(&table->snapshot, task + table->offsets.task_name);
    uint32_t name = object_intern_string(runtime, object, strings);
    uint64_t number;
    char text[32];
    if (name != NO_INDEX || !object_integer(runtime, object, &number))
        return name == NO_INDEX ? EMPTY_STRING : name;
    snprintf(text, sizeof text, "Task-%" PRIu64, number);
    return string_intern_text(strings, text);
}

static void add_task(struct task_table *table, struct python_task task, struct code_position scope)
{
    uint64_t coroutine =
        frame_owner_in(table, snapshot_word(&table->snapshot, task.address + table->offsets.task_coroutine));
    task.first_frame = table->frames.count;
    task.is_running = coroutine && add_running_frames(table, &task, coroutine);
    if (!task.is_running)
        add_suspended_frames(table, coroutine, scope);
    task.frame_count = table->frames.count - task.first_frame;
    task.name = table->wants_description ? read_name(table, task.address) : EMPTY_STRING;
    add_waiters(table, &task);
    note_success(table, index_map_put(&table->task_by_address, task.address, 0, table->tasks.count) &&
                            vector_push(&table->tasks, task));
}

/* The list is a ring through `head`. An interpreter's is met once for each of its threads. */
static void add_ring(struct task_table *table, uint64_t head, struct python_thread *thread,
                     struct code_position scope)
{
    for (uint64_t node = snapshot_word(&table->snapshot, head); node != head;
         node = snapshot_word(&table->snapshot, node)) {
        uint64_t address = node - table->offsets.task_node;
        if (!node || table->tasks.count == MOST_TASKS || table->process->watch->out_of_memory ||
            index_map_get(&table->task_by_address, address, 0) != NO_INDEX) {
            table->is_broken |= thread || !node;
            return;
        }
        add_task(table, (struct python_task){.address = address, .thread = thread}, scope);
    }
}

static void name_frames(struct task_table *table)
{
    struct code_cache *codes = &table->process->codes;
    codes_check(codes, table->frames.items, table->frames.count);
    for (uint32_t i = 0; i < table->tasks.count; i++) {
        struct python_task *task = &table->tasks.items[i];
        for (uint32_t at = 0; at < task->frame_count; at++) {
            struct python_frame *frame = &table->frames.items[task->first_frame + at];
            frame->site = task->is_running ? frame->site : codes_site(codes, &frame->position);
            if (frame->site == NO_INDEX) {
                task->frame_count = at;
                table->is_broken = true;
            }
        }
        if (table->process->watch->wants_locals && task->frame_count)
            note_success(table, locals_read(codes, &table->frames.items[task->first_frame], task->frame_count,
                                            &table->process->locals));
    }
}

void tasks_list(struct task_table *table)
{
    const struct python_layout *layout = &table->process->runtime.layout;
    table->tasks.count = 0;
    table->frames.count = 0;
    table->waiters.count = 0;
    index_map_free(&table->task_by_address);
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct python_thread *thread = table->threads.items[i].thread;
        for (uint32_t j = 0; j < thread->states.count; j++) {
            const struct python_state *state = &thread->states.items[j];
            struct code_position scope = {
                .interpreter = state->interpreter_id,
                .generation = 1 + snapshot_word(&table->snapshot,
                                                state->interpreter + layout->interpreter_code_generation)};
            add_ring(table, state->address + table->offsets.thread_tasks, thread, scope);
            add_ring(table, state->interpreter + table->offsets.interpreter_tasks, NULL, scope);
        }
    }
    name_frames(table);
}
