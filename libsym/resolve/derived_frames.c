/* Steps out of a module's code that has no unwind rules. An unwinder remembers the session's answers by
 * location, so that it takes the lock only once for each. */
#include "libsym/native/return_address.h"
#include "libsym/resolve/roots.h"
#include "libsym/resolve/unwinder.h"

enum question {
    RULE_IF_INTERRUPTED,
    RULE_IF_CALLER,
    IS_CALL,
    CALLS_OWN_FUNCTION,
};

/* It lasts until the next call. NULL when memory runs out. */
static struct derived_step *find_step(struct unwinder *unwinder, uint32_t location, bool is_return_address)
{
    struct session *session = unwinder->locator.session;
    enum question question = is_return_address ? RULE_IF_CALLER : RULE_IF_INTERRUPTED;
    uint32_t known = index_map_get(&unwinder->derived_answers, location, question);
    if (known != NO_INDEX)
        return &unwinder->derived_steps.items[known];
    pthread_mutex_lock(&session->lock);
    struct derived_step step = {.index = derived_rules_find(&session->derived, &session->modules,
                                                            &unwinder->locator.raw->locations.items[location],
                                                            is_return_address)};
    if (step.index != NO_INDEX)
        step.rule = session->derived.rules.items[step.index].rule;
    pthread_mutex_unlock(&session->lock);
    bool ok =
        step.index != NO_INDEX && vector_push(&unwinder->derived_steps, step) &&
        index_map_put(&unwinder->derived_answers, location, question, unwinder->derived_steps.count - 1);
    unwinder->out_of_memory |= !ok;
    return ok ? vector_last(&unwinder->derived_steps) : NULL;
}

/* The location of the call before a return address. NO_INDEX if there is no code, or no memory. */
static uint32_t find_call(struct unwinder *unwinder, uint64_t return_address)
{
    if (unwinder->source.find_code && !unwinder_may_have_code(unwinder, return_address - 1))
        return NO_INDEX;
    uint32_t index = locator_find(&unwinder->locator, unwinder->process, return_address - 1, unwinder->time);
    unwinder->out_of_memory |= index == NO_INDEX;
    bool is_code =
        index != NO_INDEX && unwinder->locator.raw->locations.items[index].kind != LOCATION_UNMAPPED;
    return is_code ? index : NO_INDEX;
}

/* A signal handler returns to code that no call precedes. */
static bool can_be_caller(struct unwinder *unwinder, uint64_t return_address)
{
    struct session *session = unwinder->locator.session;
    uint32_t index = find_call(unwinder, return_address);
    if (index == NO_INDEX)
        return false;
    const struct location *location = &unwinder->locator.raw->locations.items[index];
    if (location->rule && unwind_rule_is_signal_frame(location->rule))
        return true;
    uint32_t is_call = index_map_get(&unwinder->derived_answers, index, IS_CALL);
    if (is_call == NO_INDEX) {
        pthread_mutex_lock(&session->lock);
        is_call = derived_rules_is_call(&session->derived, &session->modules, location);
        unwinder->out_of_memory |= session->derived.arena.out_of_memory;
        pthread_mutex_unlock(&session->lock);
        unwinder->out_of_memory |= !index_map_put(&unwinder->derived_answers, index, IS_CALL, is_call);
    }
    return is_call;
}

static void note_caller(struct session *session, struct derived_step *step)
{
    if (step->gave_caller)
        return;
    pthread_mutex_lock(&session->lock);
    step->gave_caller = session->derived.rules.items[step->index].gave_caller = true;
    pthread_mutex_unlock(&session->lock);
}

/* Whether the code before the return address calls a function of its own module, which is not `module`. */
static bool calls_other_code(struct unwinder *unwinder, uint64_t return_address, uint32_t module)
{
    struct session *session = unwinder->locator.session;
    uint32_t index = find_call(unwinder, return_address);
    const struct location *caller = index == NO_INDEX ? NULL : &unwinder->locator.raw->locations.items[index];
    if (!caller || !caller->has_binary || caller->owner == module)
        return false;
    uint32_t answer = index_map_get(&unwinder->derived_answers, index, CALLS_OWN_FUNCTION);
    if (answer == NO_INDEX) {
        pthread_mutex_lock(&session->lock);
        struct binary *binary = modules_binary(&session->modules, caller->owner);
        answer = return_address_calls_own_function(binary, binary->base_address + caller->address + 1);
        pthread_mutex_unlock(&session->lock);
        unwinder->out_of_memory |=
            !index_map_put(&unwinder->derived_answers, index, CALLS_OWN_FUNCTION, answer);
    }
    return answer;
}

/* Code that keeps no frame pointer still has that of some caller, and a step by it passes over frames. */
enum unwind_result derived_frames_guess(struct unwinder *unwinder, struct unwind_state *state)
{
    uint32_t module = unwinder_frame(unwinder, unwinder->frames.count - 1)->owner;
    enum unwind_result result = unwind_step(state, unwind_rule_frame_pointer(state->architecture));
    return result == UNWIND_STEPPED && calls_other_code(unwinder, state->address, module) ? UNWIND_STUCK
                                                                                          : result;
}

enum unwind_result derived_frames_step(struct unwinder *unwinder, struct unwind_state *state)
{
    struct session *session = unwinder->locator.session;
    const struct unwind_rule *frame_pointer = unwind_rule_frame_pointer(state->architecture);
    uint32_t depth = unwinder->frames.count - 1;
    /* Nearly every recording has stacks that end in the loader's entry code, which needs no Capstone. */
    struct derived_step *step =
        roots_include(session, unwinder_frame(unwinder, depth), false)
            ? NULL
            : find_step(unwinder, unwinder->frames.items[depth], state->is_return_address);
    if (!step || !step->rule)
        return derived_frames_guess(unwinder, state);
    struct unwind_state caller = *state;
    enum unwind_result result = unwind_step(&caller, step->rule);
    if (result != UNWIND_STEPPED)
        return result;
    if (can_be_caller(unwinder, caller.address)) {
        note_caller(session, step);
        *state = caller;
        return UNWIND_STEPPED;
    }
    /* Code that moves its own return address, as V8's builtins do, defeats the deriving. */
    if (find_call(unwinder, caller.address) == NO_INDEX)
        return derived_frames_guess(unwinder, state);
    /* The caller's code may not be at hand, as a JIT's is not. Then the frame pointer has to agree. */
    bool agrees = unwind_step(state, frame_pointer) == UNWIND_STEPPED &&
                  *unwind_stack_pointer(state) == *unwind_stack_pointer(&caller);
    return agrees ? UNWIND_STEPPED : UNWIND_STUCK;
}

bool derived_frames_found_none(struct unwinder *unwinder)
{
    struct session *session = unwinder->locator.session;
    uint32_t known =
        index_map_get(&unwinder->derived_answers, *vector_last(&unwinder->frames), RULE_IF_CALLER);
    /* The disassembler was sought before any answer was given, and does not change after that. */
    return known != NO_INDEX && !unwinder->derived_steps.items[known].rule && session->derived.disassembler;
}
