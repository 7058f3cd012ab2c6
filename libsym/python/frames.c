/* Follows the chain of frames in a snapshot. Up to 3.10 a frame is an object, and each has a call of the
 * evaluation loop to itself. From 3.11 one call runs many, and from 3.12 it puts an entry frame of its own,
 * on the C stack, below them. */
#include "formats/base/limits.h"
#include "libsym/python/process.h"

enum {
    FIRST_ENTRY_FRAME_VERSION = 12,
    OWNED_BY_GENERATOR = 1,
    FIRST_ENTRY_OWNER = 3,
};

struct walk {
    const struct python_runtime *runtime;
    struct snapshot *snapshot;
    const struct python_thread *thread;
    python_frame_list *frames;
    bool needs_cframes;
    uint32_t first;      /* of the state in hand */
    bool has_lost_state; /* one of the thread's own is gone */
    bool is_broken;
    bool is_half_linked;
    bool may_have_returned;
};

/* Only the innermost frame is running, so the instruction of any other must stand still. */
struct python_frame frames_read_one(const struct python_runtime *runtime, struct snapshot *snapshot,
                                    uint64_t address, bool is_innermost)
{
    const struct python_layout *layout = &runtime->layout;
    struct python_frame frame = {.address = address, .site = NO_INDEX};
    size_t size = instruction_size(layout);
    uint64_t instruction = address + layout->frame_instruction;
    frame.position.code =
        snapshot_word(snapshot, address + layout->frame_code) & ~(uint64_t)REFERENCE_TAG_BITS;
    frame.position.instruction = is_innermost ? snapshot_moving_number(snapshot, instruction, size)
                                              : snapshot_number(snapshot, instruction, size);
    if (layout->frame_bytecode_index)
        frame.position.bytecode_index =
            (uint32_t)snapshot_number(snapshot, address + layout->frame_bytecode_index, sizeof(uint32_t));
    frame.is_entry = !layout->frame_owner || (layout->frame_is_entry &&
                                              snapshot_number(snapshot, address + layout->frame_is_entry, 1));
    return frame;
}

static uint64_t current_frame(struct walk *walk, uint64_t state)
{
    const struct python_layout *layout = &walk->runtime->layout;
    if (layout->thread_frame)
        return snapshot_word(walk->snapshot, state + layout->thread_frame);
    uint64_t cframe = snapshot_word(walk->snapshot, state + layout->thread_cframe);
    return cframe ? snapshot_word(walk->snapshot, cframe + layout->cframe_frame) : 0;
}

static void anchor_last_frames(struct walk *walk, uint64_t entry_frame)
{
    for (uint32_t i = walk->frames->count; i > walk->first && !walk->frames->items[i - 1].anchor; i--)
        walk->frames->items[i - 1].anchor = entry_frame;
}

static void take_frame(struct walk *walk, uint64_t address, struct code_position scope)
{
    const struct python_layout *layout = &walk->runtime->layout;
    uint64_t owner =
        layout->frame_owner ? snapshot_number(walk->snapshot, address + layout->frame_owner, 1) : 0;
    if (owner >= FIRST_ENTRY_OWNER) {
        anchor_last_frames(walk, address);
        return;
    }
    struct python_frame frame =
        frames_read_one(walk->runtime, walk->snapshot, address, walk->frames->count == walk->first);
    frame.is_generator = owner == OWNED_BY_GENERATOR;
    frame.position.interpreter = scope.interpreter;
    frame.position.generation = scope.generation;
    if (layout->frame_state)
        walk->may_have_returned |= snapshot_number(walk->snapshot, address + layout->frame_state, 1) !=
                                   (uint64_t)layout->frame_executing_value;
    walk->is_broken |= !vector_push(walk->frames, frame);
}

/* A generator that has just yielded has no caller any more. */
static bool ends_properly(const struct walk *walk)
{
    if (walk->frames->count == walk->first)
        return true;
    const struct python_frame *outermost = vector_last(walk->frames);
    if (walk->runtime->minor_version >= FIRST_ENTRY_FRAME_VERSION)
        return outermost->anchor != 0;
    return outermost->is_entry && !outermost->is_generator;
}

