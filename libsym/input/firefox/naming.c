/* Finds the frames of a capture that are only addresses, and names them as a recording's would be. */
#include "libsym/input/firefox/naming.h"

#include "libsym/input/bundle/symbols.h"

#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/resolve/stack_tally.h"

bool capture_frame_is_in(struct capture *capture, const struct capture_frame *frame, enum category category)
{
    if (frame->category >= capture->categories.count)
        return false;
    struct bytes name = json_find(capture->categories.items[frame->category], "name");
    return bytes_equal(json_to_text(name, &capture->arena), bytes_of_string(profile_category_name(category)));
}

/* samply calls such a function 0x114c, and we call it module+0x114c. */
static bool is_only_an_address(struct bytes name, uint64_t *address)
{
    const uint8_t *plus = memrchr(name.data, '+', name.size);
    struct bytes number = plus ? bytes_from(name, (size_t)(plus - name.data) + 1) : name;
    struct cursor in = cursor_over(number, false);
    return bytes_start_with(number, "0x") && text_read_hex(&in, address) && cursor_left(&in) == 0;
}

static bool examine_frame(struct named_capture *named, const struct capture_tables *tables,
                          const struct capture_frame *frame, frame_facts_list *list)
{
    struct frame_facts facts = {.absolute_address = NO_ADDRESS, .location = NO_INDEX};
    struct bytes name =
        capture_string(&named->capture, tables, tables->functions.items[frame->function].name);
    uint64_t address;
    if (is_only_an_address(name, &address)) {
        bool is_in_library = frame->library != NO_INDEX && frame->address != NO_ADDRESS;
        facts.is_unnamed =
            is_in_library ? address == frame->address || name.data[0] == '0' : name.data[0] == '0';
        if (facts.is_unnamed && !is_in_library)
            facts.absolute_address = address;
        if (facts.is_unnamed && is_in_library && !capture_locate_in_library(named, frame, &facts.location))
            return false;
    }
    return vector_push(list, facts);
}

static bool examine_frames(struct named_capture *named)
{
    struct capture *capture = &named->capture;
    named->facts = arena_allocate(&capture->arena, capture->tables.count * sizeof *named->facts);
    named->module_of_library = arena_allocate(&capture->arena, capture->libraries.count * sizeof(uint32_t));
    bool ok = named->facts && named->module_of_library;
    for (uint32_t i = 0; ok && i < capture->libraries.count; i++)
        named->module_of_library[i] = NO_INDEX;
    for (uint32_t i = 0; ok && i < capture->tables.count; i++) {
        const struct capture_tables *tables = &capture->tables.items[i];
        for (uint32_t frame = 0; ok && frame < tables->frames.count; frame++)
            ok = examine_frame(named, tables, &tables->frames.items[frame], &named->facts[i]);
    }
    return ok;
}

static bool is_labelled(struct named_capture *named, const struct capture_tables *tables,
                        const struct capture_frame *frame, const char *label)
{
    const struct capture_function *function = &tables->functions.items[frame->function];
    return function->is_label &&
           bytes_equal(capture_string(&named->capture, tables, function->name), bytes_of_string(label));
}

static bool is_user_code(struct named_capture *named, const struct capture_tables *tables,
                         const struct capture_frame *frame)
{
    return frame->inline_depth == 0 && !is_labelled(named, tables, frame, TRUNCATED_LABEL) &&
           !capture_frame_is_in(&named->capture, frame, CATEGORY_KERNEL) &&
           !capture_frame_is_in(&named->capture, frame, CATEGORY_BLOCKED);
}

/* Threads with tables of their own come in the order of those. */
static bool count_hits(struct named_capture *named, uint32_t index)
{
    const struct capture *capture = &named->capture;
    const struct capture_tables *tables = &capture->tables.items[index];
    struct frame_facts *facts = named->facts[index].items;
    struct stack_tally *tallies = calloc((size_t)tables->stacks.count + 1, sizeof *tallies);
    if (!tallies)
        return false;
    for (uint32_t i = 0; i < tables->frames.count; i++)
        facts[i].is_user_code = is_user_code(named, tables, &tables->frames.items[i]);
    for (uint32_t i = index; i < capture->threads.count && capture->threads.items[i].tables == index; i++) {
        const struct capture_thread *thread = &capture->threads.items[i];
        for (uint32_t sample = 0; sample < thread->sample_count; sample++)
            stack_tally_add(tallies, thread->uses.items[sample].stack);
    }
    for (uint32_t i = tables->stacks.count; i-- > 0;) {
        const struct profile_stack *stack = &tables->stacks.items[i];
        struct frame_facts *frame = &facts[stack->frame];
        frame->hits += tallies[i].samples;
        frame->innermost_hits += stack_tally_pass_up(tallies, i, stack->parent, frame->is_user_code);
    }
    free(tallies);
    return true;
}

