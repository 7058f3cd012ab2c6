/* An exec names the process, and then maps the program, its loader and the vDSO. A process that only renames
 * itself has those already. */
#include "libsym/input/perf/recording.h"

#include "formats/base/text.h"

enum {
    /* An executable stack and a program of several segments may come before the loader. */
    MOST_MAPPINGS_OF_EXEC = 8,
};

/* A process's latest change of name, while that may still turn out to be an exec. */
struct candidate {
    struct change *change; /* or NULL */
    uint32_t mappings;     /* since */
};

static bool flags_execs(const struct recording *recording)
{
    for (uint32_t i = 0; i < recording->changes.count; i++) {
        if (recording->changes.items[i].kind == CHANGE_EXEC)
            return true;
    }
    return false;
}

static bool is_mapped_only_by_exec(const struct recording *recording, const struct mapping *mapping)
{
    if (mapping->module == NO_INDEX)
        return false;
    const struct module *module = &recording->session->modules.modules.items[mapping->module];
    return text_starts_with(module->path, "[vdso") ||
           (text_starts_with(module->name, "ld-") && strstr(module->name, ".so"));
}

static void follow_candidate(const struct recording *recording, struct candidate *candidate,
                             const struct change *change)
{
    if (!candidate->change)
        return;
    bool goes_on = change->kind == CHANGE_MAPPING && change->tid == change->pid &&
                   candidate->mappings < MOST_MAPPINGS_OF_EXEC;
    if (!goes_on)
        candidate->change = NULL;
    else if (candidate->mappings++ > 0 && is_mapped_only_by_exec(recording, &change->mapping))
        candidate->change->kind = CHANGE_EXEC;
}

bool perf_find_unflagged_execs(struct recording *recording)
{
    if (flags_execs(recording))
        return true;
    VECTOR(struct candidate) candidates = {0};
    struct index_map by_pid = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < recording->changes.count; i++) {
        struct change *change = &recording->changes.items[i];
        uint32_t latest = index_map_get(&by_pid, (uint32_t)change->pid, 0);
        if (latest < candidates.count)
            follow_candidate(recording, &candidates.items[latest], change);
        /* What perf says of a process that is already running has the same order, and the time 0. */
        if (change->kind == CHANGE_NAME && change->pid == change->tid && change->time)
            ok = index_map_put(&by_pid, (uint32_t)change->pid, 0, candidates.count) &&
                 vector_push(&candidates, (struct candidate){.change = change});
    }
    vector_free(&candidates);
    index_map_free(&by_pid);
    return ok;
}
