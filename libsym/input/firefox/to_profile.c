/* Moves a named capture into the profile model: all of it, or only the frames where it is written back. */
#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/model/counts.h"

struct mover {
    struct named_capture *named;
    struct profile *profile;
    uint64_t first_time;
    struct index_map module_by_library;
    /* Of the tables in hand. */
    VECTOR(uint32_t) frame_rows; /* of a replaced frame, the first; NO_INDEX for a dropped one */
    VECTOR(uint32_t) stack_rows;
};

/* A library that had frames to name is among the profile's modules already. */
static bool find_module(struct mover *mover, uint32_t library, uint32_t *row)
{
    *row = library == NO_INDEX ? NO_INDEX : index_map_get(&mover->module_by_library, library, 0);
    if (library == NO_INDEX || *row != NO_INDEX)
        return true;
    struct profile *profile = mover->profile;
    struct bytes entry = mover->named->capture.libraries.items[library];
    struct profile_module module = {
        .name = firefox_intern(mover->named, json_find(entry, "name")),
        .path = firefox_intern(mover->named, json_find(entry, "path")),
        .build_id = firefox_intern(mover->named, json_find(entry, "codeId")),
        .has_file_offsets = json_is(json_find(entry, FILE_OFFSETS_KEY), 't'),
    };
    for (*row = 0; *row < profile->modules.count && profile->modules.items[*row].path != module.path;)
        (*row)++;
    return (*row < profile->modules.count || vector_push(&profile->modules, module)) &&
           index_map_put(&mover->module_by_library, library, 0, *row);
}

static enum category category_of(struct mover *mover, const struct capture_frame *frame, bool is_script)
{
    struct capture *capture = &mover->named->capture;
    struct bytes name =
        frame->category < capture->categories.count
            ? json_to_text(json_find(capture->categories.items[frame->category], "name"), &capture->arena)
            : bytes_of("", 0);
    for (enum category category = CATEGORY_OTHER + 1; category < CATEGORY_COUNT; category++) {
        if (bytes_equal(name, bytes_of_string(profile_category_name(category))))
            return category;
    }
    if (is_script)
        return CATEGORY_JAVASCRIPT;
    return frame->library == NO_INDEX ? CATEGORY_OTHER : CATEGORY_NATIVE;
}

static uint32_t move_frame(struct mover *mover, const struct capture_tables *tables,
                           const struct capture_frame *old)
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
        .is_unnamed = old->is_unnamed,
    };
    function.is_label |= profile_is_elision(profile_text(profile, function.name));
    if (!find_module(mover, old->library, &function.module))
        return NO_INDEX;
    firefox_restore_spelling(profile, &function, json_to_text(source->spelling, &capture->arena),
                             &capture->arena);
    struct profile_frame frame = {
        .address = old->absolute_address != NO_ADDRESS ? old->absolute_address : old->address,
        .symbol = NO_INDEX,
        .file = old->file == NO_INDEX
                    ? function.file
                    : string_intern(&profile->strings, capture_string(capture, tables, old->file)),
        .line = old->line,
        .inline_depth = old->inline_depth,
    };
    bool lacks_module_name = old->is_unnamed && text_starts_with(profile_text(profile, function.name), "0x");
    frame.function = lacks_module_name ? resolve_unnamed_function(profile, function.module, frame.address,
                                                                  function.category)
                                       : profile_intern_function(profile, &function);
    return frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(profile, &frame);
}

static bool move_frames(struct mover *mover, uint32_t index)
{
    const struct capture_tables *tables = &mover->named->capture.tables.items[index];
    mover->frame_rows.count = 0;
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        const struct capture_frame *frame = &tables->frames.items[i];
        uint32_t row = frame->replacement_count ? frame->replacement[0] : NO_INDEX;
        if (!frame->replacement)
            row = move_frame(mover, tables, frame);
        if ((!frame->replacement && row == NO_INDEX) || !vector_push(&mover->frame_rows, row))
            return false;
    }
    return true;
}

