/* Collects a sample's frames, judges whether they reach the root, and interns them. */
#include "libsym/input/perf/walker.h"

#include <sys/param.h>

#include "libsym/resolve/roots.h"
#include "libsym/unwind/step.h"

enum {
    KERNEL_CALL_CHAIN_LIMIT = 127, /* the default of kernel.perf_event_max_stack */
    SAVED_REGISTERS_SIZE = 48,
};

struct walker *walker_create(struct recording *recording, struct raw_stacks *raw)
{
    struct walker *walker = calloc(1, sizeof *walker);
    if (!walker)
        return NULL;
    walker->recording = recording;
    walker->raw = raw;
    walker->python.session = recording->session;
    if (locator_start(&walker->locator, recording->session, raw))
        return walker;
    free(walker);
    return NULL;
}

void walker_destroy(struct walker *walker)
{
    if (walker)
        locator_free(&walker->locator);
    free(walker);
}

/* False if there is no room for it. */
static inline bool push_location(struct walker *walker, uint32_t location)
{
    walker->out_of_memory |= location == NO_INDEX;
    if (location == NO_INDEX || walker->frame_count == MOST_FRAMES)
        return false;
    walker->frames[walker->frame_count++] = location;
    return true;
}

static inline bool push_address(struct walker *walker, uint32_t space, uint64_t address)
{
    return push_location(walker, locator_find(&walker->locator, space, address, walker->time));
}

static struct location *location_of(const struct walker *walker, uint32_t frame)
{
    return &walker->raw->locations.items[walker->frames[frame]];
}

/* The address space of a sample's own address. NO_INDEX for a guest's or a hypervisor's. */
static uint32_t space_of_mode(const struct walker *walker, enum cpu_mode mode)
{
    if (mode == CPU_MODE_KERNEL)
        return IN_KERNEL;
    return mode == CPU_MODE_USER || mode == CPU_MODE_UNKNOWN ? walker->process : NO_INDEX;
}

static uint32_t space_of_marker(const struct walker *walker, uint64_t marker)
{
    if (marker == CHAIN_KERNEL)
        return IN_KERNEL;
    return marker == CHAIN_USER ? walker->process : NO_INDEX;
}

static bool push_unmapped(struct walker *walker, uint64_t address)
{
    return push_location(walker, raw_stacks_location(walker->raw, LOCATION_UNMAPPED, 0, address, NULL));
}

static void push_in_space(struct walker *walker, uint32_t space, uint64_t address)
{
    if (space == NO_INDEX)
        push_unmapped(walker, address);
    else
        push_address(walker, space, address);
}

static bool is_known_marker(uint64_t marker)
{
    return marker == CHAIN_KERNEL || marker == CHAIN_USER || marker == CHAIN_HYPERVISOR ||
           marker == CHAIN_GUEST || marker == CHAIN_GUEST_KERNEL || marker == CHAIN_GUEST_USER;
}

/* A marker may have words of its own, so nothing after it can be taken for an address. */
static void note_unknown_marker(struct walker *walker, uint64_t marker)
{
    walker->is_chain_partial = true;
    walker->losses.after_unknown_marker++;
    walker->losses.unknown_marker = MAX(walker->losses.unknown_marker, marker);
}

/* The user part that a later record gave a call chain; empty if that was lost. */
static struct cursor deferred_chain(struct walker *walker, const struct perf_sample *sample, uint64_t cookie)
{
    const struct recording *recording = walker->recording;
    uint32_t index = index_map_get(&recording->deferred_by_cookie, cookie, (uint32_t)sample->stamp.tid);
    if (index != NO_INDEX)
        return cursor_over(recording->deferred_chains.items[index], recording->file.swapped);
    walker->is_chain_partial = true;
    walker->losses.missing_deferred++;
    return cursor_over(bytes_of("", 0), false);
}

/* Takes the return addresses up to the chain's end or next marker, and returns how many. Nearly every frame
 * of a -g recording passes here, so the walker's fields stay in registers. */
