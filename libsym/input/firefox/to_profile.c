/* Moves a named capture into the profile model, for the tools that do not write it back. */
#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/resolve/native_frames.h"

struct mover {
    struct named_capture *named;
    struct profile *profile;
    uint64_t first_time;
    struct index_map module_by_library;
    /* Of the tables in hand. */
    VECTOR(uint32_t) frame_rows; /* of the frames that were not replaced */
    VECTOR(uint32_t) stack_rows;
};

static uint32_t intern_json(struct mover *mover, struct bytes value)
{
    return string_intern(&mover->profile->strings, json_to_text(value, &mover->named->capture.arena));
}

/* A library that had frames to name is among the profile's modules already. */
static bool find_module(struct mover *mover, uint32_t library, uint32_t *row)
{
    *row = library == NO_INDEX ? NO_INDEX : index_map_get(&mover->module_by_library, library, 0);
    if (library == NO_INDEX || *row != NO_INDEX)
        return true;
    struct profile *profile = mover->profile;
    struct bytes entry = mover->named->capture.libraries.items[library];
    struct profile_module module = {
        .name = intern_json(mover, json_find(entry, "name")),
        .path = intern_json(mover, json_find(entry, "path")),
        .build_id = intern_json(mover, json_find(entry, "codeId")),
        .has_file_offsets = json_is(json_find(entry, FILE_OFFSETS_KEY), 't'),
    };
    for (*row = 0; *row < profile->modules.count && profile->modules.items[*row].path != module.path;)
        (*row)++;
    return (*row < profile->modules.count || vector_push(&profile->modules, module)) &&
           index_map_put(&mover->module_by_library, library, 0, *row);
}

static enum category category_of(struct mover *mover, const struct capture_frame *frame, bool is_script)
{
    for (enum category category = CATEGORY_OTHER + 1; category < CATEGORY_COUNT; category++) {
        if (capture_frame_is_in(&mover->named->capture, frame, category))
            return category;
    }
    if (is_script)
        return CATEGORY_JAVASCRIPT;
    return frame->library == NO_INDEX ? CATEGORY_OTHER : CATEGORY_NATIVE;
}

/* Collapsed stacks spell a function as its runtime did, which a profile has taken apart. */
static void restore_spelling(struct mover *mover, struct profile_function *function)
{
    struct profile *profile = mover->profile;
    struct arena *arena = &mover->named->capture.arena;
    const char *name = profile_text(profile, function->name);
    const char *file = profile_text(profile, function->file);
    const char *spelling = NULL;
    if (function->category == CATEGORY_PYTHON && function->is_script && *file)
        spelling = arena_format(arena, "py::%s:%s", name, file);
    else if (function->category == CATEGORY_JAVASCRIPT && function->is_script && *file && function->column)
        spelling = arena_format(arena, "JS:%s %s:%u:%u", strcmp(name, "(anonymous)") == 0 ? "" : name, file,
                                function->line, function->column);
    function->spelling = spelling ? profile_string(profile, spelling) : EMPTY_STRING;
    function->has_arguments = !function->is_script && text_has_argument_list(bytes_of_string(name));
}

static uint32_t move_frame(struct mover *mover, const struct capture_tables *tables,
                           const struct capture_frame *old, const struct frame_facts *facts)
{
    struct profile *profile = mover->profile;
    struct capture *capture = &mover->named->capture;
    const struct capture_function *source = &tables->functions.items[old->function];
    struct profile_function function = {
        .name = string_intern(&profile->strings, capture_string(capture, tables, source->name)),
        .file = string_intern(&profile->strings, capture_string(capture, tables, source->file)),
        .line = source->line,
        .column = source->column,
        .category = category_of(mover, old, source->is_script),
        .is_script = source->is_script,
        .is_label = source->is_label,
    };
    if (!find_module(mover, old->library, &function.module))
        return NO_INDEX;
    restore_spelling(mover, &function);
    struct profile_frame frame = {
        .address = facts->absolute_address != NO_ADDRESS ? facts->absolute_address : old->address,
        .symbol = NO_INDEX,
        .file = function.file,
        .line = old->line,
        .inline_depth = old->inline_depth,
    };
    frame.function = facts->is_unnamed
                         ? unnamed_function(profile, function.module, frame.address, function.category)
                         : profile_intern_function(profile, &function);
    return frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(profile, &frame);
}

