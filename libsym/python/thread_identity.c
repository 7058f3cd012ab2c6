/* Joins thread states to the system's threads, and to their names.
 *
 * Before 3.11 a state has only a pthread_t, which is the address of the C library's structure. The thread's
 * id is somewhere in that, and its place is the one at which the most structures hold the id of a different
 * thread of the process. */
#include "libsym/python/threads.h"

enum {
    SEARCHED_IDS = 256,
    LARGEST_ID = 1 << 22,
    MOST_COMPARED_THREADS = 8,
    /* Flags and counts can pass for the first ids of a pid namespace, but hardly for a later one. */
    LARGEST_COMMON_NUMBER = 4096,
};

struct structures {
    int32_t numbers[MOST_COMPARED_THREADS][SEARCHED_IDS];
    uint64_t addresses[MOST_COMPARED_THREADS];
    unsigned count;
};

static void read_structures(const struct thread_table *table, struct structures *structures)
{
    structures->count = 0;
    for (uint32_t i = 0; i < table->threads.count && structures->count < MOST_COMPARED_THREADS; i++) {
        uint64_t address = table->threads.items[i].pthread;
        bool is_new = table->threads.items[i].states.count > 0;
        for (unsigned earlier = 0; earlier < structures->count; earlier++)
            is_new &= structures->addresses[earlier] != address;
        if (is_new && target_read(table->runtime->target, address, structures->numbers[structures->count],
                                  sizeof structures->numbers[0]))
            structures->addresses[structures->count++] = address;
    }
}

static bool is_thread_id(struct target *target, int32_t id)
{
    struct target_thread *thread =
        id > 0 && id <= LARGEST_ID ? target->operations->open_thread(target, id, 0) : NULL;
    if (thread)
        target->operations->close_thread(thread);
    return thread != NULL;
}

/* A thread that has ended and is not yet joined has 0 there. */
static unsigned count_ids_at(struct target *target, const struct structures *structures, unsigned place)
{
    unsigned count = 0;
    for (unsigned i = 0; i < structures->count; i++) {
        int32_t id = structures->numbers[i][place];
        for (unsigned earlier = 0; id && earlier < i; earlier++) {
            if (structures->numbers[earlier][place] == id)
                return 0;
        }
        count += is_thread_id(target, id);
    }
    return count;
}

/* 0 if no place fits. */
static uint32_t infer_id_offset(struct thread_table *table)
{
    struct structures structures;
    read_structures(table, &structures);
    unsigned best = 0;
    unsigned most = 0;
    for (unsigned place = 0; place < SEARCHED_IDS; place++) {
        unsigned count = count_ids_at(table->runtime->target, &structures, place);
        best = count > most ? place : best;
        most = count > most ? count : most;
    }
    uint32_t offset = best * (uint32_t)sizeof(int32_t);
    if (most && (structures.numbers[0][best] > LARGEST_COMMON_NUMBER || most > 2))
        table->id_offset = offset;
    return offset;
}

static bool is_power_of_two(uint32_t number)
{
    return (number & (number - 1)) == 0;
}

/* The state's own id is tried first. Early releases of 3.11 leave the parent's there after a fork. */
void threads_identify(struct thread_table *table)
{
    struct target *target = table->runtime->target;
    uint32_t offset = table->id_offset;
    bool has_offset = offset != 0;
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct python_thread *thread = &table->threads.items[i];
        if (thread->system || !thread->states.count || !is_power_of_two(++thread->looks) || !thread->pthread)
            continue;
        thread->system = target->operations->open_thread(target, thread->own_id, thread->pthread);
        if (thread->system)
            continue;
        offset = has_offset ? offset : infer_id_offset(table);
        has_offset = true;
        int32_t id = offset ? (int32_t)target_number(target, thread->pthread + offset, sizeof id) : 0;
        thread->system = id ? target->operations->open_thread(target, id, 0) : NULL;
    }
}

/* threading._active maps each pthread_t to its Thread. A module's first member is its dict. */
static uint64_t find_active_threads(struct thread_table *table, uint64_t interpreter)
{
    const struct python_runtime *runtime = table->runtime;
    if (table->active_threads && table->named_interpreter == interpreter)
        return table->active_threads;
    uint64_t modules = target_word(runtime->target, interpreter + runtime->layout.interpreter_modules);
    uint64_t threading = object_dict_value(runtime, modules, "threading");
    uint64_t globals = target_word(runtime->target, threading + runtime->layout.object_first_member);
    table->named_interpreter = interpreter;
    table->active_threads = object_dict_value(runtime, globals, "_active");
    return table->active_threads;
}

void threads_read_name(struct thread_table *table, struct python_thread *thread, struct string_table *strings)
{
    const struct python_runtime *runtime = table->runtime;
    if (thread->states.count == 0)
        return;
    item_list items = {0};
    object_dict_items(runtime, find_active_threads(table, thread->states.items[0].interpreter), ALL_ENTRIES,
                      &items);
    for (uint32_t i = 0; i < items.count; i++) {
        if (items.items[i].hash != thread->pthread) /* an int of that size is its own hash */
            continue;
        uint32_t name =
            object_intern_string(runtime, object_attribute(runtime, items.items[i].value, "_name"), strings);
        thread->name = name == NO_INDEX ? thread->name : name;
        break;
    }
    vector_free(&items);
}
