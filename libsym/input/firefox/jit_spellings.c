/* samply copies the names of a dump or map as they are. Those that are mangled, or JavaScriptCore's, become
 * the functions that they would be in a recording. */
#include "libsym/input/firefox/naming.h"
#include "libsym/resolve/jit_names.h"

bool firefox_replace_with_call(struct named_capture *named, struct capture_frame *frame, struct bytes name)
{
    struct profile *profile = named->profile;
    struct profile_function function;
    struct profile_frame call = {0};
    jit_names_describe(&profile->strings, NULL, &(struct jit_code){.name = name}, &function, &call);
    uint32_t *row = arena_allocate(&named->capture.arena, sizeof *row);
    if (!row)
        return false;
    *row = profile_intern_call(profile, &function, call);
    frame->replacement = row;
    frame->replacement_count = 1;
    return *row != NO_INDEX;
}

static bool is_jit_library(struct capture *capture, uint32_t library)
{
    const char *name = capture_text(capture, json_find(capture->libraries.items[library], "name"));
    return jit_pid_from_path(name, JIT_DUMP) || jit_pid_from_path(name, JIT_MAP);
}

static bool needs_respelling(struct arena *arena, struct bytes name)
{
    /* samply puts a label with the same name above each of V8's frames. */
    return bytes_start_with(name, JIT_JSC_PREFIX) ||
           (!bytes_start_with(name, "JS:") && jit_names_demangle(arena, name));
}

static bool respell(struct named_capture *named, struct capture_tables *tables, const bool *is_jit)
{
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        struct capture_frame *frame = &tables->frames.items[i];
        if (frame->library == NO_INDEX || !is_jit[frame->library])
            continue;
        struct bytes name = capture_frame_name(&named->capture, tables, frame);
        if (needs_respelling(&named->capture.arena, name) && !firefox_replace_with_call(named, frame, name))
            return false;
    }
    return !named->capture.arena.out_of_memory;
}

bool firefox_respell_jit_names(struct named_capture *named)
{
    struct capture *capture = &named->capture;
    bool *is_jit = arena_allocate(&capture->arena, capture->libraries.count * sizeof *is_jit);
    bool ok = is_jit != NULL;
    for (uint32_t i = 0; ok && i < capture->libraries.count; i++)
        is_jit[i] = is_jit_library(capture, i);
    for (uint32_t i = 0; ok && i < capture->tables.count; i++)
        ok = respell(named, &capture->tables.items[i], is_jit);
    return ok;
}
