/* Walks the lists of interpreters and thread states, which may be changing. */
#include "libsym/python/threads.h"

#include "formats/base/limits.h"

enum {
    FIRST_GROUPED_VERSION = 13,
    LIST_ATTEMPTS = 3,
};

struct listed_state {
    struct python_state state;
    uint64_t key;
    uint64_t pthread;
    int32_t own_id;
    bool holds_gil;
    bool is_attached;
    bool is_collecting;
};

static uint32_t read_int(struct thread_table *table, uint64_t address)
{
    return (uint32_t)snapshot_number(&table->snapshot, address, sizeof(uint32_t));
}

/* The state that holds the interpreter's GIL, or 0. */
static uint64_t gil_holder(struct thread_table *table, uint64_t interpreter)
{
    const struct python_runtime *runtime = table->runtime;
    const struct python_layout *layout = &runtime->layout;
    if (layout->runtime_gil_holder)
        return snapshot_word(&table->snapshot, runtime->address + layout->runtime_gil_holder);
    uint64_t gil = snapshot_word(&table->snapshot, interpreter + layout->interpreter_gil);
    if (!gil || (runtime->is_free_threaded && !read_int(table, gil + layout->gil_enabled)))
        return 0;
    return read_int(table, gil + layout->gil_locked) == 1
               ? snapshot_word(&table->snapshot, gil + layout->gil_holder)
               : 0;
}

static bool is_collecting(struct thread_table *table, uint64_t interpreter)
{
    const struct python_layout *layout = &table->runtime->layout;
    uint64_t collector = layout->runtime_gc ? table->runtime->address + layout->runtime_gc
                                            : interpreter + layout->interpreter_gc;
    return read_int(table, collector + layout->gc_collecting) != 0;
}

/* Addresses are reused, both of states and of the C library's structures, so a key holds more than those. */
static void describe_state(struct thread_table *table, struct listed_state *listed)
{
    const struct python_runtime *runtime = table->runtime;
    const struct python_layout *layout = &runtime->layout;
    uint64_t address = listed->state.address;
    listed->pthread = snapshot_word(&table->snapshot, address + layout->thread_pthread);
    listed->own_id =
        layout->thread_native_id ? (int32_t)read_int(table, address + layout->thread_native_id) : 0;
    listed->is_attached = runtime->is_free_threaded
                              ? read_int(table, address + layout->thread_status) & layout->thread_active_mask
                              : listed->holds_gil;
    listed->key = hash_words(listed->pthread, (uint32_t)listed->own_id);
    if (runtime->minor_version < FIRST_GROUPED_VERSION)
        listed->key =
            hash_words(listed->key,
                       hash_words(address, snapshot_word(&table->snapshot, address + layout->thread_serial)));
}

static bool list_states_of(struct thread_table *table, uint64_t interpreter)
{
    const struct python_layout *layout = &table->runtime->layout;
    struct snapshot *snapshot = &table->snapshot;
    uint64_t holder = gil_holder(table, interpreter);
    struct listed_state listed = {
        .state = {0, interpreter, read_int(table, interpreter + layout->interpreter_id)},
        .is_collecting = is_collecting(table, interpreter),
    };
    uint64_t address = snapshot_word(snapshot, interpreter + layout->interpreter_threads);
    for (; address; address = snapshot_word(snapshot, address + layout->thread_next)) {
        if (table->listed.count == MOST_PYTHON_THREADS ||
            snapshot_word(snapshot, address + layout->thread_interpreter) != interpreter)
            return false;
        listed.state.address = address;
        listed.holds_gil = address == holder;
        describe_state(table, &listed);
        if (!vector_push(&table->listed, listed))
            return false;
    }
    return true;
}