static bool move_tables(struct mover *mover, uint32_t index)
{
    const struct capture_tables *tables = &mover->named->capture.tables.items[index];
    mover->stack_rows.count = 0;
    bool ok = move_frames(mover, index);
    for (uint32_t i = 0; ok && i < tables->stacks.count; i++) {
        const struct profile_stack *old = &tables->stacks.items[i];
        const struct capture_frame *frame = &tables->frames.items[old->frame];
        const uint32_t *rows = frame->replacement ? frame->replacement : &mover->frame_rows.items[old->frame];
        uint32_t stack = old->parent == NO_INDEX ? NO_INDEX : mover->stack_rows.items[old->parent];
        for (uint32_t copy = 0; ok && copy < capture_frame_copies(frame); copy++) {
            stack = profile_intern_stack(mover->profile, stack, rows[copy]);
            ok = stack != NO_INDEX;
        }
        ok = ok && vector_push(&mover->stack_rows, stack);
    }
    return ok;
}

/* What our own profiles keep of the run that made them. */
static void restore_counts(struct named_capture *named)
{
    struct bytes own = json_get(&named->capture.meta, OWN_META_KEY);
    struct report *report = named->session->report;
    named->profile->marks_all_cuts = json_is(own, '{');
    report->lost_records += json_to_whole(json_find(own, "lost"), 0);
    report->unjudged_stacks += json_to_whole(json_find(own, "unjudged"), 0);
}

/* Where the profile does not say, its samples tell. */
static bool has_blocked_time(const struct named_capture *named, struct bytes own)
{
    struct bytes stated = json_find(own, "hasBlockedTime");
    if (named->session->options->filter.is_on_cpu)
        return false;
    return stated.size ? json_is(stated, 't') : named->has_idle_samples;
}

/* Our first release did not say whether its weights were periods, so then they stand for no known time. */
static bool describe_event(struct named_capture *named)
{
    struct profile *profile = named->profile;
    const struct json_object *meta = &named->capture.meta;
    struct bytes own = json_get(meta, OWN_META_KEY);
    bool is_ours = bytes_equal(json_get(meta, "importedFrom"), bytes_of_string("\"jd2ff\""));
    struct profile_event event = {
        .name = profile_string(profile, SOLE_EVENT_NAME),
        .origin = firefox_intern(named, json_find(own, "event")),
        .counts_nanoseconds = json_is(json_find(own, "periodsAreNanoseconds"), 't'),
        .interval = json_to_whole(json_find(own, "interval"),
                                  own.size || (is_ours && profile->is_weighted) ? 0 : profile->interval),
        .period = json_to_whole(json_find(own, "period"), 0),
        .has_blocked_time = has_blocked_time(named, own),
    };
    profile->weights_are_counts = !json_is(json_find(own, "weightsAreCounts"), 'f');
    return vector_push(&profile->events, event);
}

static bool describe_capture(struct mover *mover)
{
    struct profile *profile = mover->profile;
    const struct capture *capture = &mover->named->capture;
    profile->title = firefox_intern(mover->named, json_get(&capture->meta, "product"));
    profile->command_line = firefox_intern(mover->named, json_get(&capture->meta, "arguments"));
    profile->operating_system = firefox_intern(mover->named, json_get(&capture->meta, "oscpu"));
    profile->architecture = firefox_intern(mover->named, json_get(&capture->meta, "abi"));
    profile->processor = firefox_intern(mover->named, json_get(&capture->meta, "CPUName"));
    profile->start_time = CAPTURE_EPOCH;
    profile->wall_start_time =
        capture_time(json_get(&capture->meta, "startTime"), CAPTURE_EPOCH) - CAPTURE_EPOCH;
    profile->interval = capture_time(json_get(&capture->meta, "interval"), CAPTURE_EPOCH) - CAPTURE_EPOCH;
    for (uint32_t i = 0; i < capture->threads.count; i++) {
        if (capture->threads.items[i].sample_count)
            mover->first_time = MIN(mover->first_time, capture->threads.items[i].uses.items[0].time);
    }
    return processes_copy_to_profile(&mover->named->session->processes, profile);
}

