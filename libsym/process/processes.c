/* Follows forks, execs and exits. A child does not copy its parent's mappings: look-ups go on to the
 * parent as it was at the fork. */
#include "libsym/process/processes.h"

#include <stdio.h>

enum {
    EXEC_TAIL = 100000, /* nanoseconds */
    SLOW_EXEC_TAIL = 50000000,
};

/* perf's names for the idle task and for a thread that it knows nothing of. */
static uint32_t default_name(struct process_table *table, int32_t id)
{
    char name[16];
    snprintf(name, sizeof name, ":%d", id);
    return string_intern_text(table->strings, id == 0 ? "swapper" : name);
}

static uint32_t add_process(struct process_table *table, int32_t pid, uint64_t time, uint32_t name)
{
    struct process process = {
        .facts = {.start_time = time, .end_time = NO_TIME, .pid = pid, .name = name},
        .forked_from = NO_INDEX,
        .shortcut = table->processes.count,
        .replaced = NO_INDEX,
    };
    uint32_t index = table->processes.count;
    bool ok = vector_push(&table->processes, process) &&
              index_map_put(&table->process_by_pid, (uint32_t)pid, 0, index);
    return ok ? index : NO_INDEX;
}

static uint32_t add_thread(struct process_table *table, uint32_t process, int32_t tid, uint64_t time,
                           uint32_t name)
{
    struct profile_thread thread = {
        .start_time = time, .end_time = NO_TIME, .tid = tid, .process = process, .name = name};
    uint32_t index = table->threads.count;
    if (process == NO_INDEX || !vector_push(&table->threads, thread) ||
        !index_map_put(&table->thread_by_tid, (uint32_t)tid,
                       (uint32_t)table->processes.items[process].facts.pid, index))
        return NO_INDEX;
    table->processes.items[process].live_threads++;
    return index;
}

uint32_t processes_current(struct process_table *table, int32_t pid)
{
    uint32_t process = index_map_get(&table->process_by_pid, (uint32_t)pid, 0);
    return process != NO_INDEX ? process : add_process(table, pid, 0, default_name(table, pid));
}

/* A thread stays current after its exit, since the kernel goes on working in it for a moment. */
uint32_t processes_current_thread(struct process_table *table, int32_t pid, int32_t tid)
{
    uint32_t thread = index_map_get(&table->thread_by_tid, (uint32_t)tid, (uint32_t)pid);
    if (thread != NO_INDEX)
        return thread;
    return add_thread(table, processes_current(table, pid), tid, 0, default_name(table, tid));
}

/* Two shortcuts of one length, end to end, make the next: 1, 1, 3, 1, 1, 3, 7 and so on. */
static uint32_t shortcut_of_child(const struct process *processes, uint32_t parent)
{
    const struct process *middle = &processes[processes[parent].shortcut];
    uint32_t first_length = processes[parent].generation - middle->generation;
    uint32_t second_length = middle->generation - processes[middle->shortcut].generation;
    return first_length == second_length ? middle->shortcut : parent;
}

bool processes_fork(struct process_table *table, uint64_t time, int32_t parent_pid, int32_t parent_tid,
                    int32_t pid, int32_t tid)
{
    if (time == 0)
        return processes_current_thread(table, pid, tid) != NO_INDEX;
    uint32_t parent_thread = processes_current_thread(table, parent_pid, parent_tid);
    if (parent_thread == NO_INDEX)
        return false;
    uint32_t name = table->threads.items[parent_thread].name;
    uint32_t parent = table->threads.items[parent_thread].process;
    if (pid == parent_pid)
        return add_thread(table, parent, tid, time, name) != NO_INDEX;

    uint32_t child = add_process(table, pid, time, name);
    if (child == NO_INDEX)
        return false;
    struct process *processes = table->processes.items;
    processes[parent].has_forked = true;
    processes[child].forked_from = parent;
    processes[child].generation = processes[parent].generation + 1;
    processes[child].shortcut = shortcut_of_child(processes, parent);
    processes[child].has_anonymous_code = processes[parent].has_anonymous_code;
    processes[child].maps_python = processes[parent].maps_python;
    processes[child].python_minor_version = processes[parent].python_minor_version;
    processes[child].is_python = processes[parent].is_python;
    processes[child].runtime = processes[parent].runtime;
    return add_thread(table, child, tid, time, name) != NO_INDEX;
}

bool processes_exec(struct process_table *table, uint64_t time, int32_t pid, int32_t tid)
{
    uint32_t index = processes_current_thread(table, pid, tid);
    if (index == NO_INDEX)
        return false;
    struct profile_thread *old = &table->threads.items[index];
    old->end_time = time;
    table->processes.items[old->process].facts.end_time = time;
    uint32_t process = add_process(table, pid, time, old->name);
    if (process == NO_INDEX)
        return false;
    table->processes.items[process].replaced = old->process;
    return add_thread(table, process, tid, time, old->name) != NO_INDEX;
}

bool processes_rename(struct process_table *table, int32_t pid, int32_t tid, uint32_t name)
{
    uint32_t index = processes_current_thread(table, pid, tid);
    if (index == NO_INDEX)
        return false;
    struct profile_thread *thread = &table->threads.items[index];
    thread->name = name;
    if (pid == tid)
        table->processes.items[thread->process].facts.name = name;
    return true;
}

