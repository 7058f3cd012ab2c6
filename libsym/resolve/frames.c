/* Resolves each distinct location once, then rebuilds the stacks from the frames that result. */
#include "libsym/resolve/frames.h"

#include "libsym/jit/lines.h"
#include "libsym/jit/names.h"
#include "libsym/resolve/native_frames.h"

struct symbolicator {
    struct native_namer native;
    const struct jit_set *jit;
    struct profile *profile;
    struct jit_line_cache jit_lines;
    frame_list frames;     /* of the location in hand */
    frame_list jit_frames; /* one for each JIT location that was hit, in their order */
    uint32_t jit_frames_taken;
};

static bool name_by_runtime(struct symbolicator *symbolicator, const struct jit_runtime *runtime,
                            const struct jit_code *code, uint64_t offset)
{
    struct profile *profile = symbolicator->profile;
    struct profile_function function;
    struct profile_frame frame = {.address = NO_ADDRESS, .symbol = NO_INDEX};
    jit_describe(&profile->strings, runtime, code, &function, &frame);
    if (!jit_add_line(&symbolicator->jit_lines, &profile->strings, code, offset, &function, &frame))
        return false;
    frame.function = profile_intern_function(profile, &function);
    frame.file = function.file;
    return frame.function != NO_INDEX && vector_push(&symbolicator->frames, frame);
}

static bool name_in_module(struct symbolicator *symbolicator, uint32_t index)
{
    struct native_namer *native = &symbolicator->native;
    const struct location *location = &native->raw->locations.items[index];
    const struct module *module = &native->modules->modules.items[location->owner];
    const struct symbol *symbol = module->identity.is_injected ? native_namer_symbol(native, location) : NULL;
    if (symbol)
        return name_by_runtime(symbolicator, module->runtime,
                               &(struct jit_code){.size = symbol->size, .name = symbol->name}, 0);
    return native_namer_name(native, index, &symbolicator->frames);
}

static bool name_jit_code(struct symbolicator *symbolicator, const struct location *location)
{
    const struct jit_set *jit = symbolicator->jit;
    struct jit_hit hit = {.file = location->owner, .code = (uint32_t)(location->address >> 32)};
    const struct process *process = &jit->table->processes.items[jit->files.items[hit.file].process];
    return name_by_runtime(symbolicator, process->runtime, jit_set_code(jit, hit),
                           (uint32_t)location->address);
}

/* JIT code needs no module, so it is named while the modules load. */
static bool name_all_jit_code(struct symbolicator *symbolicator)
{
    const struct raw_stacks *raw = symbolicator->native.raw;
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        const struct location *location = &raw->locations.items[i];
        bool is_jit = location->kind == LOCATION_JIT || location->kind == LOCATION_JIT_GUESS;
        if (!is_jit || location->hits == 0)
            continue;
        symbolicator->frames.count = 0;
        if (!name_jit_code(symbolicator, location) ||
            !vector_push(&symbolicator->jit_frames, symbolicator->frames.items[0]))
            return false;
    }
    return true;
}

static bool take_jit_frame(struct symbolicator *symbolicator)
{
    struct profile_frame frame = symbolicator->jit_frames.items[symbolicator->jit_frames_taken++];
    return vector_push(&symbolicator->frames, frame);
}

static bool name_by_label(struct symbolicator *symbolicator, const char *text, enum category category)
{
    uint32_t row = profile_intern_label(symbolicator->profile, text, category);
    return row != NO_INDEX && vector_push(&symbolicator->frames, symbolicator->profile->frames.items[row]);
}

static bool name_by_address(struct symbolicator *symbolicator, uint64_t address, enum category category)
{
    struct profile_frame frame = {address,
                                  native_unnamed_function(symbolicator->profile, NO_INDEX, address, category),
                                  .symbol = NO_INDEX};
    return frame.function != NO_INDEX && vector_push(&symbolicator->frames, frame);
}

