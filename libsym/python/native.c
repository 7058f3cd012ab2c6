/* Gives libsym's unwinder a process's mappings and stack as it comes to need them. */
#include "libsym/python/native.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"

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
    image_list_read(unwinder->images, &ignored);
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
static void find_stack(void *context, struct unwind_state *state)
{
    struct native_unwinder *unwinder = context;
    uint64_t address = *unwind_stack_pointer(state);
    if (!unwinder->target->is_live && !state->is_return_address &&
        address - unwinder->copy_address > unwinder->copy.count)
        copy_stack_at(unwinder, address);
    state->stack = bytes_of(unwinder->copy.items, unwinder->copy.count);
    state->stack_address = unwinder->copy_address;
}

/* Opens the image's file, so that the session finds it open. */
static void describe_image(struct native_unwinder *unwinder, struct image *image, struct mapping *mapping)
{
    image_binary_or_copy(image);
    mapping->module = image->module;
    unwinder->unwinder.out_of_memory |= image->module == NO_INDEX;
    if (image->module != NO_INDEX &&
        unwinder->runtime->address - mapping->start < mapping->end - mapping->start)
        image->modules->modules.items[image->module].is_interpreter = true;
}

/* A runtime maps its jitdump, so that profilers find it. */
static void announce_dump(struct native_unwinder *unwinder)
{
    const struct target_regions *regions = &unwinder->images->regions;
    for (uint32_t i = 0; i < regions->list.count; i++) {
        const char *path = regions->list.items[i].path;
        if (!jit_path_is_of_dump(bytes_of_string(path)))
            continue;
        struct change change = {.kind = CHANGE_DUMP,
                                .pid = unwinder->target->pid,
                                .text = string_intern_text(unwinder->session->processes.strings, path)};
        unwinder->unwinder.out_of_memory |= !session_apply(unwinder->session, &change);
    }
}

/* The session keeps no history here: each mapping replaces what was known of its addresses. */
static bool find_code(void *context, uint64_t address)
{
    struct native_unwinder *unwinder = context;
    if (!image_list_region(unwinder->images, address))
        list_images_if_older(unwinder, unwinder->now, SHORTEST_LISTING_AGE);
    const struct target_region *region = image_list_region(unwinder->images, address);
    if (!region)
        return false;
    struct image *image = image_list_find(unwinder->images, address);
    struct mapping mapping = {.start = image ? image->region.start : region->start,
                              .end = image ? image->end : region->end,
                              .module = image ? image->module : NO_INDEX,
                              .is_whole_image = image != NULL};
    struct moment moment = moment_at(0);
    const struct mapping *known =
        processes_find_mapping(&unwinder->session->processes, unwinder->unwinder.process, address, &moment);
    if (known && known->start == mapping.start && known->module == mapping.module &&
        known->is_whole_image == mapping.is_whole_image)
        return true;
    if (image)
        describe_image(unwinder, image, &mapping);
    else
        announce_dump(unwinder);
    struct change change = {.kind = CHANGE_MAPPING, .pid = unwinder->target->pid, .mapping = mapping};
    unwinder->unwinder.out_of_memory |= !session_apply(unwinder->session, &change);
    return true;
}

static bool start_unwinder(struct native_unwinder *unwinder)
{
    struct session *session = unwinder->session;
    uint32_t index = processes_current(&session->processes, unwinder->target->pid);
    if (index == NO_INDEX || !unwinder_start(&unwinder->unwinder, session, &session->raw, MOST_PYTHON_FRAMES))
        return false;
    unwinder->unwinder.source = (struct unwind_source){find_code, find_stack, unwinder};
    unwinder->unwinder.process = index;
    session->architecture = unwinder->target->architecture;
    session->processes.processes.items[index].maps_python = true;
    session->processes.processes.items[index].python_minor_version = unwinder->runtime->minor_version;
    return true;
}

static enum role find_role(struct native_unwinder *unwinder, const struct location *location)
{
    const struct symbol *symbol =
        location->kind == LOCATION_MODULE
            ? modules_symbol_at(&unwinder->session->modules, location->owner, location->address)
            : NULL;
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
    const struct location *location = &unwinder->session->raw.locations.items[index];
    uint8_t *role = &unwinder->roles.items[index];
    if (*role == ROLE_UNKNOWN)
        *role = (uint8_t)find_role(unwinder, location);
    struct native_frame frame = {.location = index,
                                 .is_loop = *role != ROLE_OTHER,
                                 .is_loop_call = *role == ROLE_LOOP,
                                 .is_anonymous = location->kind != LOCATION_MODULE};
    return vector_push(&stack->frames, frame);
}

bool native_unwind(struct native_unwinder *unwinder, uint64_t now, struct native_stack *stack)
{
    struct unwinder *shared = &unwinder->unwinder;
    struct unwind_state state;
    stack->frames.count = 0;
    stack->is_whole = false;
    if (!start_state(unwinder, &state))
        return true;
    if (!shared->source.find_code && !start_unwinder(unwinder))
        return false;
    unwinder->now = now;
    list_images_if_older(unwinder, now, LONGEST_LISTING_AGE);
    uint64_t bottom = *unwind_stack_pointer(&state);
    unwinder_begin(shared, shared->process, 0);
    stack->is_whole = unwinder_unwind(shared, &state) == CUT_NONE;
    for (uint32_t i = 0; i < shared->frames.count; i++) {
        if (!push_frame(unwinder, shared->frames.items[i], stack))
            return false;
        struct native_frame *frame = vector_last(&stack->frames);
        frame->bottom = bottom;
        frame->top = bottom = i < shared->tops.count ? shared->tops.items[i] : bottom;
    }
    return !shared->out_of_memory;
}

void native_free(struct native_unwinder *unwinder)
{
    unwinder_free(&unwinder->unwinder);
    vector_free(&unwinder->copy);
    vector_free(&unwinder->roles);
}