static void follow_chain(struct walk *walk, const struct python_state *state)
{
    const struct python_layout *layout = &walk->runtime->layout;
    struct code_position scope = {.interpreter = state->interpreter_id};
    if (layout->interpreter_code_generation)
        scope.generation = 1 + snapshot_moving_number(
                                   walk->snapshot, state->interpreter + layout->interpreter_code_generation,
                                   sizeof(uint64_t));
    uint64_t address = current_frame(walk, state->address);
    struct loop_guard guard = {0};
    while (address && !walk->is_broken && !walk->snapshot->has_failed) {
        walk->is_broken = has_looped(&guard, address) || guard.steps > MOST_PYTHON_FRAMES;
        if (!walk->is_broken)
            take_frame(walk, address, scope);
        address = snapshot_word(walk->snapshot, address + layout->frame_previous);
    }
    walk->is_half_linked |= !ends_properly(walk);
}

/* In 3.10 and 3.11 each call of the loop links a CFrame on the C stack to the one before, and the last of
 * them is part of the state. The two chains are paired from their outer ends, since a call that is starting
 * or ending may be in only one. */
static void anchor_by_cframes(struct walk *walk, uint64_t state)
{
    const struct python_layout *layout = &walk->runtime->layout;
    address_list cframes = {0};
    uint64_t cframe = snapshot_word(walk->snapshot, state + layout->thread_cframe);
    uint64_t root = state + layout->thread_root_cframe;
    struct loop_guard guard = {0};
    while (cframe && cframe != root && !has_looped(&guard, cframe) && vector_push(&cframes, cframe))
        cframe = snapshot_word(walk->snapshot, cframe + layout->cframe_previous);
    uint32_t outer = cframes.count;
    for (uint32_t i = walk->frames->count; cframes.count && i-- > walk->first;) {
        outer -= outer == cframes.count || (outer && walk->frames->items[i].is_entry);
        walk->frames->items[i].anchor = cframes.items[outer];
    }
    vector_free(&cframes);
}

static void reverse(struct python_frame *frames, uint32_t count)
{
    for (uint32_t i = 0; i < count / 2; i++) {
        struct python_frame held = frames[i];
        frames[i] = frames[count - 1 - i];
        frames[count - 1 - i] = held;
    }
}

/* One interpreter was entered from another, so its frames go where its place on the C stack says. */
static void move_into_place(struct walk *walk)
{
    struct python_frame *frames = walk->frames->items;
    uint32_t count = walk->frames->count;
    uint32_t place = walk->first;
    while (walk->first < count && place && frames[place - 1].anchor > frames[walk->first].anchor)
        place--;
    if (place == walk->first)
        return;
    reverse(frames + place, walk->first - place);
    reverse(frames + walk->first, count - walk->first);
    reverse(frames + place, count - place);
}

/* Only a value that is the expected one must stand still. */
static bool still_holds(struct walk *walk, uint64_t address, size_t size, uint64_t expected)
{
    return snapshot_moving_number(walk->snapshot, address, size) == expected &&
           snapshot_number(walk->snapshot, address, size) == expected;
}

/* Since the threads were listed, a state may have been freed, its memory given to another thread's, or a
 * shared one entered by any thread. */
static bool is_run_by_thread(struct walk *walk, const struct python_state *state)
{
    const struct python_layout *layout = &walk->runtime->layout;
    uint64_t address = state->address;
    if (state->is_shared) {
        uint64_t cframe =
            snapshot_moving_number(walk->snapshot, address + layout->thread_cframe, sizeof cframe);
        if (!c_stack_holds(walk->thread->stack, cframe))
            return false;
    }
    return still_holds(walk, address + layout->thread_interpreter, sizeof(uint64_t), state->interpreter) &&
           still_holds(walk, address + layout->thread_pthread, sizeof(uint64_t), state->pthread) &&
           still_holds(walk, address + serial_offset(layout), sizeof state->serial, state->serial);
}

