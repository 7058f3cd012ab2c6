/* The one loop that unwinds a stack, whether it was copied by perf, from a running process or from a core. */
#include "libsym/resolve/unwinder.h"

#include <sys/param.h>

#include "libsym/resolve/roots.h"

enum {
    SAVED_REGISTERS_SIZE = 48,
};

bool unwinder_start(struct unwinder *unwinder, struct session *session, struct raw_stacks *raw,
                    uint32_t most_frames)
{
    *unwinder = (struct unwinder){.most_frames = most_frames, .entry_module = NO_INDEX};
    return locator_start(&unwinder->locator, session, raw);
}

void unwinder_begin(struct unwinder *unwinder, uint32_t process, uint64_t time)
{
    unwinder->process = process;
    unwinder->time = time;
    unwinder->frames.count = 0;
    unwinder->out_of_memory |= !locator_catch_up(&unwinder->locator);
}

bool unwinder_may_have_code(struct unwinder *unwinder, uint64_t address)
{
    if (!unwinder->source.find_code(unwinder->source.context, address))
        return false;
    unwinder->out_of_memory |= !locator_catch_up(&unwinder->locator);
    return !unwinder->out_of_memory;
}

static inline bool push_address(struct unwinder *unwinder, uint64_t address)
{
    struct locator *locator = &unwinder->locator;
    if (unwinder->source.find_code && !unwinder_may_have_code(unwinder, address))
        return unwinder_push(unwinder,
                             raw_stacks_location(locator->raw, LOCATION_UNMAPPED, 0, address, NULL));
    return unwinder_push(unwinder, locator_find(locator, unwinder->process, address, unwinder->time));
}

bool unwinder_is_in_python_code(const struct unwinder *unwinder, const struct location *location)
{
    return location->kind == LOCATION_ANONYMOUS &&
           unwinder->locator.session->processes.processes.items[unwinder->process].maps_python;
}

/* Leaves the outermost frame so far. */
static inline enum unwind_result step_out(struct unwinder *unwinder, struct unwind_state *state)
{
    const struct location *location = unwinder_frame(unwinder, unwinder->frames.count - 1);
    if (unwinder->source.find_stack)
        unwinder->source.find_stack(unwinder->source.context, state);
    if (location->rule)
        return unwind_step(state, location->rule);
    if (location->has_binary && state->architecture == ARCHITECTURE_X86_64)
        return derived_frames_step(unwinder, state);
    if (location->kind == LOCATION_MODULE)
        return derived_frames_guess(unwinder, state);
    if (!unwinder_is_in_python_code(unwinder, location))
        return unwind_step(state, unwind_rule_frame_pointer(state->architecture));
    return python_frames_step(unwinder, state);
}

/* musl has no rules for the routines that call main and a thread's function, and none can be derived, since
 * they never return. So they are known as code that called another module, and that gave no rule. */
static bool may_be_start_routine(struct unwinder *unwinder, const struct location *outermost)
{
    return unwinder->frames.count > 1 && derived_frames_found_none(unwinder) &&
           unwinder_frame(unwinder, unwinder->frames.count - 2)->owner != outermost->owner;
}

static enum cut_reason judge_end(struct unwinder *unwinder, enum unwind_result result)
{
    struct location *outermost = unwinder_frame(unwinder, unwinder->frames.count - 1);
    if (outermost->rule
            ? result == UNWIND_ROOT
            : roots_include(unwinder->locator.session, outermost, may_be_start_routine(unwinder, outermost)))
        return CUT_NONE;
    if (outermost->kind == LOCATION_MODULE && !outermost->has_binary)
        return CUT_NO_BINARY;
    return result == UNWIND_COPY_ENDED ? CUT_COPY_TOO_SMALL : CUT_UNWIND_FAILED;
}

/* Each step waits for memory that the one before it located. But the frames mostly lie where the previous
 * sample's did, so all those places can be asked for at once. */
static void prefetch_frames(const struct unwinder *unwinder, const struct unwind_state *state)
{
    for (uint32_t i = 0; i < unwinder->tops.count; i++) {
        uint64_t offset = unwinder->tops.items[i] - sizeof(uint64_t) - state->stack_address;
        if (offset < state->stack.size) {
            __builtin_prefetch(state->stack.data + offset);
            __builtin_prefetch(state->stack.data + offset - MIN(offset, SAVED_REGISTERS_SIZE));
        }
    }
}

enum cut_reason unwinder_unwind(struct unwinder *unwinder, struct unwind_state *state)
{
    prefetch_frames(unwinder, state);
    unwinder->tops.count = 0;
    const uint64_t *stack_pointer = unwind_stack_pointer(state);
    while (push_address(unwinder, state->address - state->is_return_address)) {
        if (unwinder->addresses)
            unwinder->addresses[unwinder->frames.count - 1] = state->address - state->is_return_address;
        /* Code cannot have been called from where there is none, so the last step was wrong. */
        if (unwinder->tops.count &&
            unwinder_frame(unwinder, unwinder->frames.count - 1)->kind == LOCATION_UNMAPPED) {
            unwinder->frames.count--;
            return judge_end(unwinder, UNWIND_STUCK);
        }
        enum unwind_result result = step_out(unwinder, state);
        if (result != UNWIND_STEPPED)
            return judge_end(unwinder, result);
        unwinder->out_of_memory |= !vector_push(&unwinder->tops, *stack_pointer);
    }
    return CUT_UNWIND_FAILED;
}

void unwinder_free(struct unwinder *unwinder)
{
    locator_free(&unwinder->locator);
    vector_free(&unwinder->frames);
    vector_free(&unwinder->tops);
    vector_free(&unwinder->derived_steps);
    index_map_free(&unwinder->derived_answers);
}