static uint32_t push_callers(struct walker *walker, struct cursor *chain, uint64_t code_mask)
{
    struct cursor in = *chain;
    uint32_t process = walker->process;
    uint64_t time = walker->time;
    uint32_t first = walker->frame_count;
    uint32_t count = first;
    while (count < MOST_FRAMES) {
        uint64_t entry = cursor_u64(&in);
        if (entry >= CHAIN_FIRST_MARKER || !(entry & code_mask))
            break;
        uint64_t address = (entry & code_mask) - 1;
        struct site *site = &walker->site_at_depth[cursor_left(&in) / sizeof entry % REMEMBERED_DEPTHS];
        if (site->address != address || site->process != process || !site_holds(site, time))
            *site = *locator_site(&walker->locator, process, address);
        if (!site_holds(site, time))
            break;
        walker->frames[count++] = site->location;
    }
    cursor_skip(chain, (count - first) * sizeof(uint64_t));
    walker->frame_count = count;
    return count - first;
}

/* Returns how many frames come before the first in user space.
 * Kernel addresses are not stepped back: one may be an interrupted function's first, and kallsyms gives
 * the bytes after a last call to the caller anyway. */
static uint32_t push_call_chain(struct walker *walker, const struct perf_sample *sample,
                                uint32_t most_user_frames)
{
    uint32_t space = space_of_mode(walker, sample->mode);
    uint32_t user_frames = 0;
    uint64_t code_mask = unwind_code_address(walker->recording->session->architecture, UINT64_MAX);
    bool is_deferred = false;
    for (struct cursor chain = sample->call_chain; cursor_left(&chain);) {
        uint64_t entry = cursor_u64(&chain);
        if (entry >= CHAIN_FIRST_MARKER && user_frames) {
            /* The user part is the last, so this is a small negative number that the stack held. */
            if (user_frames < most_user_frames)
                user_frames += push_unmapped(walker, entry);
            break;
        }
        if (entry == CHAIN_USER_DEFERRED && !is_deferred) {
            if (most_user_frames == 0)
                break;
            chain = deferred_chain(walker, sample, cursor_u64(&chain));
            space = walker->process;
            is_deferred = true;
        } else if (entry >= CHAIN_FIRST_MARKER) {
            if (!is_known_marker(entry)) {
                note_unknown_marker(walker, entry);
                break;
            }
            space = space_of_marker(walker, entry);
        } else if (space != walker->process) {
            push_in_space(walker, space, entry);
        } else if (most_user_frames == 0) {
            break;
        } else if (user_frames < most_user_frames && (entry & code_mask)) {
            user_frames += push_address(walker, space, (entry & code_mask) - (user_frames > 0));
            if (most_user_frames == MOST_FRAMES && !walker->out_of_memory)
                user_frames += push_callers(walker, &chain, code_mask);
        }
    }
    return walker->frame_count - user_frames;
}

/* The processor's stack of calls, latest first. Each entry's source is the call itself. */
static enum cut_reason push_branches(struct walker *walker, struct cursor branches, bool has_innermost)
{
    while (cursor_left(&branches)) {
        uint64_t source = cursor_u64(&branches);
        uint64_t target = cursor_u64(&branches);
        cursor_skip(&branches, sizeof(uint64_t)); /* flags */
        if (!has_innermost)
            has_innermost = push_address(walker, walker->process, target);
        if (!push_address(walker, walker->process, source))
            return CUT_UNWIND_FAILED;
    }
    struct location *outermost = location_of(walker, walker->frame_count - 1);

    bool can_tell = outermost->kind != LOCATION_MODULE || outermost->has_binary;
    return can_tell && !is_root_location(walker->recording->session, outermost, true) ? CUT_BRANCHES_TOO_FEW
                                                                                      : CUT_NONE;
}

static bool is_generated_by_python(const struct walker *walker, const struct location *location)
{
    return location->kind == LOCATION_ANONYMOUS &&
           walker->recording->session->processes.processes.items[walker->process].maps_python;
}

/* In a binary that has unwind rules, an address without one is not in a compiled function. */
static bool may_keep_frame_pointer(const struct location *location, bool returns_to_junk)
{
    if (location->rule)
        return !returns_to_junk && unwind_rule_keeps_frame_pointer(location->rule);
    return !location->has_unwind_table;
}

static uint32_t call_chain_limit(const struct walker *walker, const struct perf_event *event)
{
    if (event->call_chain_limit)
        return event->call_chain_limit;
    return MAX(walker->recording->longest_call_chain, KERNEL_CALL_CHAIN_LIMIT);
}

