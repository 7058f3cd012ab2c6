/* Steps with libsym's rules, over locations that are named later like those of any recording. */
#include "libsym/python/native.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/resolve/roots.h"
#include "libsym/unwind/step.h"

#define LOOP_NAME "_PyEval_EvalFrameDefault"
#define TAIL_CALL_PREFIX "_TAIL_CALL_" /* where each instruction is a function of its own */

enum {
    LARGEST_STACK = 64 << 20,
    LARGEST_OVERFLOW = 1 << 20,
    /* The images are listed again when an address is in none, and now and then, since one can replace
     * another. */
    SHORTEST_LISTING_AGE = 2 * 1000 * 1000,
    LONGEST_LISTING_AGE = 100 * 1000 * 1000,
};

enum role {
    ROLE_UNKNOWN,
    ROLE_OTHER,
    ROLE_LOOP,
    ROLE_LOOP_PIECE,
};

static void list_images_if_older(struct native_unwinder *unwinder, uint64_t now, uint64_t age)
{
    struct error ignored;
    if (!unwinder->target->is_live || now - unwinder->listing_time < age)
        return;
    unwinder->listing_time = now;
    image_list_read(unwinder->images, unwinder->target, &ignored);
}

static const struct target_region *region_at(struct native_unwinder *unwinder, uint64_t address, uint64_t now)
{
    if (!image_list_region(unwinder->images, address))
        list_images_if_older(unwinder, now, SHORTEST_LISTING_AGE);
    return image_list_region(unwinder->images, address);
}

static bool start_state(const struct native_unwinder *unwinder, struct unwind_state *state)
{
    struct cursor registers = cursor_over(bytes_of(&unwinder->registers, sizeof unwinder->registers), false);
    return unwind_start_from_core(state, unwinder->target->architecture, registers);
}

/* From `address` to the end of its region. */
static bool copy_rest_of_region(struct native_unwinder *unwinder, uint64_t address)
{
    const struct target_region *region = image_list_region(unwinder->images, address);
    size_t size = region ? MIN(region->end - address, LARGEST_STACK) : 0;
    bool ok = size && vector_reserve(&unwinder->copy, size) &&
              target_read(unwinder->target, address, unwinder->copy.items, size);
    unwinder->copy.count = ok ? (uint32_t)size : 0;
    unwinder->copy_address = address;
    return ok;
}

/* After an overflow the stack pointer lies below its stack, in a gap or a guard page. */
static void copy_stack_at(struct native_unwinder *unwinder, uint64_t address)
{
    const struct target_regions *regions = &unwinder->images->regions;
    uint32_t next = vector_count_up_to(&regions->list, address);
    bool is_near_next =
        next < regions->list.count && regions->list.items[next].start - address <= LARGEST_OVERFLOW;
    if (!copy_rest_of_region(unwinder, address) && is_near_next)
        copy_rest_of_region(unwinder, regions->list.items[next].start);
}

void native_copy_stack(struct native_unwinder *unwinder, uint64_t now)
{
    struct unwind_state state;
    unwinder->copy.count = 0;
    if (!start_state(unwinder, &state))
        return;
    /* A stack that has grown is in no region yet, and cannot wait for the next listing. */
    if (!image_list_region(unwinder->images, state.stack_address))
        list_images_if_older(unwinder, now, 0);
    copy_stack_at(unwinder, state.stack_address);
}

/* A signal's handler may have a stack of its own. In a core, the interrupted one is still there to be copied.
 */
static void follow_stack_pointer(struct native_unwinder *unwinder, struct unwind_state *state)
{
    uint64_t address = *unwind_stack_pointer(state);
    if (!unwinder->target->is_live && !state->is_return_address &&
        address - unwinder->copy_address > unwinder->copy.count)
        copy_stack_at(unwinder, address);
    state->stack = bytes_of(unwinder->copy.items, unwinder->copy.count);
    state->stack_address = unwinder->copy_address;
}

