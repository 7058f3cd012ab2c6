/* Gives processes their dumps and maps. A pid proposes a pair, and jit_fit must then agree. */

#include "libsym/jit/fit.h"
#include "libsym/jit/search.h"

struct matcher {
    struct jit_set *set;
    struct jit_search search;
    struct index_map processes_by_pid; /* successive scopes hold those with one pid, outer or inner */
    struct index_map file_by_inode;    /* holds those that were tried */
    bool out_of_memory;
};

static const struct process *process_at(const struct matcher *matcher, uint32_t process)
{
    return &matcher->set->table->processes.items[process];
}

static bool lacks(const struct matcher *matcher, uint32_t process, enum jit_kind kind)
{
    return !jit_set_file_of(matcher->set, process, kind);
}

static void bind_file(struct matcher *matcher, struct jit_file *file, uint32_t process)
{
    matcher->set->processes.items[process].files[file->kind] = (uint32_t)(file - matcher->set->files.items);
    if (file->process == NO_INDEX)
        file->process = process;
    report_trace(matcher->set->report, "pid %d: %s: used", process_at(matcher, process)->facts.pid,
                 file->path);
}

static void index_pid(struct matcher *matcher, int32_t pid, uint32_t process)
{
    uint32_t scope = 0;
    while (index_map_get(&matcher->processes_by_pid, (uint32_t)pid, scope) != NO_INDEX)
        scope++;
    matcher->out_of_memory |= !index_map_put(&matcher->processes_by_pid, (uint32_t)pid, scope, process);
}

static void index_processes(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    for (uint32_t i = 0; i < set->table->processes.count; i++) {
        matcher->out_of_memory |=
            !vector_push(&set->processes, (struct jit_process){.files = {NO_INDEX, NO_INDEX}});
        int32_t pid = process_at(matcher, i)->facts.pid;
        index_pid(matcher, pid, i);
        if (jit_inner_pid(set, i) != pid)
            index_pid(matcher, jit_inner_pid(set, i), i);
    }
}

/* Where addresses cannot tell two processes apart, the one that announced a dump, or ran, is preferred. */
static uint64_t score_of(const struct matcher *matcher, struct fit fit, uint32_t index)
{
    const struct process *process = process_at(matcher, index);
    return (uint64_t)fit.inside << 2 | (process->dump_path != EMPTY_STRING) << 1 | (process->samples > 0);
}

/* An exec truncates a dump, so it is one process's, but appends to a map, so that may serve several.
 * Returns why the file was refused, if some process with its pid had no such file. */
static const char *match_by_pid(struct matcher *matcher, struct jit_file *file)
{
    const char *refusal = NULL;
    uint32_t best = NO_INDEX;
    uint64_t best_score = 0;
    uint32_t process;
    for (uint32_t scope = 0;
         (process = index_map_get(&matcher->processes_by_pid, (uint32_t)file->pid, scope)) != NO_INDEX;
         scope++) {
        if (!lacks(matcher, process, file->kind))
            continue;
        struct fit fit = jit_fit(matcher->set, file, process);
        if (fit.refusal) {
            refusal = fit.refusal;
        } else if (file->kind == JIT_MAP && fit.inside) {
            bind_file(matcher, file, process);
        } else if (score_of(matcher, fit, process) >= best_score) {
            best = process;
            best_score = score_of(matcher, fit, process);
        }
    }
    if (file->process == NO_INDEX && best != NO_INDEX && !(refusal && best_score < 2))
        bind_file(matcher, file, best);
    return refusal;
}

/* For a file whose pid is unknown or means nothing here. Address randomisation makes a fit good evidence,
 * but forked children share their parent's addresses, so it must be the only one. */
static void match_by_address(struct matcher *matcher, struct jit_file *file)
{
    uint32_t only = NO_INDEX;
    for (uint32_t process = 0; process < matcher->set->processes.count; process++) {
        if (!process_at(matcher, process)->maps_anonymous_code || !lacks(matcher, process, file->kind))
            continue;
        struct fit fit = jit_fit(matcher->set, file, process);
        if (fit.refusal || fit.inside <= fit.outside)
            continue;
        if (only != NO_INDEX)
            return;
        only = process;
    }
    if (only != NO_INDEX)
        bind_file(matcher, file, only);
}

static void remember_inode(struct matcher *matcher, const struct stat *status)
{
    matcher->out_of_memory |=
        !index_map_put(&matcher->file_by_inode, status->st_ino, (uint32_t)status->st_dev, 0);
}

