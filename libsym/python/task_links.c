/* asyncio notes a waiter when a task is given to gather, wait, shield or a task group, which may be long
 * before that waiter waits for it. So a link is believed only if the task's callbacks lead to what the waiter
 * is doing now.
 */
#include <sys/param.h>

#include "libsym/python/tasks.h"

enum {
    WORD = sizeof(uint64_t),
    /* Places among the members of an object, which CPython does not publish. */
    FUTURE_FIRST_CALLBACK = 1,
    FUTURE_OTHER_CALLBACKS = 3,
    FUNCTION_CLOSURE = 7,
    METHOD_SELF = 1,
    CELL_CONTENT = 0,

    MOST_CALLBACKS = 256,
    FRAMES_OF_A_WAIT = 2, /* as_completed waits in a queue */
    MOST_CELLS = 16,
    MOST_FOLLOWED_CALLBACKS = 4, /* of a future, for the search to go on to other futures */
    MOST_NESTED_FUTURES = 4,
    MOST_SEARCHED_SLOTS = 256,
};

static uint64_t member_of(struct task_table *table, uint64_t object, unsigned place)
{
    uint64_t first = object + table->process->runtime.layout.object_first_member;
    return snapshot_word(&table->snapshot, first + (uint64_t)place * WORD);
}

static uint64_t length_of(struct task_table *table, uint64_t sequence, uint64_t most)
{
    uint64_t length =
        sequence ? snapshot_word(&table->snapshot, sequence + table->process->runtime.layout.object_length)
                 : 0;
    return MIN(length, most);
}

static uint64_t tuple_item(struct task_table *table, uint64_t tuple, uint64_t place)
{
    return snapshot_word(&table->snapshot, tuple + table->process->runtime.layout.tuple_items + place * WORD);
}

static uint64_t count_callbacks(struct task_table *table, uint64_t future)
{
    return 1 + length_of(table, member_of(table, future, FUTURE_OTHER_CALLBACKS), MOST_CALLBACKS - 1);
}

/* The first may be 0. The others are in a list, each paired with its context. */
static uint64_t callback_at(struct task_table *table, uint64_t future, uint64_t place)
{
    if (place == 0)
        return member_of(table, future, FUTURE_FIRST_CALLBACK);
    uint64_t list = member_of(table, future, FUTURE_OTHER_CALLBACKS);
    uint64_t items = snapshot_word(&table->snapshot, list + table->process->runtime.layout.list_items);
    return tuple_item(table, snapshot_word(&table->snapshot, items + (place - 1) * WORD), 0);
}

/* Whether a callback of `future` has `awaited` in its closure, or else another future that leads to that. */
static bool leads_to(struct task_table *table, uint64_t future, uint64_t awaited, unsigned depth)
{
    for (uint64_t i = 0, callbacks = count_callbacks(table, future); i < callbacks; i++) {
        uint64_t callback = callback_at(table, future, i);
        if (tasks_kind_of(table, callback) != KIND_FUNCTION)
            continue;
        uint64_t closure = member_of(table, callback, FUNCTION_CLOSURE);
        for (uint64_t at = 0, count = length_of(table, closure, MOST_CELLS); at < count; at++) {
            uint64_t held = member_of(table, tuple_item(table, closure, at), CELL_CONTENT);
            if (held == awaited ||
                (depth && callbacks <= MOST_FOLLOWED_CALLBACKS && held != future &&
                 tasks_kind_of(table, held) == KIND_FUTURE && leads_to(table, held, awaited, depth - 1)))
                return true;
        }
    }
    return false;
}

/* A task keeps what it waits for just before its coroutine. */
static bool waits_for(struct task_table *table, const struct python_task *waiter,
                      const struct python_task *task)
{
    uint64_t awaited =
        snapshot_word(&table->snapshot, waiter->address + table->offsets.task_coroutine - WORD);
    return awaited && (awaited == task->address || leads_to(table, task->address, awaited, 0) ||
                       leads_to(table, task->address, awaited, MOST_NESTED_FUTURES));
}

/* `async with` keeps the object on the frame's value stack, which follows its variables. */
static bool frame_holds(struct task_table *table, const struct python_frame *frame, uint64_t object)
{
    const struct python_layout *layout = &table->process->runtime.layout;
    uint64_t slot = frame->address + layout->frame_locals;
    uint64_t top = snapshot_word(&table->snapshot, frame->address + layout->frame_stack_pointer);
    for (top = MIN(top, slot + (uint64_t)MOST_SEARCHED_SLOTS * WORD); slot < top; slot += WORD) {
        if ((snapshot_word(&table->snapshot, slot) & ~(uint64_t)REFERENCE_TAG_BITS) == object)
            return true;
    }
    return false;
}

