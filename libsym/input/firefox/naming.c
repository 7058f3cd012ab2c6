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
    frame->is_unnamed = name.data[0] == '0' || (is_in_library && address == frame->address);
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

/* A frame that stays unnamed keeps its row as it is, so that a later run can name it. */
static void take_names(struct named_capture *named, struct capture_frame *frame)
{
    if (frame->location == NO_INDEX)
        return;
    const struct profile *profile = named->profile;
    const uint32_t *starts = &named->frames.starts.items[frame->location];
    const uint32_t *rows = named->frames.rows.items + starts[0];
    frame->is_unnamed = profile->functions.items[profile->frames.items[rows[0]].function].is_unnamed;
    if (frame->is_unnamed)
        return;
    frame->replacement = rows;
    frame->replacement_count = starts[1] - starts[0];
}

/* Each location is wanted, since frames that only markers use are named too. */
static bool name_frames(struct named_capture *named)
{
    struct raw_stacks *raw = &named->session->raw;
    for (uint32_t i = 0; i < raw->locations.count; i++)
        raw->locations.items[i].hits = 1;
    struct provider sidecar = {.context = named, .list_symbols = firefox_list_saved_symbols};
    bool ok = modules_add_provider(&named->session->modules, sidecar) &&
              resolve_frames(named->session, named->profile, &named->frames);
    for (uint32_t i = 0; ok && i < named->capture.tables.count; i++) {
        struct capture_tables *tables = &named->capture.tables.items[i];
        ok = firefox_fold_python_pairs(named, tables);
        for (uint32_t frame = 0; ok && frame < tables->frames.count; frame++)
            take_names(named, &tables->frames.items[frame]);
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
    return name_frames(named) ? 0 : error_memory(err);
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
