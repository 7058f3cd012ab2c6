/* Finds the frames of a capture that are only addresses, and names them as a recording's would be. */
#include "libsym/input/firefox/naming.h"

#include "formats/base/text.h"

/* samply calls such a function 0x114c, and we call it module+0x114c. */
static bool is_only_an_address(struct bytes name, uint64_t *address)
{
    const uint8_t *plus = memrchr(name.data, '+', name.size);
    struct bytes number = plus ? bytes_from(name, (size_t)(plus - name.data) + 1) : name;
    struct cursor in = cursor_over(number, false);
    return bytes_start_with(number, "0x") && text_read_hex(&in, address) && cursor_left(&in) == 0;
}

/* Where we know a function's bounds, its name has the address of its start, and not the frame's. */
static bool starts_with_library(struct capture *capture, const struct capture_frame *frame, struct bytes name)
{
    struct bytes library = capture->libraries.items[frame->library];
    const uint8_t *plus = memrchr(name.data, '+', name.size);
    struct bytes start = bytes_of(name.data, plus ? (size_t)(plus - name.data) : 0);
    return plus &&
           (bytes_equal(start, bytes_of_string(capture_text(capture, json_find(library, "name")))) ||
            bytes_equal(start,
                        bytes_of_string(text_base_name(capture_text(capture, json_find(library, "path"))))));
}

static bool examine_frame(struct named_capture *named, const struct capture_tables *tables,
                          struct capture_frame *frame)
{
    struct bytes name = capture_frame_name(&named->capture, tables, frame);
    uint64_t address;
    frame->absolute_address = NO_ADDRESS;
    frame->location = NO_INDEX;
    if (!is_only_an_address(name, &address))
        return true;
    bool is_in_library = frame->library != NO_INDEX && frame->address != NO_ADDRESS;
    frame->is_unnamed =
        name.data[0] == '0' ||
        (is_in_library && (address == frame->address || starts_with_library(&named->capture, frame, name)));
    if (frame->is_unnamed && !is_in_library)
        frame->absolute_address = address;
    return !frame->is_unnamed || !is_in_library || firefox_locate_in_library(named, frame);
}

static bool examine_frames(struct named_capture *named)
{
    struct capture *capture = &named->capture;
    named->module_of_library = arena_allocate(&capture->arena, capture->libraries.count * sizeof(uint32_t));
    bool ok = named->module_of_library != NULL;
    for (uint32_t i = 0; ok && i < capture->libraries.count; i++)
        named->module_of_library[i] = NO_INDEX;
    for (uint32_t i = 0; ok && i < capture->tables.count; i++) {
        const struct capture_tables *tables = &capture->tables.items[i];
        for (uint32_t frame = 0; ok && frame < tables->frames.count; frame++)
            ok = examine_frame(named, tables, &tables->frames.items[frame]);
    }
    return ok;
}

static const struct profile_function *function_given(const struct named_capture *named,
                                                     const struct capture_frame *frame, bool *has_only_bounds)
{
    const uint32_t *starts = &named->frames.starts.items[frame->location];
    const struct profile_frame *outermost =
        &named->profile->frames.items[named->frames.rows.items[starts[0]]];
    const struct profile_function *function = &named->profile->functions.items[outermost->function];
    *has_only_bounds = function->is_unnamed && outermost->symbol != NO_INDEX && starts[1] - starts[0] == 1;
    return function;
}

/* Whether some frame without a name is not yet called after its function's start. */
static bool has_frames_to_join(struct named_capture *named, const struct capture_tables *tables)
{
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        const struct capture_frame *frame = &tables->frames.items[i];
        if (frame->location == NO_INDEX)
            continue;
        bool has_only_bounds;
        const struct profile_function *function = function_given(named, frame, &has_only_bounds);
        if (has_only_bounds && !bytes_equal(capture_frame_name(&named->capture, tables, frame),
                                            string_bytes(&named->profile->strings, function->name)))
            return true;
    }
    return false;
}

/* A frame that stays unnamed keeps its address, so that a later run can name it. It changes only to join the
 * other frames of its function. */
static void take_names(struct named_capture *named, struct capture_frame *frame, bool joins)
{
    if (frame->location == NO_INDEX)
        return;
    bool has_only_bounds;
    frame->is_unnamed = function_given(named, frame, &has_only_bounds)->is_unnamed;
    if (frame->is_unnamed && !(joins && has_only_bounds))
        return;
    const uint32_t *starts = &named->frames.starts.items[frame->location];
    frame->replacement = named->frames.rows.items + starts[0];
    frame->replacement_count = starts[1] - starts[0];
}

static bool name_frames(struct named_capture *named)
{
    struct raw_stacks *raw = &named->session->raw;
    for (uint32_t i = 0; i < raw->locations.count; i++)
        raw->locations.items[i].hits = 1;
    struct provider sidecar = {.context = named, .list_symbols = firefox_list_saved_symbols};
    bool ok = modules_add_provider(&named->session->modules, sidecar) &&
              resolve_frames(named->session, named->profile, &named->frames) &&
              firefox_respell_jit_names(named);
    for (uint32_t i = 0; ok && i < named->capture.tables.count; i++) {
        struct capture_tables *tables = &named->capture.tables.items[i];
        ok = firefox_fold_python_pairs(named, tables);
        bool joins = ok && has_frames_to_join(named, tables);
        for (uint32_t frame = 0; ok && frame < tables->frames.count; frame++)
            take_names(named, &tables->frames.items[frame], joins);
    }
    return ok;
}

int firefox_open(struct conversion *conversion, struct error *err)
{
    struct named_capture *named = conversion->state;
    *named = (struct named_capture){conversion->input, &conversion->session, .profile = conversion->profile};
    if (capture_read(&named->capture, named->input->file.bytes, err))
        return error_in_file(err, named->input->path);
    /* The large tables' text is not needed again until it is written. */
    file_release_pages(named->input->file.bytes);
    for (uint32_t i = 0; i < named->capture.threads.count; i++)
        conversion->sample_count += named->capture.threads.items[i].sample_count;
    if (!examine_frames(named) || !firefox_list_processes(named))
        return error_memory(err);
    if (firefox_locate_jit_code(named, err))
        return -1;
    if (!name_frames(named))
        return error_memory(err);
    if (named->cached_libraries)
        report_note(
            named->session->report,
            "%u system %s only in the dyld cache of macOS, so those frames have no names. Open the output "
            "with `samply load` on that Mac, or record with samply's --presymbolicate "
            "(--unstable-presymbolicate in 0.13)",
            named->cached_libraries, text_plural(named->cached_libraries, "library is", "libraries are"));
    return 0;
}

void firefox_close(void *state)
{
    struct named_capture *named = state;
    vector_free(&named->saved_strings);
    vector_free(&named->saved_libraries);
    resolve_frames_free(&named->frames);
    file_unmap(&named->sidecar);
    capture_free(&named->capture);
}
