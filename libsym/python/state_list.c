/* Walks the lists of interpreters and thread states, which may be changing. */
#include "libsym/python/state_list.h"

#include "formats/base/limits.h"

enum {
    FIRST_GROUPED_VERSION = 13,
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

static uint64_t entered_cframe(struct thread_table *table, uint64_t state)
{
    const struct python_layout *layout = &table->runtime->layout;
    uint64_t cframe =
        layout->thread_cframe ? snapshot_word(&table->snapshot, state + layout->thread_cframe) : 0;
    return cframe == state + layout->thread_root_cframe ? 0 : cframe;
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
    listed->cframe = entered_cframe(table, address);
    listed->state.pthread = listed->pthread;
    listed->state.serial = read_int(table, address + serial_offset(layout));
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
    struct loop_guard guard = {0};
    uint64_t address = snapshot_word(snapshot, interpreter + layout->interpreter_threads);
    listed.state.is_shared = address && listed.state.interpreter_id && layout->thread_cframe &&
                             table->runtime->target->is_live &&
                             !snapshot_word(snapshot, address + layout->thread_next);
    for (; address; address = snapshot_word(snapshot, address + layout->thread_next)) {
        if (has_looped(&guard, address) || table->listed.count == MOST_PYTHON_THREADS ||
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

/* The C library keeps a thread's structure at the top of its stack. The first thread's stack is above all
 * those. */
static uint64_t thread_with_stack_at(const struct thread_table *table, uint64_t address)
{
    uint64_t nearest = UINT64_MAX;
    for (uint32_t i = 0; i < table->listed.count; i++) {
        uint64_t pthread = table->listed.items[i].pthread;
        nearest = pthread > address && pthread < nearest ? pthread : nearest;
    }
    return nearest == UINT64_MAX ? vector_last(&table->listed)->pthread : nearest;
}

/* Before 3.13, any thread may run a subinterpreter's state, which names the one that made it. While it has no
 * frames, as when its source is being compiled, nothing says which thread holds the GIL through it. */
static void join_running_thread(struct thread_table *table, struct listed_state *guest)
{
    uint64_t pthread = guest->cframe ? thread_with_stack_at(table, guest->cframe) : guest->pthread;
    guest->holds_gil &= guest->cframe != 0;
    guest->is_attached = guest->holds_gil;
    for (uint32_t i = 0; i < table->listed.count; i++) {
        const struct listed_state *host = &table->listed.items[i];
        if (host->state.interpreter_id == 0 && host->pthread == pthread) {
            guest->key = host->key;
            guest->pthread = pthread;
            guest->own_id = host->own_id;
        }
    }
}

bool state_list_read(struct thread_table *table)
{
    const struct python_runtime *runtime = table->runtime;
    struct snapshot *snapshot = &table->snapshot;
    struct loop_guard guard = {0};
    table->listed.count = 0;
    uint64_t interpreter = snapshot_word(snapshot, runtime->address + runtime->layout.runtime_interpreters);
    bool ok = true;
    while (interpreter && !has_looped(&guard, interpreter) && guard.steps <= MOST_INTERPRETERS) {
        ok &= list_states_of(table, interpreter);
        interpreter = snapshot_word(snapshot, interpreter + runtime->layout.interpreter_next);
    }
    table->has_one_interpreter = guard.steps == 1;
    for (uint32_t i = 0; runtime->layout.thread_cframe && i < table->listed.count; i++) {
        if (table->listed.items[i].state.interpreter_id)
            join_running_thread(table, &table->listed.items[i]);
    }
    return ok && !interpreter && !snapshot->has_failed;
}