static bool extend_stack(struct mover *mover, uint32_t *stack, uint32_t frame)
{
    const struct profile *profile = mover->profile;
    const struct profile_function *function =
        &profile->functions.items[profile->frames.items[frame].function];
    if (mover->named->recording.options->is_script_only && !function->is_script && !function->is_label)
        return true;
    *stack = profile_intern_stack(mover->profile, *stack, frame);
    return *stack != NO_INDEX;
}

static bool move_tables(struct mover *mover, uint32_t index)
{
    const struct capture_tables *tables = &mover->named->capture.tables.items[index];
    mover->frame_rows.count = 0;
    mover->stack_rows.count = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < tables->frames.count; i++) {
        const struct capture_frame *frame = &tables->frames.items[i];
        uint32_t row =
            frame->replacement ? 0 : move_frame(mover, tables, frame, &mover->named->facts[index].items[i]);
        ok = row != NO_INDEX && vector_push(&mover->frame_rows, row);
    }
    for (uint32_t i = 0; ok && i < tables->stacks.count; i++) {
        const struct profile_stack *old = &tables->stacks.items[i];
        const struct capture_frame *frame = &tables->frames.items[old->frame];
        uint32_t stack = old->parent == NO_INDEX ? NO_INDEX : mover->stack_rows.items[old->parent];
        ok = frame->replacement || extend_stack(mover, &stack, mover->frame_rows.items[old->frame]);
        for (uint32_t copy = 0; ok && copy < frame->replacement_count; copy++)
            ok = extend_stack(mover, &stack, frame->replacement[copy]);
        ok = ok && vector_push(&mover->stack_rows, stack);
    }
    return ok;
}

static bool describe_capture(struct mover *mover)
{
    struct profile *profile = mover->profile;
    const struct capture *capture = &mover->named->capture;
    profile->title = intern_json(mover, json_get(&capture->meta, "product"));
    profile->command_line = intern_json(mover, json_get(&capture->meta, "arguments"));
    profile->operating_system = intern_json(mover, json_get(&capture->meta, "oscpu"));
    profile->architecture = intern_json(mover, json_get(&capture->meta, "abi"));
    profile->processor = intern_json(mover, json_get(&capture->meta, "CPUName"));
    profile->weights_are_counts = true;
    profile->start_time = CAPTURE_EPOCH;
    profile->wall_start_time =
        capture_time(json_get(&capture->meta, "startTime"), CAPTURE_EPOCH) - CAPTURE_EPOCH;
    profile->interval = capture_time(json_get(&capture->meta, "interval"), CAPTURE_EPOCH) - CAPTURE_EPOCH;
    for (uint32_t i = 0; i < capture->threads.count; i++) {
        if (capture->threads.items[i].sample_count)
            mover->first_time = MIN(mover->first_time, capture->threads.items[i].uses.items[0].time);
    }
    return vector_push(&profile->events,
                       (struct profile_event){.name = profile_string(profile, CAPTURE_EVENT_NAME)}) &&
           processes_copy_to_profile(&mover->named->recording.processes, profile);
}

int capture_to_profile(struct named_capture *named, struct error *err)
{
    struct mover mover = {.named = named, .profile = named->profile, .first_time = NO_TIME};
    const struct capture_thread *threads = named->capture.threads.items;
    const char *event = named->recording.options->filter.event;
    if ((event && strcmp(event, CAPTURE_EVENT_NAME) != 0) || named->recording.options->adds_off_cpu)
        return error_set(err,
                         "%s: is a Firefox profile, to which --event and --off-cpu do not apply; --only-comm "
                         "chooses tracks",
                         named->recording.input->path);
    struct report *report = named->recording.report;
    bool holds_samples = report->samples > 0;
    report->samples = 0;
    bool ok = describe_capture(&mover);
    for (uint32_t i = 0; ok && i < named->capture.threads.count; i++)
        ok = ((i && threads[i].tables == threads[i - 1].tables) || move_tables(&mover, threads[i].tables)) &&
             capture_move_samples(named, i, mover.stack_rows.items, mover.first_time);
    report_doubt_unmarked_stacks(report);
    index_map_free(&mover.module_by_library);
    vector_free(&mover.frame_rows);
    vector_free(&mover.stack_rows);
    if (!ok || named->profile->strings.out_of_memory)
        return error_memory(err);
    if (named->profile->samples.count == 0)
        return error_set(err, "%s: %s", named->recording.input->path,
                         holds_samples ? "no sample passes the filters" : "holds no samples");
    return 0;
}
