/* Files the listed states under their threads. */
#include "libsym/python/threads.h"

enum {
    LIST_ATTEMPTS = 3,
};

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

static bool add_thread(struct thread_table *table, struct python_thread added)
{
    struct target *target = table->runtime->target;
    added.snapshot = (struct snapshot){.target = target, .copies_twice = target->is_live};
    return index_map_put(&table->by_key, added.key, 0, table->threads.count) &&
           vector_push(&table->threads, added);
}

static bool file_state(struct thread_table *table, const struct listed_state *listed)
{
    uint32_t row = index_map_get(&table->by_key, listed->key, 0);
    bool is_new = row == NO_INDEX;
    if (is_new) {
        row = table->threads.count;
        if (!add_thread(table, (struct python_thread){
                                   .key = listed->key, .pthread = listed->pthread, .own_id = listed->own_id}))
            return false;
    }
    struct python_thread *thread = &table->threads.items[row];
    for (uint32_t i = 0; i < thread->states.count; i++) {
        if (thread->states.items[i].address == listed->state.address)
            return true;
    }
    thread->may_be_lent = listed->state.interpreter_id && !table->runtime->layout.thread_cframe &&
                          !table->runtime->layout.thread_native_id;
    if (listed->state.interpreter_id == 0)
        thread->had_main_frames = listed->cframe != 0;
    thread->stack = listed->stack;
    thread->state_digest =
        hash_words(thread->state_digest, hash_words(listed->state.address, listed->state.serial));
    if (thread->states.count == 0)
        thread->may_lack_host = listed->state.interpreter_id && (is_new || !table->is_whole);
    thread->holds_gil |= listed->holds_gil;
    thread->is_attached |= listed->is_attached;
    thread->is_collecting |= listed->is_collecting;
    return vector_push(&thread->states, listed->state) &&
           (!listed->state.is_shared || vector_push(&table->shared_states, listed->state));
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
        if (table->threads.items[i].states.count == 0 && !table->threads.items[i].is_listed_alone)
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
        thread->state_digest = 0;
        thread->holds_gil = false;
        thread->is_attached = false;
        thread->is_collecting = false;
        thread->is_listed_alone = false;
    }
    table->shared_states.count = 0;
    bool ok = true;
    for (uint32_t i = table->listed.count; ok && i-- > 0;)
        ok = file_state(table, &table->listed.items[i]);
    return ok;
}

static bool file_stateless_thread(struct thread_table *table, int32_t id)
{
    struct target *target = table->runtime->target;
    uint64_t key = hash_words(UINT64_MAX, (uint32_t)id);
    uint32_t row = index_map_get(&table->by_key, key, 0);
    if (row == NO_INDEX && !add_thread(table, (struct python_thread){.key = key}))
        return false;
    struct python_thread *thread =
        row == NO_INDEX ? vector_last(&table->threads) : &table->threads.items[row];
    if (!thread->system)
        thread->system = target->operations->open_listed_thread(target, id);
    thread->is_listed_alone = thread->system != NULL;
    return true;
}

static bool file_stateless_threads(struct thread_table *table)
{
    struct target *target = table->runtime->target;
    struct index_map with_state = {0};
    pid_list ids = {0};
    bool ok = true;
    target->operations->list_threads(target, &ids);
    for (uint32_t i = 0; ok && i < table->threads.count; i++) {
        const struct python_thread *thread = &table->threads.items[i];
        ok = !thread->states.count || !thread->system ||
             index_map_put(&with_state, (uint32_t)thread->system->id, 0, 0);
    }
    for (uint32_t i = 0; ok && i < ids.count; i++)
        ok = index_map_get(&with_state, (uint32_t)ids.items[i], 0) != NO_INDEX ||
             file_stateless_thread(table, ids.items[i]);
    index_map_free(&with_state);
    vector_free(&ids);
    return ok;
}

/* A list that stays broken, as in a process that crashed, still gives the threads before the break. */
static enum threads_outcome look_once(struct thread_table *table)
{
    table->is_whole = false;
    for (unsigned attempt = 0; !table->is_whole && attempt < LIST_ATTEMPTS; attempt++) {
        snapshot_take(&table->snapshot);
        if (!runs_same_program(table))
            return THREADS_PROGRAM_GONE;
        table->is_whole = state_list_read(table);
    }
    if (!file_states(table))
        return THREADS_OUT_OF_MEMORY;
    threads_identify(table);
    bool ok = (!table->wants_all || file_stateless_threads(table)) && drop_ended_threads(table);
    return ok ? THREADS_LISTED : THREADS_OUT_OF_MEMORY;
}

enum threads_outcome threads_look(struct thread_table *table)
{
    enum threads_outcome outcome = look_once(table);
    for (uint32_t i = 0; outcome == THREADS_LISTED && i < table->threads.count; i++) {
        if (table->threads.items[i].may_lack_host)
            return look_once(table);
    }
    return outcome;
}

void threads_free(struct thread_table *table)
{
    for (uint32_t i = 0; i < table->threads.count; i++)
        free_thread(table, &table->threads.items[i]);
    vector_free(&table->threads);
    vector_free(&table->listed);
    vector_free(&table->shared_states);
    index_map_free(&table->by_key);
    snapshot_free(&table->snapshot);
}
