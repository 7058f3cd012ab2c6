/* Collects a sample's frames, judges whether they reach the root, and interns them. */
#include "libsym/input/perf/walker.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/perf/unwound.h"
#include "libsym/resolve/roots.h"

enum {
    KERNEL_CALL_CHAIN_LIMIT = 127, /* the default of kernel.perf_event_max_stack */
};

static inline bool push_address(struct walker *walker, uint32_t space, uint64_t address)
{
    struct unwinder *unwinder = &walker->unwinder;
    return unwinder_push(unwinder, locator_find(&unwinder->locator, space, address, unwinder->time));
}

/* The address space of a sample's own address. NO_INDEX for a guest's or a hypervisor's. */
static uint32_t space_of_mode(const struct walker *walker, enum cpu_mode mode)
{
    if (mode == CPU_MODE_KERNEL)
        return IN_KERNEL;
    return mode == CPU_MODE_USER || mode == CPU_MODE_UNKNOWN ? walker->unwinder.process : NO_INDEX;
}

static uint32_t space_of_marker(const struct walker *walker, uint64_t marker)
{
    if (marker == CHAIN_KERNEL)
        return IN_KERNEL;
    return marker == CHAIN_USER ? walker->unwinder.process : NO_INDEX;
}

static bool push_unmapped(struct walker *walker, uint64_t address)
{
    return unwinder_push(&walker->unwinder, raw_stacks_location(walker->unwinder.locator.raw,
                                                                LOCATION_UNMAPPED, 0, address, NULL));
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
 * of a -g recording passes here, so the unwinder's fields stay in registers. */
static uint32_t push_callers(struct unwinder *unwinder, struct cursor *chain, uint64_t code_mask)
{
    struct cursor in = *chain;
    uint32_t process = unwinder->process;
    uint64_t time = unwinder->time;
    uint32_t first = unwinder->frames.count;
    uint32_t count = first;
    uint32_t *frames = unwinder->frames.items;
    while (count < MOST_FRAMES) {
        uint64_t entry = cursor_u64(&in);
        if (entry >= CHAIN_FIRST_MARKER || !(entry & code_mask))
            break;
        uint64_t address = (entry & code_mask) - 1;
        struct site *site =
            &unwinder->locator.site_at_depth[cursor_left(&in) / sizeof entry % REMEMBERED_DEPTHS];
        if (site->address != address || site->process != process || !site_holds(site, time))
            *site = *locator_site(&unwinder->locator, process, address);
        if (!site_holds(site, time))
            break;
        frames[count++] = site->location;
    }
    cursor_skip(chain, (count - first) * sizeof(uint64_t));
    unwinder->frames.count = count;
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
    bool keeps_null = walker->recording->file.events.items[sample->stamp.event].is_unwound;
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
            space = walker->unwinder.process;
            is_deferred = true;
        } else if (entry >= CHAIN_FIRST_MARKER) {
            if (!is_known_marker(entry)) {
                note_unknown_marker(walker, entry);
                break;
            }
            space = space_of_marker(walker, entry);
        } else if (space != walker->unwinder.process) {
            push_in_space(walker, space, entry);
        } else if (most_user_frames == 0) {
            break;
        } else if (user_frames < most_user_frames && (entry & code_mask || (keeps_null && !user_frames))) {
            user_frames += push_address(walker, space, (entry & code_mask) - (user_frames > 0));
            if (most_user_frames == MOST_FRAMES && !walker->unwinder.out_of_memory)
                user_frames += push_callers(&walker->unwinder, &chain, code_mask);
        }
    }
    return walker->unwinder.frames.count - user_frames;
}