/* The kernel follows the frame pointer blindly, so the chain of code without one just stops, or ends in
 * junk, which is dropped. The unwind rule of its outermost real frame tells which happened. */
static enum cut_reason judge_call_chain(struct walker *walker, const struct perf_event *event,
                                        uint32_t first_user_frame)
{
    bool is_full = walker->frame_count >= call_chain_limit(walker, event);
    uint32_t end = walker->frame_count;
    while (end > first_user_frame && location_of(walker, end - 1)->kind == LOCATION_UNMAPPED)
        end--;
    if (end == first_user_frame)
        return is_full && end == walker->frame_count ? CUT_CHAIN_TOO_DEEP : CUT_NONE;
    struct location *outermost = location_of(walker, end - 1);
    bool has_callers = end - 1 > first_user_frame;
    bool ends_in_junk = end < walker->frame_count;
    const struct unwind_rule *innermost_rule = location_of(walker, first_user_frame)->rule;
    walker->raw->skipped_callers +=
        has_callers && innermost_rule && !unwind_rule_keeps_frame_pointer(innermost_rule);
    /* No thread of CPython starts in generated code. */
    if (!is_full && may_keep_frame_pointer(outermost, ends_in_junk) &&
        !is_generated_by_python(walker, outermost))
        return CUT_NONE;
    walker->frame_count = end;
    if (is_root_location(walker->recording->session, outermost, has_callers))
        return CUT_NONE;
    return is_full && !ends_in_junk ? CUT_CHAIN_TOO_DEEP : CUT_NO_FRAME_POINTER;
}

/* Leaves the outermost frame so far. */
static inline enum unwind_result step_out(struct walker *walker, struct unwind_state *state)
{
    const struct location *location = location_of(walker, walker->frame_count - 1);
    if (location->rule)
        return unwind_step(state, location->rule);
    if (!is_generated_by_python(walker, location))
        return unwind_step(state, unwind_rule_frame_pointer(state->architecture));
    const struct location *callee =
        state->is_return_address ? location_of(walker, walker->frame_count - 2) : NULL;
    walker->python.process = walker->process;
    walker->python.time = walker->time;
    return python_frames_step(&walker->python, state, callee);
}

static enum cut_reason judge_unwinding(struct walker *walker, enum unwind_result result, bool is_copy_full)
{
    struct location *outermost = location_of(walker, walker->frame_count - 1);
    if (outermost->rule ? result == UNWIND_ROOT
                        : is_root_location(walker->recording->session, outermost, false))
        return CUT_NONE;
    if (outermost->kind == LOCATION_MODULE && !outermost->has_binary)
        return CUT_NO_BINARY;
    if (result != UNWIND_COPY_ENDED)
        return CUT_UNWIND_FAILED;
    return is_copy_full ? CUT_COPY_TOO_SMALL : CUT_COPY_FAILED;
}

/* Each step waits for memory that the one before it located. But the frames mostly lie where the previous
 * sample's did, so all those places can be asked for at once. */
static void prefetch_frames(struct walker *walker, const struct unwind_state *state)
{
    for (uint32_t i = 0; i < walker->frame_top_count; i++) {
        uint64_t offset = walker->frame_tops[i] - sizeof(uint64_t) - state->stack_address;
        if (offset < state->stack.size) {
            __builtin_prefetch(state->stack.data + offset);
            __builtin_prefetch(state->stack.data + offset - MIN(offset, SAVED_REGISTERS_SIZE));
        }
    }
    walker->frame_top_count = 0;
}

static enum cut_reason push_unwound_frames(struct walker *walker, struct unwind_state *state,
                                           bool is_copy_full)
{
    prefetch_frames(walker, state);
    const uint64_t *stack_pointer = unwind_stack_pointer(state);
    if (!push_address(walker, walker->process, state->address))
        return CUT_UNWIND_FAILED;
    for (;;) {
        enum unwind_result result = step_out(walker, state);
        if (result != UNWIND_STEPPED)
            return judge_unwinding(walker, result, is_copy_full);
        if (!push_address(walker, walker->process, state->address - state->is_return_address))
            return CUT_UNWIND_FAILED;
        walker->frame_tops[walker->frame_top_count++] = *stack_pointer;
        /* Code cannot have been called from where there is none, so the last step was wrong. */
        if (location_of(walker, walker->frame_count - 1)->kind == LOCATION_UNMAPPED) {
            walker->frame_count--;
            return judge_unwinding(walker, UNWIND_STUCK, is_copy_full);
        }
    }
}

