/* Resolves each distinct location once, then rebuilds the stacks from the frames that result. */
#include "libsym/resolve/frames.h"

#include "libsym/jit/lines.h"
#include "libsym/resolve/jit_names.h"

struct resolver {
    struct frame_maker maker;
    VECTOR(uint32_t) modules; /* beside the profile's */
    struct jit_line_cache jit_lines;
    frame_list jit_frames; /* one for each JIT location that was hit, in their order */
    uint32_t jit_frames_taken;
    uint32_t answers_taken;
};

bool frames_push(struct frame_maker *maker, struct profile_frame frame)
{
    uint32_t row = frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(maker->profile, &frame);
    return row != NO_INDEX && vector_push(&maker->frames->rows, row);
}

static bool ask_for_name(struct resolver *resolver, const struct location *location)
{
    naming_ask(&resolver->maker.naming, location->owner, location_named_address(location));
    return index_map_get(&resolver->maker.row_of_module, location->owner, 0) != NO_INDEX ||
           (native_frames_add_module(&resolver->maker, location->owner) &&
            vector_push(&resolver->modules, location->owner));
}

static struct profile_frame frame_by_runtime(struct resolver *resolver, const struct jit_runtime *runtime,
                                             const struct jit_code *code, uint64_t offset)
{
    struct profile *profile = resolver->maker.profile;
    struct profile_function function;
    struct profile_frame frame = {.address = NO_ADDRESS, .function = NO_INDEX, .symbol = NO_INDEX};
    jit_names_describe(&profile->strings, runtime, code, &function, &frame);
    if (jit_add_line(&resolver->jit_lines, &profile->strings, code, offset, &function, &frame))
        frame.function = profile_intern_function(profile, &function);
    frame.file = function.file;
    return frame;
}

static bool name_jit_code(struct resolver *resolver, const struct location *location)
{
    const struct jit_set *jit = &resolver->maker.session->jit;
    struct jit_hit hit = {.file = location->owner, .code = (uint32_t)(location->address >> 32)};
    const struct process *process = &jit->table->processes.items[jit->files.items[hit.file].process];
    struct profile_frame frame =
        frame_by_runtime(resolver, process->runtime, jit_set_code(jit, hit), (uint32_t)location->address);
    return vector_push(&resolver->jit_frames, frame);
}

/* JIT code needs no module, so it is named while the modules load. */
static bool name_code(struct resolver *resolver)
{
    struct session *session = resolver->maker.session;
    const struct location *locations = session->raw.locations.items;
    bool ok = true;
    for (uint32_t i = 0; ok && i < session->raw.locations.count; i++)
        ok = !locations[i].hits || locations[i].kind != LOCATION_MODULE ||
             ask_for_name(resolver, &locations[i]);
    naming_start(&resolver->maker.naming);
    for (uint32_t i = 0; ok && i < session->raw.locations.count; i++) {
        if (locations[i].hits &&
            (locations[i].kind == LOCATION_JIT || locations[i].kind == LOCATION_JIT_GUESS))
            ok = name_jit_code(resolver, &locations[i]);
    }
    ok &= naming_finish(&resolver->maker.naming);
    ok = ok && native_frames_add_symbols(&resolver->maker);
    for (uint32_t i = 0; ok && i < resolver->modules.count; i++)
        modules_warn(&session->modules, resolver->modules.items[i]);
    return ok;
}

/* The symbols in a file from `perf inject` are a runtime's names. */
static bool push_in_module(struct resolver *resolver, const struct location *location)
{
    struct frame_maker *maker = &resolver->maker;
    const struct module *module = &maker->session->modules.modules.items[location->owner];
    struct address_name name = naming_answer(&maker->naming, resolver->answers_taken++);
    if (!name.symbol || !module->identity.is_injected)
        return native_frames_push(maker, location, name);
    struct jit_code code = {.size = name.symbol->size, .name = name.symbol->name};
    return frames_push(maker, frame_by_runtime(resolver, module->runtime, &code, 0));
}