/* A subinterpreter that has been destroyed may be unmapped, which is no fault of this thread's stack. */
static bool should_take(struct walk *walk, const struct python_state *state)
{
    bool had_failed = walk->snapshot->has_failed;
    bool is_run = is_run_by_thread(walk, state);
    if (!is_run && state->interpreter_id)
        walk->snapshot->has_failed = had_failed;
    walk->has_lost_state |= !is_run && !state->interpreter_id;
    return is_run;
}

static void take_states(struct walk *walk, const python_state_list *states, bool wants_shared)
{
    for (uint32_t i = 0; i < states->count; i++) {
        const struct python_state *state = &states->items[i];
        if (state->is_shared != wants_shared || !should_take(walk, state))
            continue;
        walk->first = walk->frames->count;
        follow_chain(walk, state);
        if (walk->needs_cframes)
            anchor_by_cframes(walk, state->address);
        move_into_place(walk);
    }
}

/* Keeps the frames that have started, up to any that cannot be named. */
static void name_frames(struct walk *walk, struct code_cache *codes)
{
    python_frame_list *frames = walk->frames;
    uint32_t count = frames->count;
    codes_check(codes, frames->items, count);
    frames->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct python_frame *frame = &frames->items[i];
        frame->site = codes_site(codes, &frame->position);
        if (frame->site == NO_INDEX) {
            walk->is_broken = true;
            return;
        }
        if (frame->is_generator || !codes->sites.items[frame->site].is_before_start)
            frames->items[frames->count++] = *frame;
    }
    /* A frame that has returned stays in memory, and the copies can agree on it by chance. */
    walk->may_have_returned |= frames->count && codes->sites.items[frames->items[0].site].is_return;
}

static struct walk walk_snapshot(struct python_process *process, struct python_thread *thread,
                                 bool wants_anchors)
{
    const struct thread_table *table = &process->threads;
    python_frame_list *frames = &process->frames;
    const struct python_runtime *runtime = table->runtime;
    struct walk walk = {
        .runtime = runtime, .snapshot = &thread->snapshot, .thread = thread, .frames = frames};
    walk.needs_cframes = (wants_anchors || !table->has_one_interpreter) && runtime->layout.thread_cframe &&
                         runtime->minor_version < FIRST_ENTRY_FRAME_VERSION;
    frames->count = 0;
    take_states(&walk, &thread->states, false);
    /* With no frames of its own, it is a host written in C, unless it has yet to start or has just ended. Its
     * stack is then another thread's. */
    if (frames->count)
        take_states(&walk, &table->shared_states, true);
    else if (!thread->had_main_frames && !walk.has_lost_state)
        take_states(&walk, &thread->states, true);
    return walk;
}

bool frames_were_changing(struct python_process *process, struct python_thread *thread)
{
    struct walk walk = walk_snapshot(process, thread, false);
    process->frames.count = 0;
    return thread->snapshot.has_changed || walk.is_broken || walk.is_half_linked || walk.may_have_returned;
}

enum read_verdict frames_read(struct python_process *process, struct python_thread *thread,
                              struct frame_request request)
{
    struct code_cache *codes = &process->codes;
    struct snapshot *snapshot = &thread->snapshot;
    snapshot_take(snapshot);
    struct walk walk = walk_snapshot(process, thread, request.wants_anchors);
    if (process->watch->wants_states)
        process->collection = state_list_collection_of(&process->runtime, thread);
    if (snapshot->has_changed) {
        process->frames.count = 0;
        return READ_TORN;
    }
    name_frames(&walk, codes);
    if (walk.is_broken || snapshot->has_failed)
        return READ_TORN;
    if (!request.is_still && (snapshot->has_missed || codes->has_learnt))
        return READ_UNCONFIRMED;
    if (walk.is_half_linked || (walk.may_have_returned && !request.is_still))
        return READ_DOUBTFUL;
    codes_trust_round(codes);
    return READ_SOUND;
}