bool processes_exit(struct process_table *table, uint64_t time, int32_t pid, int32_t tid)
{
    uint32_t index = processes_current_thread(table, pid, tid);
    if (index == NO_INDEX)
        return false;
    struct profile_thread *thread = &table->threads.items[index];
    struct process *process = &table->processes.items[thread->process];
    if (thread->end_time != NO_TIME)
        return true;
    thread->end_time = time;
    if (--process->live_threads == 0)
        process->facts.end_time = time;
    return true;
}

bool processes_add_mapping(struct process_table *table, uint32_t process, const struct mapping *mapping)
{
    struct address_space *space =
        process == KERNEL_SPACE ? &table->kernel : &table->processes.items[process].space;
    bool is_first_change = process != KERNEL_SPACE && space->timeline.indexed == space->timeline.spans.count;
    struct span span = {mapping->time, mapping->start, mapping->end, space->mappings.count};
    return (!is_first_change || vector_push(&table->changed, process)) &&
           vector_push(&space->mappings, *mapping) && vector_push(&space->timeline.spans, span);
}

static const struct timeline *mappings_of(const void *table, uint32_t process)
{
    return &((const struct process_table *)table)->processes.items[process].space.timeline;
}

bool processes_assume_code(struct process_table *table, uint32_t process, uint64_t address)
{
    const uint64_t size = UINT64_C(16) << 20;
    struct mapping region = {.start = address & -size, .end = (address & -size) + size, .module = NO_INDEX};
    if (region.end == 0 || index_map_get(&table->assumed_regions, region.start, process) != NO_INDEX)
        return true;
    return index_map_put(&table->assumed_regions, region.start, process, 0) &&
           processes_add_mapping(table, process, &region);
}

bool processes_index(struct process_table *table)
{
    for (; table->changed.count; table->changed.count--) {
        if (!timeline_index(&table->processes.items[*vector_last(&table->changed)].space.timeline))
            return false;
    }
    return timeline_index(&table->kernel.timeline) &&
           lineage_extend(&table->lineage, table, mappings_of, table);
}

static const struct mapping *find_in_space(const struct address_space *space, uint64_t address,
                                           struct moment *moment)
{
    const struct span *span = timeline_find(&space->timeline, address, moment);
    return span ? &space->mappings.items[span->value] : NULL;
}

const struct mapping *processes_find_mapping(const struct process_table *table, uint32_t process,
                                             uint64_t address, struct moment *moment)
{
    if (process == KERNEL_SPACE)
        return find_in_space(&table->kernel, address, moment);
    const struct process *processes = table->processes.items;
    const struct mapping *mapping = find_in_space(&processes[process].space, address, moment);
    for (uint32_t heir = process; !mapping && processes[heir].forked_from != NO_INDEX;) {
        struct moment fork = moment_at(processes[heir].facts.start_time);
        mapping = find_in_space(&processes[processes[heir].forked_from].space, address, &fork);
        if (!mapping)
            heir = lineage_next_heir(&table->lineage, table, heir, address);
    }
    return mapping;
}

/* A parent comes before its children in the table. */
uint32_t processes_heir(const struct process_table *table, uint32_t process, uint32_t ancestor)
{
    const struct process *processes = table->processes.items;
    while (processes[process].forked_from != NO_INDEX && processes[process].forked_from > ancestor) {
        uint32_t shortcut = processes[process].shortcut;
        process = shortcut > ancestor ? shortcut : processes[process].forked_from;
    }
    return process;
}

bool processes_descends_from(const struct process_table *table, uint32_t process, uint32_t ancestor)
{
    return process == ancestor ||
           table->processes.items[processes_heir(table, process, ancestor)].forked_from == ancestor;
}

/* The last steps leave no record. They take microseconds unless the thread is preempted, which matters only
 * where the old program's addresses would get the new one's names. */
bool processes_may_be_in_exec(const struct process_table *table, uint32_t index, uint64_t time)
{
    const struct process *process = &table->processes.items[index];
    if (process->loaded_time == 0 || time > process->loaded_time + SLOW_EXEC_TAIL ||
        (process->first_user_time && time > process->first_user_time))
        return false;
    if (time < process->loaded_time + EXEC_TAIL)
        return true;
    struct moment exec = moment_at(process->facts.start_time);
    return processes_find_mapping(table, process->replaced, process->space.mappings.items[0].start, &exec) !=
           NULL;
}

bool processes_copy_to_profile(const struct process_table *table, struct profile *profile)
{
    for (uint32_t i = 0; i < table->processes.count; i++) {
        if (!vector_push(&profile->processes, table->processes.items[i].facts))
            return false;
    }
    for (uint32_t i = 0; i < table->threads.count; i++) {
        if (!vector_push(&profile->threads, table->threads.items[i]))
            return false;
    }
    return true;
}

static void free_space(struct address_space *space)
{
    vector_free(&space->mappings);
    timeline_free(&space->timeline);
}

void processes_free(struct process_table *table)
{
    for (uint32_t i = 0; i < table->processes.count; i++)
        free_space(&table->processes.items[i].space);
    free_space(&table->kernel);
    vector_free(&table->processes);
    vector_free(&table->threads);
    vector_free(&table->changed);
    lineage_free(&table->lineage);
    index_map_free(&table->process_by_pid);
    index_map_free(&table->thread_by_tid);
    index_map_free(&table->assumed_regions);
}
