/* Gets a copy of the tasks that is of one moment, and holds their threads as briefly as it can for that. */
#include "libsym/python/tasks.h"

enum {
    FIRST_LISTING_VERSION = 14,
};

int tasks_check_version(const struct python_process *process, struct error *err)
{
    if (process->runtime.minor_version >= FIRST_LISTING_VERSION)
        return 0;
    return error_set(err, "%s: runs CPython %s, and --tasks needs 3.14 or later", process->target->subject,
                     process->runtime.version);
}

/* The module is either built in, or a library of its own. */
int tasks_find_asyncio(struct task_table *table, struct error *err)
{
    struct python_process *process = table->process;
    table->snapshot.target = process->target;
    table->snapshot.is_wide = true;
    for (uint32_t i = 0; i < process->images.images.count; i++) {
        struct image *image = &process->images.images.items[i];
        bool is_module = strstr(image->region.path, "/_asyncio.") != NULL;
        if (!is_module && image != image_list_find(&process->images, process->runtime.address))
            continue;
        uint64_t address = image_section(image, ".AsyncioDebug");
        if (address && target_read(process->target, address, &table->offsets, sizeof table->offsets))
            return 0;
        if (!image_binary(image) || (is_module && !address))
            return error_set(err,
                             "%s: its tasks cannot be found without the file %s; supply it with --symbol-dir",
                             process->target->subject, image->region.path);
    }
    return 0;
}

static bool has_tasks(struct snapshot *snapshot, uint64_t head)
{
    return snapshot_word(snapshot, head) != head;
}

/* A thread's tasks may be run by another's loop, so all such threads are held together. */
static bool choose_threads(struct task_table *table)
{
    struct thread_table *all = &table->process->threads;
    const struct asyncio_offsets *offsets = &table->offsets;
    table->threads.count = 0;
    for (uint32_t i = 0; i < all->threads.count; i++) {
        struct python_thread *thread = &all->threads.items[i];
        bool is_involved = false;
        for (uint32_t j = 0; j < thread->states.count; j++) {
            const struct python_state *state = &thread->states.items[j];
            is_involved |= snapshot_word(&all->snapshot, state->address + offsets->thread_running_loop) ||
                           has_tasks(&all->snapshot, state->address + offsets->thread_tasks) ||
                           (table->wants_description &&
                            has_tasks(&all->snapshot, state->interpreter + offsets->interpreter_tasks));
        }
        if (is_involved && !vector_push(&table->threads, (struct task_thread){.thread = thread}))
            return false;
    }
    return true;
}

static bool are_all(struct task_table *table,
                    bool (*test)(struct target *target, struct target_thread *thread))
{
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct target_thread *system = table->threads.items[i].thread->system;
        if (system && !test(table->process->target, system))
            return false;
    }
    return true;
}

static void resume_all(struct task_table *table)
{
    struct target *target = table->process->target;
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct task_thread *held = &table->threads.items[i];
        if (held->is_stopped)
            target->operations->resume_thread(target, held->thread->system);
        held->is_stopped = false;
    }
}

/* One that misses its stop is in the kernel, and changes nothing. */
static bool stop_all(struct task_table *table)
{
    snapshot_prepare(&table->snapshot);
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct task_thread *held = &table->threads.items[i];
        if (!held->thread->system)
            continue;
        enum stop_result result = python_process_stop(table->process, held->thread, NULL);
        held->is_stopped = result == STOP_DONE;
        if (result == STOP_REFUSED) {
            resume_all(table);
            return false;
        }
    }
    return true;
}

static void copy_all(struct task_table *table)
{
    struct python_process *process = table->process;
    table->is_broken = false;
    table->thread_frames.count = 0;
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct task_thread *held = &table->threads.items[i];
        enum read_verdict verdict =
            frames_read(process, held->thread, (struct frame_request){.is_still = true});
        table->is_broken |= verdict != READ_SOUND && process->target->is_live;
        held->first_frame = table->thread_frames.count;
        for (uint32_t j = 0; j < process->frames.count; j++)
            process->watch->out_of_memory |= !vector_push(&table->thread_frames, process->frames.items[j]);
        held->frame_count = table->thread_frames.count - held->first_frame;
    }
    snapshot_take(&table->snapshot);
}

/* False if it needed memory that was not in the copy. */
static bool interpret_copy(struct task_table *table)
{
    tasks_list(table);
    if (!table->wants_description)
        tasks_link(table);
    return !table->snapshot.has_missed && !table->process->codes.has_learnt;
}

static bool read_asleep(struct task_table *table)
{
    if (!are_all(table, thread_is_asleep))
        return false;
    copy_all(table);
    return are_all(table, thread_slept_on) && (interpret_copy(table) || are_all(table, thread_slept_on)) &&
           !table->is_broken;
}

static bool read_after_stop(struct task_table *table)
{
    if (!stop_all(table))
        return false;
    copy_all(table);
    resume_all(table);
    return interpret_copy(table) && !table->is_broken;
}

/* What a core has before a break is kept. */
static bool read_during_stop(struct task_table *table)
{
    for (unsigned stops = 0; stops < MOST_STOPS && stop_all(table); stops++) {
        copy_all(table);
        interpret_copy(table);
        resume_all(table);
        if (!table->is_broken || !table->process->target->is_live)
            return true;
        python_wait_between_stops();
    }
    return false;
}

bool tasks_read(struct task_table *table)
{
    table->tasks.count = 0;
    if (!table->offsets.task_node)
        return true;
    table->process->watch->out_of_memory |= !choose_threads(table);
    if (table->threads.count == 0 ||
        (!table->wants_description && (read_asleep(table) || read_after_stop(table))) ||
        read_during_stop(table))
        return true;
    table->tasks.count = 0;
    return false;
}

void tasks_free(struct task_table *table)
{
    vector_free(&table->tasks);
    vector_free(&table->frames);
    vector_free(&table->waiters);
    vector_free(&table->threads);
    vector_free(&table->thread_frames);
    snapshot_free(&table->snapshot);
    index_map_free(&table->task_by_address);
    index_map_free(&table->kind_by_type);
}