/* The processor's stack of calls, latest first. Each entry's source is the call itself. */
static enum cut_reason push_branches(struct walker *walker, struct cursor branches, bool has_innermost)
{
    while (cursor_left(&branches)) {
        uint64_t source = cursor_u64(&branches);
        uint64_t target = cursor_u64(&branches);
        cursor_skip(&branches, sizeof(uint64_t)); /* flags */
        if (!has_innermost)
            has_innermost = push_address(walker, walker->unwinder.process, target);
        if (!push_address(walker, walker->unwinder.process, source))
            return CUT_UNWIND_FAILED;
    }
    struct location *outermost = unwinder_frame(&walker->unwinder, walker->unwinder.frames.count - 1);
    bool can_tell = outermost->kind != LOCATION_MODULE || outermost->has_binary;
    return can_tell && !roots_include(walker->recording->session, outermost, true) ? CUT_BRANCHES_TOO_FEW
                                                                                   : CUT_NONE;
}

/* In a binary that has unwind rules, an address without one is not in a compiled function. */
static bool may_keep_frame_pointer(const struct location *location, bool returns_to_junk)
{
    if (location->rule)
        return !returns_to_junk && unwind_rule_keeps_frame_pointer(location->rule);
    return !location->has_unwind_table;
}

/* No thread of CPython starts in such code. */
static bool is_generated_in_python(const struct unwinder *unwinder, const struct location *location)
{
    const struct session *session = unwinder->locator.session;
    bool is_generated = location->kind != LOCATION_MODULE ||
                        session->modules.modules.items[location->owner].identity.is_injected;
    return is_generated && session->processes.processes.items[unwinder->process].maps_python;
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
    struct unwinder *unwinder = &walker->unwinder;
    if (unwinder->locator.has_met_go)
        roots_end_chain(unwinder->locator.raw, &unwinder->frames, first_user_frame);
    bool is_full = unwinder->frames.count >= call_chain_limit(walker, event);
    uint32_t end = unwinder->frames.count;
    while (end > first_user_frame && unwinder_frame(unwinder, end - 1)->kind == LOCATION_UNMAPPED)
        end--;
    if (end == first_user_frame)
        return is_full && end == unwinder->frames.count ? CUT_CHAIN_TOO_DEEP : CUT_NONE;
    struct location *outermost = unwinder_frame(unwinder, end - 1);
    bool has_callers = end - 1 > first_user_frame;
    bool ends_in_junk = end < unwinder->frames.count;
    const struct unwind_rule *innermost_rule = unwinder_frame(unwinder, first_user_frame)->rule;
    unwinder->locator.raw->skipped_callers +=
        has_callers && innermost_rule && !unwind_rule_keeps_frame_pointer(innermost_rule);
    if (!is_full && may_keep_frame_pointer(outermost, ends_in_junk) &&
        !is_generated_in_python(unwinder, outermost))
        return CUT_NONE;
    unwinder->frames.count = end;
    if (roots_include(walker->recording->session, outermost, has_callers))
        return CUT_NONE;
    return is_full && !ends_in_junk ? CUT_CHAIN_TOO_DEEP : CUT_NO_FRAME_POINTER;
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

/* A 64-bit kernel also runs 32-bit programs. */
static enum architecture architecture_of_sample(const struct walker *walker, const struct perf_sample *sample)
{
    enum architecture architecture = walker->recording->session->architecture;
    if (!sample->is_32_bit_process)
        return architecture == ARCHITECTURE_I386 ? ARCHITECTURE_X86_64 : architecture;
    return architecture == ARCHITECTURE_X86_64 || architecture == ARCHITECTURE_I386 ? ARCHITECTURE_I386
                                                                                    : ARCHITECTURE_OTHER;
}

/* The chain was judged when it was made. */
static enum cut_reason push_unwound_chain(struct walker *walker, struct perf_sample sample,
                                          bool has_user_state)
{
    unsigned cut = perf_unwound_take_cut(&sample.call_chain);
    push_call_chain(walker, &sample, has_user_state ? MOST_FRAMES : 0);
    if (!has_user_state)
        return CUT_NONE;
    return cut < CUT_REASON_COUNT ? (enum cut_reason)cut : CUT_NOT_READ;
}

static enum cut_reason unwind_copy(struct walker *walker, const struct perf_sample *sample,
                                   struct unwind_state *state)
{
    walker->first_unwound_frame = walker->unwinder.frames.count;
    enum cut_reason reason = unwinder_unwind(&walker->unwinder, state);
    return reason == CUT_COPY_TOO_SMALL && !sample->is_stack_copy_full ? CUT_COPY_FAILED : reason;
}

static enum cut_reason push_frames(struct walker *walker, const struct perf_sample *sample)
{
    const struct perf_event *event = &walker->recording->file.events.items[sample->stamp.event];
    bool has_user_state = sample->mode != CPU_MODE_KERNEL ||
                          !processes_may_be_in_exec(&walker->recording->session->processes,
                                                    walker->unwinder.process, walker->unwinder.time);
    if (event->is_unwound && !event->wraps_samples && cursor_left(&sample->call_chain))
        return push_unwound_chain(walker, *sample, has_user_state);
    bool has_copy =
        has_user_state && event->sample_fields & SAMPLE_USER_STACK && cursor_left(&sample->user_registers);
    struct unwind_state state;
    bool unwinds = has_copy && unwind_start_from_perf(&state, architecture_of_sample(walker, sample),
                                                      event->user_register_mask, sample->user_registers,
                                                      sample->user_stack);
    bool has_branches =
        has_user_state && event->branch_fields & BRANCH_CALL_STACK && cursor_left(&sample->branches);
    uint32_t most_user_frames = has_branches ? 1 : MOST_FRAMES;
    uint32_t first_user_frame =
        push_call_chain(walker, sample, has_user_state && !unwinds ? most_user_frames : 0);
    bool has_user_chain = walker->unwinder.frames.count > first_user_frame;
    bool has_chain = walker->unwinder.frames.count > 0;
    uint32_t own_space = space_of_mode(walker, sample->mode);
    if (!has_chain && event->sample_fields & SAMPLE_IP && !(unwinds && own_space == walker->unwinder.process))
        push_in_space(walker, own_space, sample->address);
    if (unwinds)
        return unwind_copy(walker, sample, &state);
    if (has_branches)
        return push_branches(walker, sample->branches,
                             has_user_chain || (!has_chain && own_space == walker->unwinder.process));
    if (walker->is_chain_partial || hides_callers(event, sample))
        return CUT_NOT_READ;
    if (has_copy && !has_user_chain)
        return CUT_UNWIND_FAILED;
    return has_chain ? judge_call_chain(walker, event, first_user_frame) : CUT_NONE;
}

enum cut_reason walker_collect(struct walker *walker, const struct perf_sample *sample, uint32_t process,
                               uint64_t time)
{
    struct unwinder *unwinder = &walker->unwinder;
    unwinder_begin(unwinder, process, time);
    walker->is_chain_partial = false;
    walker->first_unwound_frame = NO_INDEX;
    unwinder->out_of_memory |= !vector_reserve(&unwinder->frames, MOST_FRAMES);
    return unwinder->out_of_memory ? CUT_NONE : push_frames(walker, sample);
}

uint32_t walker_walk(struct walker *walker, const struct perf_sample *sample, uint32_t process, uint64_t time)
{
    struct unwinder *unwinder = &walker->unwinder;
    struct raw_stacks *raw = unwinder->locator.raw;
    enum cut_reason reason = walker_collect(walker, sample, process, time);
    if (reason != CUT_NONE) {
        unwinder->frames.count = MIN(unwinder->frames.count, MOST_FRAMES - 1);
        unwinder_push(unwinder, raw_stacks_location(raw, LOCATION_CUT, reason, 0, NULL));
    }
    if (unwinder->frames.count == 0)
        return NO_INDEX;
    uint32_t stack = raw_stacks_add(raw, &unwinder->frames, &walker->trail);
    unwinder->out_of_memory |= stack == NO_INDEX;
    return stack;
}

void walker_free(struct walker *walker)
{
    unwinder_free(&walker->unwinder);
    vector_free(&walker->trail);
}
