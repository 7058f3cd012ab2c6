/* The files are read once, at the end, so an address that held several functions stays unnamed. */
#include "libsym/python/generated_code.h"

#include "formats/base/clock.h"

static bool has_anonymous_location(const struct raw_stacks *raw)
{
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        if (raw->locations.items[i].kind == LOCATION_ANONYMOUS && raw->locations.items[i].hits)
            return true;
    }
    return false;
}

/* Empty, for the working folder, unless the process has a /tmp of its own. */
static const char *first_folder(struct report *report, int32_t pid)
{
    const char *folder = report_format(report, "/proc/%d/root/tmp/", pid);
    struct stat theirs;
    struct stat ours;
    bool is_another =
        stat(folder, &theirs) == 0 && (stat("/tmp", &ours) != 0 || !is_same_file(&theirs, &ours));
    return is_another ? folder : "";
}

static void name_location(const struct jit_set *jit, struct location *location)
{
    for (enum jit_kind kind = 0; kind < JIT_KIND_COUNT; kind++) {
        const struct jit_file *file = jit_set_file_of(jit, location->owner, kind);
        bool is_ambiguous;
        const struct span *span = file ? jit_file_find(file, location->address, NULL, &is_ambiguous) : NULL;
        if (!span)
            continue;
        if (!is_ambiguous) {
            location->kind = LOCATION_JIT;
            location->owner = (uint32_t)(file - jit->files.items);
            location->address = pair_key(span->value, (uint32_t)(location->address - span->start));
        }
        return;
    }
}

int generated_code_name(struct session *session, int32_t pid, struct error *err)
{
    struct raw_stacks *raw = &session->raw;
    if (!has_anonymous_location(raw))
        return 0;
    session->jit.recording_path = first_folder(session->report, pid);
    session->jit.clock =
        (struct recording_clock){.wall_start = clock_now(CLOCK_REALTIME), .is_this_host = true};
    if (!processes_index(&session->processes))
        return error_memory(err);
    if (jit_set_match(&session->jit, err) || jit_set_align(&session->jit, err))
        return -1;
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        if (raw->locations.items[i].kind == LOCATION_ANONYMOUS)
            name_location(&session->jit, &raw->locations.items[i]);
    }
    return 0;
}
