/* Walks the lists of interpreters and thread states, which may be changing. */
#include "formats/base/limits.h"
#include "libsym/python/threads.h"

enum {
    FIRST_GROUPED_VERSION = 13,
};

static uint32_t read_int(struct snapshot *snapshot, uint64_t address)
{
    return (uint32_t)snapshot_number(snapshot, address, sizeof(uint32_t));
}

/* The state that holds the interpreter's GIL, or 0. */
static uint64_t gil_holder(const struct python_runtime *runtime, struct snapshot *snapshot,
                           uint64_t interpreter)
{
    const struct python_layout *layout = &runtime->layout;
    if (layout->runtime_gil_holder)
        return snapshot_word(snapshot, runtime->address + layout->runtime_gil_holder);
    uint64_t gil = snapshot_word(snapshot, interpreter + layout->interpreter_gil);
    if (!gil || (runtime->is_free_threaded && !read_int(snapshot, gil + layout->gil_enabled)))
        return 0;
    return read_int(snapshot, gil + layout->gil_locked) == 1
               ? snapshot_word(snapshot, gil + layout->gil_holder)
               : 0;
}

static bool is_active(const struct python_runtime *runtime, struct snapshot *snapshot, uint64_t state)
{
    return read_int(snapshot, state + runtime->layout.thread_status) & runtime->layout.thread_active_mask;
}

static uint64_t collector_of(const struct python_runtime *runtime, uint64_t interpreter)
{
    const struct python_layout *layout = &runtime->layout;
    return layout->runtime_gc ? runtime->address + layout->runtime_gc : interpreter + layout->interpreter_gc;
}

static bool is_collecting(const struct python_runtime *runtime, struct snapshot *snapshot,
                          uint64_t interpreter)
{
    return read_int(snapshot, collector_of(runtime, interpreter) + runtime->layout.gc_collecting) != 0;
}

/* All is read each time, so that the snapshot has it when a collection does come. */
struct collection state_list_collection_of(const struct python_runtime *runtime, struct python_thread *thread)
{
    struct snapshot *snapshot = &thread->snapshot;
    struct collection collection = {0};
    for (uint32_t i = 0; !collection.is_attached && i < thread->states.count; i++) {
        const struct python_state *state = &thread->states.items[i];
        if (runtime->layout.gc_frame)
            collection.frame =
                snapshot_word(snapshot, collector_of(runtime, state->interpreter) + runtime->layout.gc_frame);
        collection.is_running = is_collecting(runtime, snapshot, state->interpreter);
        collection.is_attached =
            thread_is_running(thread) &&
            (runtime->is_free_threaded ? is_active(runtime, snapshot, state->address)
                                       : gil_holder(runtime, snapshot, state->interpreter) == state->address);
    }
    return collection;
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
    listed->own_id = layout->thread_native_id
                         ? (int32_t)read_int(&table->snapshot, address + layout->thread_native_id)
                         : 0;
    listed->cframe = entered_cframe(table, address);
    listed->state.pthread = listed->pthread;
    listed->state.serial = read_int(&table->snapshot, address + serial_offset(layout));
    listed->is_attached =
        runtime->is_free_threaded ? is_active(runtime, &table->snapshot, address) : listed->holds_gil;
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
    uint64_t holder = gil_holder(table->runtime, snapshot, interpreter);
    struct listed_state listed = {
        .state = {.interpreter = interpreter,
                  .interpreter_id = read_int(&table->snapshot, interpreter + layout->interpreter_id)},
        .is_collecting = is_collecting(table->runtime, snapshot, interpreter),
    };
    struct loop_guard guard = {0};
    uint64_t address = snapshot_word(snapshot, interpreter + layout->interpreter_threads);
    for (; address; address = snapshot_word(snapshot, address + layout->thread_next)) {
        if (has_looped(&guard, address) || table->listed.count == MOST_PYTHON_THREADS ||
            snapshot_word(snapshot, address + layout->thread_interpreter) != interpreter)
            return false;
        listed.state.address = address;
        listed.state.is_shared = listed.state.interpreter_id && layout->thread_cframe &&
                                 !snapshot_word(snapshot, address + layout->thread_next);
        listed.holds_gil = address == holder;
        describe_state(table, &listed);
        if (!vector_push(&table->listed, listed))
            return false;
    }
    return true;
}

/* The oldest state of the thread that runs `guest`, or of the one that made it if that is all that is known.
 * NULL if a shared state is run on a stack that is no listed thread's. */
static const struct listed_state *host_of(const struct thread_table *table, const struct listed_state *guest)
{
    const struct listed_state *maker = NULL;
    for (uint32_t i = table->listed.count; i-- > 0;) {
        const struct listed_state *host = &table->listed.items[i];
        if (c_stack_holds(host->stack, guest->cframe))
            return host;
        maker = !maker && host->pthread == guest->pthread ? host : maker;
    }
    return guest->cframe && guest->state.is_shared ? NULL : maker;
}

/* Before 3.13, any thread may run a subinterpreter's state, which names the one that made it. While a shared
 * one has no frames, as when its source is being compiled, nothing says which thread holds the GIL through
 * it.
 */
static void join_running_thread(struct thread_table *table, struct listed_state *guest)
{
    const struct listed_state *host = host_of(table, guest);
    const struct listed_state stranger = {.key = guest->state.address};
    guest->holds_gil &= guest->cframe || !guest->state.is_shared;
    guest->is_attached = guest->holds_gil;
    guest->state.is_shared &= host != NULL;
    host = host ? host : &stranger;
    guest->key = host->key;
    guest->pthread = host->pthread;
    guest->own_id = host->own_id;
    guest->stack = host->stack;
}

static void join_guests(struct thread_table *table)
{
    thread_stacks_find(table);
    for (uint32_t i = table->listed.count; i-- > 0;) {
        if (table->listed.items[i].state.interpreter_id)
            join_running_thread(table, &table->listed.items[i]);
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
    if (runtime->layout.thread_cframe && !table->has_one_interpreter)
        join_guests(table);
    return ok && !interpreter && !snapshot->has_failed;
}
