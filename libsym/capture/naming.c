/* Finds the frames of a capture that are only addresses, and names them as a recording's would be. */
#include "libsym/capture/naming.h"

#include "formats/base/text.h"

bool capture_frame_is_in(struct capture *capture, const struct capture_frame *frame, enum category category)
{
    if (frame->category >= capture->categories.count)
        return false;
    struct bytes name = json_find(capture->categories.items[frame->category], "name");
    return bytes_equal(json_to_text(name, &capture->arena), bytes_of_string(category_name(category)));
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

/* Threads with tables of their own come in the order of those. */
static bool count_hits(struct named_capture *named, uint32_t index)
{
    const struct capture *capture = &named->capture;
    const struct capture_tables *tables = &capture->tables.items[index];
    uint32_t *samples_of_stack = calloc((size_t)tables->stacks.count + 1, sizeof *samples_of_stack);
    if (!samples_of_stack)
        return false;
    for (uint32_t i = index; i < capture->threads.count && capture->threads.items[i].tables == index; i++) {
        const struct capture_thread *thread = &capture->threads.items[i];
        for (uint32_t sample = 0; sample < thread->sample_count; sample++) {
            if (thread->uses.items[sample].stack != NO_INDEX)
                samples_of_stack[thread->uses.items[sample].stack]++;
        }
    }
    for (uint32_t i = tables->stacks.count; i-- > 0;) {
        const struct profile_stack *stack = &tables->stacks.items[i];
        named->facts[index].items[stack->frame].hits += samples_of_stack[i];
        if (stack->parent != NO_INDEX)
            samples_of_stack[stack->parent] += samples_of_stack[i];
    }
    free(samples_of_stack);
    return true;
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
    const struct capture_function *function = &tables->functions.items[frame->function];
    struct bytes name =
        function->is_label ? capture_string(&named->capture, tables, function->name) : bytes_of("", 0);
    bool is_dropped = frame->replacement && frame->replacement_count == 0;
    if (bytes_equal(name, bytes_of_string(TRUNCATED_LABEL))) {
        report->truncated_stacks += facts->hits;
    } else if (!is_dropped && frame->inline_depth == 0 &&
               !capture_frame_is_in(&named->capture, frame, CATEGORY_KERNEL) &&
               !capture_frame_is_in(&named->capture, frame, CATEGORY_BLOCKED)) {
        report->frames += facts->hits;
        report->resolved_frames +=
            facts->is_unnamed || bytes_equal(name, bytes_of_string(LOST_NAME_LABEL)) ? 0 : facts->hits;
    }
}

static bool settle_tables(struct named_capture *named, uint32_t index)
{
    struct capture_tables *tables = &named->capture.tables.items[index];
    if (!count_hits(named, index) || !capture_fold_python_pairs(named, tables))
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
    for (uint32_t i = 0; i < named->raw.locations.count; i++)
        named->raw.locations.items[i].hits = 1;
    bool ok = capture_read_sidecar(named) &&
              name_locations(&named->raw, &named->recording.modules, &named->recording.jit, &unfiltered,
                             named->profile, &named->frames);
    report->frames = 0;
    report->resolved_frames = 0;
    for (uint32_t i = 0; ok && i < named->capture.tables.count; i++)
        ok = settle_tables(named, i);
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
    named->recording.modules.bundle = named->recording.input->bundle;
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