static bool name_location(struct symbolicator *symbolicator, uint32_t index)
{
    const struct location *location = &symbolicator->native.raw->locations.items[index];
    switch (location->kind) {
    case LOCATION_MODULE:
        return name_in_module(symbolicator, index);
    case LOCATION_JIT:
    case LOCATION_JIT_GUESS:
        return take_jit_frame(symbolicator);
    case LOCATION_ANONYMOUS:
        if (jit_set_lost_names(symbolicator->jit, location->owner))
            return name_by_label(symbolicator, LOST_NAME_LABEL, CATEGORY_JIT);
        return name_by_address(symbolicator, location->address, CATEGORY_JIT);
    case LOCATION_UNMAPPED:
        return name_by_address(symbolicator, location->address, CATEGORY_OTHER);
    case LOCATION_BLOCKED:
        return name_by_label(symbolicator, BLOCKED_LABEL, CATEGORY_BLOCKED);
    case LOCATION_NAMED:
        return vector_push(&symbolicator->frames, symbolicator->profile->frames.items[location->address]);
    case LOCATION_CUT:
        return name_by_label(symbolicator, TRUNCATED_LABEL, CATEGORY_OTHER);
    }
    return false;
}

static bool add_frames_of(struct symbolicator *symbolicator, uint32_t index, struct location_frames *frames)
{
    struct native_namer *native = &symbolicator->native;
    const struct location *location = &native->raw->locations.items[index];
    symbolicator->frames.count = 0;
    if (location->hits == 0)
        return true;
    if (!name_location(symbolicator, index))
        return false;
    for (uint32_t i = 0; i < symbolicator->frames.count; i++) {
        uint32_t row = profile_intern_frame(symbolicator->profile, &symbolicator->frames.items[i]);
        if (row == NO_INDEX || !vector_push(&frames->rows, row))
            return false;
    }
    return true;
}

bool frames_of_locations(struct session *session, struct profile *profile, struct location_frames *frames)
{
    const struct raw_stacks *raw = &session->raw;
    struct symbolicator symbolicator = {
        .native = {.raw = raw, .modules = &session->modules, .options = session->options, .profile = profile},
        .jit = &session->jit,
        .profile = profile,
    };
    bool ok = native_namer_start_loading(&symbolicator.native) && name_all_jit_code(&symbolicator) &&
              native_namer_finish_loading(&symbolicator.native) && vector_push(&frames->starts, 0);
    for (uint32_t i = 0; ok && i < raw->locations.count; i++)
        ok = add_frames_of(&symbolicator, i, frames) && vector_push(&frames->starts, frames->rows.count);
    native_namer_free(&symbolicator.native);
    jit_line_cache_free(&symbolicator.jit_lines);
    vector_free(&symbolicator.frames);
    vector_free(&symbolicator.jit_frames);
    return ok;
}

void frames_free(struct location_frames *frames)
{
    vector_free(&frames->starts);
    vector_free(&frames->rows);
}

static bool rebuild_stacks(const struct raw_stacks *raw, const struct location_frames *frames,
                           struct profile *profile, uint32_t *rows)
{
    for (uint32_t i = 0; i < raw->stacks.count; i++) {
        const struct profile_stack *stack = &raw->stacks.items[i];
        rows[i] = stack->parent == NO_INDEX ? NO_INDEX : rows[stack->parent];
        for (uint32_t at = frames->starts.items[stack->frame]; at < frames->starts.items[stack->frame + 1];
             at++) {
            rows[i] = profile_intern_stack(profile, rows[i], frames->rows.items[at]);
            if (rows[i] == NO_INDEX)
                return false;
        }
    }
    profile_renumber_stacks(profile, rows);
    return true;
}

bool frames_replace_raw_stacks(struct session *session, struct profile *profile)
{
    struct location_frames frames = {0};
    report_progress(session->report, "naming", 1);
    index_map_free(&session->raw.stack_index);
    uint32_t *rows = calloc((size_t)session->raw.stacks.count + 1, sizeof *rows);
    bool ok = rows && frames_of_locations(session, profile, &frames) &&
              rebuild_stacks(&session->raw, &frames, profile, rows);
    free(rows);
    frames_free(&frames);
    return ok;
}