/* The naming step warns by share, so the report gets the frames that it will not see. */
static void pass_hits_on(struct named_capture *named, const frame_facts_list *list)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const struct frame_facts *facts = &list->items[i];
        if (facts->location == NO_INDEX) {
            named->recording.report->frames += facts->is_user_code ? facts->hits : 0;
            continue;
        }
        named->raw.locations.items[facts->location].hits += facts->hits;
        named->raw.locations.items[facts->location].innermost_hits += facts->innermost_hits;
    }
}

/* A frame that stays unnamed keeps its row as it is, so that a later run can name it. */
static void take_names(struct named_capture *named, struct capture_frame *frame, struct frame_facts *facts)
{
    const struct profile *profile = named->profile;
    const uint32_t *starts = &named->frames.starts.items[facts->location];
    const uint32_t *rows = named->frames.rows.items + starts[0];
    facts->is_unnamed = profile->functions.items[profile->frames.items[rows[0]].function].is_unnamed;
    if (facts->is_unnamed)
        return;
    frame->replacement = rows;
    frame->replacement_count = starts[1] - starts[0];
}

static void count_frame(struct named_capture *named, const struct capture_tables *tables,
                        const struct capture_frame *frame, const struct frame_facts *facts)
{
    struct report *report = named->recording.report;
    bool is_dropped = frame->replacement && frame->replacement_count == 0;
    if (is_labelled(named, tables, frame, TRUNCATED_LABEL))
        report->truncated_stacks += facts->hits;
    else if (facts->is_user_code)
        report_count_frame(report, !facts->is_unnamed && !is_labelled(named, tables, frame, LOST_NAME_LABEL),
                           is_dropped ? 0 : facts->hits, facts->innermost_hits);
}

static bool settle_tables(struct named_capture *named, uint32_t index)
{
    struct capture_tables *tables = &named->capture.tables.items[index];
    if (!capture_fold_python_pairs(named, tables))
        return false;
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        struct frame_facts *facts = &named->facts[index].items[i];
        if (facts->location != NO_INDEX)
            take_names(named, &tables->frames.items[i], facts);
        count_frame(named, tables, &tables->frames.items[i], facts);
    }
    return true;
}

/* Frames that only markers use are named too, so the report's figures are counted here instead. */
static bool name_frames(struct named_capture *named)
{
    struct report *report = named->recording.report;
    struct options unfiltered = *named->recording.options;
    unfiltered.is_script_only = false;
    for (uint32_t i = 0; i < named->capture.tables.count; i++) {
        if (!count_hits(named, i))
            return false;
        pass_hits_on(named, &named->facts[i]);
    }
    for (uint32_t i = 0; i < named->raw.locations.count; i++)
        named->raw.locations.items[i].hits = MAX(named->raw.locations.items[i].hits, 1);
    bool ok = capture_provide_sidecar(named) &&
              name_locations(&named->raw, &named->recording.modules, &named->recording.jit, &unfiltered,
                             named->profile, &named->frames);
    report->frames = report->resolved_frames = 0;
    report->innermost_frames = report->resolved_innermost_frames = 0;
    for (uint32_t i = 0; ok && i < named->capture.tables.count; i++)
        ok = settle_tables(named, i);
    report_doubt_unmarked_stacks(report);
    return ok;
}

int capture_name(struct named_capture *named, const input_list *inputs, const struct options *options,
                 struct profile *profile, struct report *report, struct error *err)
{
    *named = (struct named_capture){.profile = profile};
    named->recording = (struct recording){
        .input = inputs_with_samples(inputs),
        .capture = &named->capture,
        .options = options,
        .report = report,
        .processes = {.strings = &profile->strings},
        .modules = {.options = &options->native, .report = report},
    };
    if (!bundled_symbols_provide(&named->recording.modules, named->recording.input->bundle))
        return error_memory(err);
    if (capture_read(&named->capture, named->recording.input->file.bytes, err))
        return error_in_file(err, named->recording.input->path);
    /* The large tables' text is not needed again until it is written. */
    file_release_pages(named->recording.input->file.bytes);
    for (uint32_t i = 0; i < named->capture.threads.count; i++)
        report->samples += named->capture.threads.items[i].sample_count;
    report_add_event(report, CAPTURE_EVENT_NAME, report->samples);
    if (!examine_frames(named) || !capture_list_processes(named))
        return error_memory(err);
    if (capture_locate_jit_code(named, inputs, err))
        return -1;
    return name_frames(named) && !profile->strings.out_of_memory && !report->out_of_memory
               ? 0
               : error_memory(err);
}

void named_capture_free(struct named_capture *named)
{
    for (uint32_t i = 0; named->facts && i < named->capture.tables.count; i++)
        vector_free(&named->facts[i]);
    location_frames_free(&named->frames);
    raw_stacks_free(&named->raw);
    recording_free(&named->recording);
    file_unmap(&named->sidecar);
    capture_free(&named->capture);
}