/* A symbol server knows a library by what the capture calls it. */
static void keep_library_ids(struct mover *mover)
{
    struct profile *profile = mover->profile;
    const struct capture *capture = &mover->named->capture;
    for (uint32_t i = 0; i < capture->libraries.count; i++) {
        struct bytes entry = capture->libraries.items[i];
        uint32_t path = firefox_intern(mover->named, json_find(entry, "path"));
        for (uint32_t row = 0; row < profile->modules.count; row++) {
            struct profile_module *module = &profile->modules.items[row];
            if (module->path != path || module->breakpad_id != EMPTY_STRING)
                continue;
            module->breakpad_id = firefox_intern(mover->named, json_find(entry, "breakpadId"));
            module->architecture = firefox_intern(mover->named, json_find(entry, "arch"));
            break;
        }
    }
    profile->awaits_symbols = capture_awaits_symbols(capture);
}

/* A text that starts further down is only a part of its file, such as a script in a page. */
static bool move_sources(struct named_capture *named)
{
    struct capture *capture = &named->capture;
    struct column texts = capture_column(capture, &capture->sources, "content");
    struct column first_lines = capture_column(capture, &capture->sources, "startLine");
    bool ok = true;
    for (uint32_t i = 0; ok && i < capture->source_files.count; i++) {
        struct bytes text = column_json(column_next(&texts));
        uint32_t name = capture->source_files.items[i];
        if (column_whole(column_next(&first_lines), 1) > 1 || name == NO_INDEX || !json_is(text, '"'))
            continue;
        uint32_t file = firefox_intern(named, capture->strings.items[0].values.items[name]);
        ok = file == EMPTY_STRING ||
             profile_add_source(named->profile, file, json_to_text(text, &capture->arena));
    }
    return ok && !capture->arena.out_of_memory;
}

static int finish_moving(struct mover *mover, bool ok, struct error *err)
{
    index_map_free(&mover->module_by_library);
    vector_free(&mover->frame_rows);
    vector_free(&mover->stack_rows);
    ok = ok && !mover->profile->strings.out_of_memory;
    return ok ? 0 : error_memory(err);
}

int firefox_to_profile(struct conversion *conversion, struct error *err)
{
    struct named_capture *named = conversion->state;
    struct mover mover = {.named = named, .profile = named->profile, .first_time = NO_TIME};
    const struct capture_thread *threads = named->capture.threads.items;
    if (firefox_check_idle_weight(named, err))
        return -1;
    bool ok = describe_capture(&mover);
    for (uint32_t i = 0; ok && i < named->capture.threads.count; i++)
        ok = ((i && threads[i].tables == threads[i - 1].tables) || move_tables(&mover, threads[i].tables)) &&
             firefox_move_samples(named, i, mover.stack_rows.items, mover.first_time);
    keep_library_ids(&mover);
    restore_counts(named);
    ok = ok && describe_event(named) && move_sources(named);
    return finish_moving(&mover, ok, err);
}

static bool count_tables(struct mover *mover, uint32_t index)
{
    const struct capture *capture = &mover->named->capture;
    const stack_list *stacks = &capture->tables.items[index].stacks;
    uint64_t *samples = move_frames(mover, index) ? capture_count_samples(capture, index) : NULL;
    if (!samples)
        return false;
    counts_add_stacks(mover->profile, mover->named->session->report, stacks, mover->frame_rows.items,
                      samples);
    free(samples);
    return true;
}

int firefox_count_named(struct conversion *conversion, struct error *err)
{
    struct named_capture *named = conversion->state;
    struct mover mover = {.named = named, .profile = named->profile};
    if (firefox_check_idle_weight(named, err))
        return -1;
    bool ok = true;
    for (uint32_t i = 0; ok && i < named->capture.tables.count; i++)
        ok = count_tables(&mover, i);
    restore_counts(named);
    conversion->session.report->samples = conversion->sample_count;
    counts_conclude(named->profile, conversion->session.report, conversion->reader->marks_all_cuts);
    return finish_moving(&mover, ok, err);
}

int firefox_write_named(struct conversion *conversion, bool keeps_slabs, struct sink *out, struct error *err)
{
    struct named_capture *named = conversion->state;
    return capture_write(&named->capture, named->profile, keeps_slabs, out, err);
}