/* Whether the sample has callers in a part that could not be read. */
static bool hides_callers(const struct perf_event *event, const struct perf_sample *sample)
{
    if (sample->obstacle == OBSTACLE_NONE)
        return false;
    return event->sample_fields & SAMPLE_USER_STACK ||
           (event->sample_fields & SAMPLE_CALL_CHAIN && sample->obstacle == OBSTACLE_READ_FIELDS) ||
           (event->branch_fields & BRANCH_CALL_STACK && sample->obstacle <= OBSTACLE_BRANCH_FIELDS);
}

static enum cut_reason push_frames(struct walker *walker, const struct perf_sample *sample)
{
    const struct perf_event *event = &walker->recording->file.events.items[sample->stamp.event];
    bool has_user_state =
        sample->mode != CPU_MODE_KERNEL ||
        !processes_may_be_in_exec(&walker->recording->session->processes, walker->process, walker->time);
    bool has_copy =
        has_user_state && event->sample_fields & SAMPLE_USER_STACK && cursor_left(&sample->user_registers);
    struct unwind_state state;
    bool unwinds =
        has_copy && !sample->is_32_bit_process &&
        unwind_start_from_perf(&state, walker->recording->session->architecture, event->user_register_mask,
                               sample->user_registers, sample->user_stack);
    bool has_branches =
        has_user_state && event->branch_fields & BRANCH_CALL_STACK && cursor_left(&sample->branches);
    uint32_t most_user_frames = has_branches ? 1 : MOST_FRAMES;
    uint32_t first_user_frame =
        push_call_chain(walker, sample, has_user_state && !unwinds ? most_user_frames : 0);
    bool has_user_chain = walker->frame_count > first_user_frame;
    bool has_chain = walker->frame_count > 0;
    uint32_t own_space = space_of_mode(walker, sample->mode);
    if (!has_chain && event->sample_fields & SAMPLE_IP && !(unwinds && own_space == walker->process))
        push_in_space(walker, own_space, sample->address);
    if (unwinds)
        return push_unwound_frames(walker, &state, sample->is_stack_copy_full);
    if (has_branches)
        return push_branches(walker, sample->branches,
                             has_user_chain || (!has_chain && own_space == walker->process));
    if (walker->is_chain_partial || hides_callers(event, sample))
        return CUT_NOT_READ;
    if (has_copy && !has_user_chain)
        return CUT_UNWIND_FAILED;
    return has_chain ? judge_call_chain(walker, event, first_user_frame) : CUT_NONE;
}

static uint32_t intern_frames(struct walker *walker)
{
    uint32_t count = walker->frame_count;
    uint32_t depth = 0;
    while (depth < MIN(count, walker->previous_count) &&
           walker->previous_frames[depth] == walker->frames[count - 1 - depth])
        depth++;
    uint32_t stack = depth ? walker->previous_stacks[depth - 1] : NO_INDEX;
    for (; depth < count; depth++) {
        walker->previous_frames[depth] = walker->frames[count - 1 - depth];
        stack = raw_stacks_intern(walker->raw, stack, walker->previous_frames[depth]);
        walker->previous_stacks[depth] = stack;
        walker->out_of_memory |= stack == NO_INDEX;
    }
    walker->previous_count = count;
    return stack;
}

uint32_t walker_walk(struct walker *walker, const struct perf_sample *sample, uint32_t process, uint64_t time)
{
    walker->process = process;
    walker->time = time;
    walker->frame_count = 0;
    walker->is_chain_partial = false;
    enum cut_reason reason = push_frames(walker, sample);
    if (reason != CUT_NONE) {
        walker->frame_count = MIN(walker->frame_count, MOST_FRAMES - 1);
        push_location(walker, raw_stacks_location(walker->raw, LOCATION_CUT, reason, 0, NULL));
    }
    return intern_frames(walker);
}