static bool is_waiting_for_group(struct task_table *table, const struct python_task *owner, uint64_t group)
{
    const struct code_cache *codes = &table->process->codes;
    for (uint32_t depth = 1; !owner->is_running && depth <= MIN(owner->frame_count, FRAMES_OF_A_WAIT);
         depth++) {
        const struct python_frame *frame =
            &table->frames.items[owner->first_frame + owner->frame_count - depth];
        const char *name = string_text(codes->strings, codes->sites.items[frame->site].name);
        if (strcmp(name, "_aexit") == 0 || strcmp(name, "__aexit__") == 0 ||
            strcmp(name, "_wait_for_one") == 0)
            return frame_holds(table, frame, group);
    }
    return false;
}

/* Until the owner comes to the end of the group, it has waits of its own. The task then hangs below the frame
 * that has the group. */
static bool link_by_group(struct task_table *table, const struct python_task *owner, struct python_task *task,
                          uint64_t group)
{
    const struct python_frame *frames = &table->frames.items[owner->first_frame];
    task->blocks_parent = is_waiting_for_group(table, owner, group);
    task->parent_frames = task->blocks_parent ? owner->frame_count : 0;
    for (uint32_t i = 0; !task->parent_frames && i < owner->frame_count; i++)
        task->parent_frames = frame_holds(table, &frames[i], group) ? i + 1 : 0;
    return task->parent_frames != 0;
}

/* The callback of a task group, or of as_completed, is one of its methods. */
static bool link_to(struct task_table *table, const struct python_task *waiter, struct python_task *task)
{
    task->blocks_parent = waits_for(table, waiter, task);
    task->parent_frames = waiter->frame_count;
    if (task->blocks_parent || waiter->frame_count == 0)
        return task->blocks_parent;
    for (uint64_t i = 0, callbacks = count_callbacks(table, task->address); i < callbacks; i++) {
        uint64_t callback = callback_at(table, task->address, i);
        if (tasks_kind_of(table, callback) == KIND_METHOD &&
            link_by_group(table, waiter, task, member_of(table, callback, METHOD_SELF)))
            return true;
    }
    return false;
}

/* The first waiter that it blocks is its parent, or else the owner of its group. Any other that it blocks is
 * not an innermost task either. */
static void find_parent(struct task_table *table, struct python_task *task)
{
    task->parent = NO_INDEX;
    for (uint32_t i = 0; i < task->waiter_count; i++) {
        struct python_task linked = *task;
        linked.parent =
            index_map_get(&table->task_by_address, table->waiters.items[task->first_waiter + i], 0);
        if (linked.parent == NO_INDEX || !link_to(table, &table->tasks.items[linked.parent], &linked))
            continue;
        if (task->parent == NO_INDEX || (linked.blocks_parent && !task->blocks_parent))
            *task = linked;
        table->tasks.items[linked.parent].has_blocker |= linked.blocks_parent;
    }
}

/* Tasks that await each other would have no innermost one. */
static void break_cycle_above(struct task_table *table, uint32_t start)
{
    struct python_task *tasks = table->tasks.items;
    for (uint32_t at = start; at != NO_INDEX && !tasks[at].visitor; at = tasks[at].parent) {
        tasks[at].visitor = start + 1;
        if (tasks[at].parent != NO_INDEX && tasks[tasks[at].parent].visitor == start + 1) {
            tasks[tasks[at].parent].has_blocker = false;
            tasks[at].parent = NO_INDEX;
        }
    }
}

static void mark_nested(struct task_table *table, const struct python_task *outer)
{
    for (uint32_t i = 0; i < table->tasks.count; i++) {
        struct python_task *task = &table->tasks.items[i];
        task->is_nested |=
            task->is_running && task->thread == outer->thread && task->frame_count < outer->frame_count;
    }
}

void tasks_link(struct task_table *table)
{
    for (uint32_t i = 0; i < table->tasks.count; i++)
        find_parent(table, &table->tasks.items[i]);
    for (uint32_t i = 0; i < table->tasks.count; i++) {
        break_cycle_above(table, i);
        if (table->tasks.items[i].is_running)
            mark_nested(table, &table->tasks.items[i]);
    }
}