/* NULL if the file is not there, cannot be read, or was met before under any name. */
static struct jit_file *load_new_file(struct matcher *matcher, const char *path, enum jit_kind kind)
{
    struct jit_set *set = matcher->set;
    struct stat status;
    if (stat(path, &status)) {
        report_trace(set->report, "%s: not there", path);
        return NULL;
    }
    if (index_map_get(&matcher->file_by_inode, status.st_ino, (uint32_t)status.st_dev) != NO_INDEX)
        return NULL;
    remember_inode(matcher, &status);
    report_add_found_file(set->report, &status);
    struct jit_file file = {.path = report_format(set->report, "%s", path), .kind = kind};
    struct error err;
    if (file_map(path, &file.file, &err) || jit_file_read(&file, set->options->layout, &err))
        report_warn(set->report, WARNING_JIT_FILE_UNREADABLE, "%s: %s", path, err.message);
    else if (vector_push(&set->files, file))
        return vector_last(&set->files);
    else
        matcher->out_of_memory = true;
    jit_file_free(&file);
    return NULL;
}

struct refused {
    const char *path;
    const char *reason;
};

static void try_path(struct matcher *matcher, const char *path, enum jit_kind kind, struct refused *refused)
{
    struct jit_file *file = load_new_file(matcher, path, kind);
    if (!file)
        return;
    const char *reason = match_by_pid(matcher, file);
    if (file->process != NO_INDEX)
        return;
    *refused = (struct refused){file->path, reason ? reason : "it holds another pid"};
    report_trace(matcher->set->report, "%s: refused: %s", path, refused->reason);
}

static void search_for_process(struct matcher *matcher, uint32_t index, enum jit_kind kind)
{
    struct jit_set *set = matcher->set;
    const struct process *process = process_at(matcher, index);
    struct refused refused = {0};
    if (kind == JIT_DUMP && process->dump_path != EMPTY_STRING && lacks(matcher, index, kind))
        try_path(matcher, string_text(set->table->strings, process->dump_path), kind, &refused);
    const int32_t pids[] = {jit_inner_pid(set, index), process->facts.pid};
    for (size_t i = 0; i < COUNT_OF(pids); i++) {
        for (uint32_t at = jit_search_first(&matcher->search, kind, pids[i]);
             at != NO_INDEX && lacks(matcher, index, kind); at = matcher->search.candidates.items[at].next)
            try_path(matcher, matcher->search.candidates.items[at].path, kind, &refused);
    }
    if (refused.path && lacks(matcher, index, kind))
        report_warn(set->report, WARNING_JIT_FILE_STALE,
                    "%s is from another process than this run's pid %d, and is not used: %s", refused.path,
                    process->facts.pid, refused.reason);
}

static void match_named_files(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    for (uint32_t i = 0; i < set->files.count; i++) {
        remember_inode(matcher, &set->files.items[i].file.status);
        match_by_pid(matcher, &set->files.items[i]);
    }
    for (uint32_t i = 0; i < set->files.count; i++) {
        struct jit_file *file = &set->files.items[i];
        if (file->process == NO_INDEX)
            match_by_address(matcher, file);
        if (file->process != NO_INDEX)
            continue;
        const char *reason = match_by_pid(matcher, file);
        if (reason)
            report_warn(set->report, WARNING_JIT_FILE_STALE,
                        "%s is from another process than this run's pid %d, and is not used: %s", file->path,
                        file->pid, reason);
        else
            report_warn(set->report, WARNING_JIT_FILE_UNMATCHED,
                        "%s fits no process of the recording, and is not used", file->path);
    }
}

static void find_other_files(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    matcher->out_of_memory |= !jit_search_list(&matcher->search, set->recording_path, &set->options->folders);
    for (uint32_t i = 0; i < set->processes.count; i++) {
        const struct process *process = process_at(matcher, i);
        if (!process->has_anonymous_code && process->dump_path == EMPTY_STRING &&
            !process->has_unmapped_samples)
            continue;
        search_for_process(matcher, i, JIT_DUMP);
        search_for_process(matcher, i, JIT_MAP);
    }
}

int jit_set_match(struct jit_set *set, struct error *err)
{
    struct matcher matcher = {.set = set};
    index_processes(&matcher);
    if (!matcher.out_of_memory) {
        match_named_files(&matcher);
        find_other_files(&matcher);
    }
    jit_search_free(&matcher.search);
    index_map_free(&matcher.processes_by_pid);
    index_map_free(&matcher.file_by_inode);
    return matcher.out_of_memory ? error_memory(err) : 0;
}