static bool list_states(struct thread_table *table)
{
    const struct python_runtime *runtime = table->runtime;
    struct snapshot *snapshot = &table->snapshot;
    table->listed.count = 0;
    uint64_t interpreter = snapshot_word(snapshot, runtime->address + runtime->layout.runtime_interpreters);
    bool ok = true;
    for (unsigned count = 0; interpreter && count < MOST_INTERPRETERS; count++) {
        ok &= list_states_of(table, interpreter);
        table->has_one_interpreter = count == 0;
        interpreter = snapshot_word(snapshot, interpreter + runtime->layout.interpreter_next);
    }
    return ok && !interpreter && !snapshot->has_failed;
}

static bool runs_same_program(struct thread_table *table)
{
    uint64_t address = table->runtime->target->token_address;
    if (!address)
        return true;
    /* Of the 16 random bytes there, these 8 are aligned. */
    uint64_t token = snapshot_word(&table->snapshot, (address + sizeof token - 1) & -sizeof token);
    if (!table->token)
        table->token = token;
    return token && token == table->token;
}

static bool file_state(struct thread_table *table, const struct listed_state *listed)
{
    uint32_t row = index_map_get(&table->by_key, listed->key, 0);
    if (row == NO_INDEX) {
        struct target *target = table->runtime->target;
        struct python_thread added = {.key = listed->key,
                                      .pthread = listed->pthread,
                                      .own_id = listed->own_id,
                                      .snapshot = {.target = target, .copies_twice = target->is_live}};
        row = table->threads.count;
        if (!vector_push(&table->threads, added) || !index_map_put(&table->by_key, listed->key, 0, row))
            return false;
    }
    struct python_thread *thread = &table->threads.items[row];
    thread->holds_gil |= listed->holds_gil;
    thread->is_attached |= listed->is_attached;
    thread->is_collecting |= listed->is_collecting;
    return vector_push(&thread->states, listed->state);
}

static void free_thread(struct thread_table *table, struct python_thread *thread)
{
    if (thread->system)
        table->runtime->target->operations->close_thread(thread->system);
    snapshot_free(&thread->snapshot);
    vector_free(&thread->states);
}

static bool drop_ended_threads(struct thread_table *table)
{
    uint32_t count = table->threads.count;
    table->threads.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (table->threads.items[i].states.count == 0)
            free_thread(table, &table->threads.items[i]);
        else if (table->threads.count++ != i)
            *vector_last(&table->threads) = table->threads.items[i];
    }
    if (table->threads.count == count)
        return true;
    index_map_free(&table->by_key);
    bool ok = true;
    for (uint32_t i = 0; ok && i < table->threads.count; i++)
        ok = index_map_put(&table->by_key, table->threads.items[i].key, 0, i);
    return ok;
}

/* The lists have the newest first, and the table has the oldest. */
static bool file_states(struct thread_table *table)
{
    for (uint32_t i = 0; i < table->threads.count; i++) {
        struct python_thread *thread = &table->threads.items[i];
        thread->states.count = 0;
        thread->holds_gil = false;
        thread->is_attached = false;
        thread->is_collecting = false;
    }
    bool ok = true;
    for (uint32_t i = table->listed.count; ok && i-- > 0;)
        ok = file_state(table, &table->listed.items[i]);
    return ok && drop_ended_threads(table);
}

/* A list that stays broken, as in a process that crashed, still gives the threads before the break. */
enum threads_outcome threads_look(struct thread_table *table)
{
    bool is_whole = false;
    for (unsigned attempt = 0; !is_whole && attempt < LIST_ATTEMPTS; attempt++) {
        snapshot_take(&table->snapshot);
        if (!runs_same_program(table))
            return THREADS_PROGRAM_GONE;
        is_whole = list_states(table);
    }
    if (!file_states(table))
        return THREADS_OUT_OF_MEMORY;
    threads_identify(table);
    return THREADS_LISTED;
}

void threads_free(struct thread_table *table)
{
    for (uint32_t i = 0; i < table->threads.count; i++)
        free_thread(table, &table->threads.items[i]);
    vector_free(&table->threads);
    vector_free(&table->listed);
    index_map_free(&table->by_key);
    snapshot_free(&table->snapshot);
}