static uint32_t locate(struct native_unwinder *unwinder, uint64_t address, uint64_t now)
{
    struct image *image =
        region_at(unwinder, address, now) ? image_list_find(unwinder->images, address) : NULL;
    if (!image)
        return raw_stacks_location(unwinder->raw, LOCATION_UNMAPPED, 0, address, NULL);
    if (image->module == NO_INDEX)
        image_binary(image, unwinder->target, unwinder->modules);
    if (image->module == NO_INDEX)
        return NO_INDEX;
    bool is_new;
    uint64_t offset = address - image->region.start;
    uint32_t index = raw_stacks_location(unwinder->raw, LOCATION_MODULE, image->module, offset, &is_new);
    struct binary *binary =
        index != NO_INDEX && is_new ? image_binary_or_copy(image, unwinder->target, unwinder->modules) : NULL;
    if (binary)
        unwinder->raw->locations.items[index].rule =
            binary_unwind_rule(binary, offset, &unwinder->raw->rules);
    return index;
}

static enum role find_role(struct native_unwinder *unwinder, const struct location *location)
{
    const symbol_table *symbols =
        location->kind == LOCATION_MODULE ? modules_symbols(unwinder->modules, location->owner) : NULL;
    const struct symbol *symbol = symbols ? symbol_table_find(symbols, location->address) : NULL;
    if (symbol && bytes_start_with(symbol->name, LOOP_NAME))
        return ROLE_LOOP;
    return symbol && bytes_start_with(symbol->name, TAIL_CALL_PREFIX) ? ROLE_LOOP_PIECE : ROLE_OTHER;
}

static bool push_frame(struct native_unwinder *unwinder, uint32_t index, struct native_stack *stack)
{
    while (unwinder->roles.count <= index) {
        if (!vector_push(&unwinder->roles, ROLE_UNKNOWN))
            return false;
    }
    const struct location *location = &unwinder->raw->locations.items[index];
    uint8_t *role = &unwinder->roles.items[index];
    if (*role == ROLE_UNKNOWN)
        *role = (uint8_t)find_role(unwinder, location);
    struct native_frame frame = {.location = index,
                                 .is_loop = *role != ROLE_OTHER,
                                 .is_loop_call = *role == ROLE_LOOP,
                                 .is_anonymous = location->kind != LOCATION_MODULE};
    return vector_push(&stack->frames, frame);
}

static const struct unwind_rule *rule_of_last_frame(const struct native_unwinder *unwinder,
                                                    const struct native_stack *stack)
{
    const struct native_frame *frame = vector_last(&stack->frames);
    const struct unwind_rule *rule = unwinder->raw->locations.items[frame->location].rule;
    if (rule)
        return rule;
    bool is_trampoline = native_is_trampoline(stack, stack->frames.count - 1);
    return is_trampoline ? unwind_rule_python_call(unwinder->target->architecture)
                         : unwind_rule_frame_pointer(unwinder->target->architecture);
}

bool native_unwind(struct native_unwinder *unwinder, uint64_t now, struct native_stack *stack)
{
    struct unwind_state state;
    stack->frames.count = 0;
    stack->is_whole = false;
    if (!start_state(unwinder, &state))
        return true;
    list_images_if_older(unwinder, now, LONGEST_LISTING_AGE);
    enum unwind_result result = UNWIND_STEPPED;
    while (result == UNWIND_STEPPED && stack->frames.count < MOST_PYTHON_FRAMES) {
        uint64_t address = state.address - state.is_return_address;
        /* Code cannot have been called from where there is none, so the last step was wrong. */
        if (stack->frames.count && !region_at(unwinder, address, now))
            return true;
        uint32_t location = locate(unwinder, address, now);
        if (location == NO_INDEX || !push_frame(unwinder, location, stack))
            return false;
        struct native_frame *frame = vector_last(&stack->frames);
        follow_stack_pointer(unwinder, &state);
        frame->bottom = *unwind_stack_pointer(&state);
        result = unwind_step(&state, rule_of_last_frame(unwinder, stack));
        frame->top = result == UNWIND_STEPPED ? *unwind_stack_pointer(&state) : frame->bottom;
    }
    const struct location *outermost = &unwinder->raw->locations.items[vector_last(&stack->frames)->location];
    stack->is_whole = root_kind_of(unwinder->modules, outermost) == ROOT_ALWAYS;
    return true;
}

void native_unwinder_free(struct native_unwinder *unwinder)
{
    vector_free(&unwinder->copy);
    vector_free(&unwinder->roles);
}