static bool push_label(struct frame_maker *maker, const char *text, enum category category)
{
    uint32_t row = profile_intern_label(maker->profile, text, category);
    return row != NO_INDEX && vector_push(&maker->frames->rows, row);
}

static bool push_address(struct frame_maker *maker, uint64_t address, enum category category)
{
    uint32_t function = resolve_unnamed_function(maker->profile, NO_INDEX, address, category);
    return frames_push(maker, (struct profile_frame){address, function, .symbol = NO_INDEX});
}

static bool push_location(struct resolver *resolver, const struct location *location)
{
    struct frame_maker *maker = &resolver->maker;
    switch (location->kind) {
    case LOCATION_MODULE:
        return push_in_module(resolver, location);
    case LOCATION_JIT:
    case LOCATION_JIT_GUESS:
        return frames_push(maker, resolver->jit_frames.items[resolver->jit_frames_taken++]);
    case LOCATION_ANONYMOUS:
        if (jit_set_lost_names(&maker->session->jit, location->owner))
            return push_label(maker, LOST_NAME_LABEL, CATEGORY_JIT);
        return push_address(maker, location->address, CATEGORY_JIT);
    case LOCATION_UNMAPPED:
        return push_address(maker, location->address, CATEGORY_OTHER);
    case LOCATION_BLOCKED:
        return push_label(maker, BLOCKED_LABEL, CATEGORY_BLOCKED);
    case LOCATION_NAMED:
        return vector_push(&maker->frames->rows, (uint32_t)location->address);
    case LOCATION_CUT:
        return push_label(maker, TRUNCATED_LABEL, CATEGORY_OTHER);
    }
    return false;
}

static void free_resolver(struct resolver *resolver)
{
    naming_free(&resolver->maker.naming);
    arena_free(&resolver->maker.scratch);
    index_map_free(&resolver->maker.row_of_module);
    vector_free(&resolver->maker.symbol_functions);
    index_map_free(&resolver->maker.inlined_functions);
    index_map_free(&resolver->maker.outlined_functions);
    vector_free(&resolver->modules);
    jit_line_cache_free(&resolver->jit_lines);
    vector_free(&resolver->jit_frames);
}

bool resolve_frames(struct session *session, struct profile *profile, struct location_frames *frames)
{
    const struct options *options = session->options;
    struct naming naming = {.modules = &session->modules,
                            .jobs = options->jobs,
                            .wants_scopes = true,
                            .skips_sources = options->native.skips_dwarf || options->is_script_only};
    struct resolver resolver = {.maker = {session, profile, frames, .naming = naming}};
    bool ok = name_code(&resolver) && vector_push(&frames->starts, 0);
    for (uint32_t i = 0; ok && i < session->raw.locations.count; i++) {
        const struct location *location = &session->raw.locations.items[i];
        ok = (!location->hits || push_location(&resolver, location)) &&
             vector_push(&frames->starts, frames->rows.count);
    }
    free_resolver(&resolver);
    return ok;
}

void resolve_frames_free(struct location_frames *frames)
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

bool resolve_stacks_so_far(struct session *session, struct profile *profile)
{
    struct location_frames frames = {0};
    uint32_t *rows = calloc((size_t)session->raw.stacks.count + 1, sizeof *rows);
    bool ok = rows && derived_rules_count(&session->derived, &session->raw, profile, session->report) &&
              resolve_frames(session, profile, &frames) &&
              rebuild_stacks(&session->raw, &frames, profile, rows);
    free(rows);
    resolve_frames_free(&frames);
    return ok;
}

bool resolve_stacks(struct session *session, struct profile *profile)
{
    report_progress(session->report, "naming", 1);
    index_map_free(&session->raw.stack_index);
    return resolve_stacks_so_far(session, profile);
}
