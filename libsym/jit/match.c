/* Gives processes their dumps and maps. A file is first matched by its pid. Pids are reused, so jit_fit then
 * checks its dates and addresses. */
#include "libsym/jit/match.h"

#include "formats/base/sort.h"

enum {
    SCORE_SAMPLED = 1,
    SCORE_ANNOUNCED_DUMP = 2,
    SCORE_ENTRY_INSIDE = 4,
};

struct matcher {
    struct jit_set *set;
    struct jit_search search;
    struct index_map processes_by_pid; /* successive scopes hold those with one pid, outer or inner */
    struct index_map count_by_pid;
    struct index_map file_by_inode; /* holds those that were tried */
    struct timeline mappers;        /* listed when a file is first matched by address */
    const char *hindrance; /* why a path could not be looked at, in the search for the process in hand */
    bool out_of_memory;
};

static const struct process *process_at(const struct matcher *matcher, uint32_t process)
{
    return &matcher->set->table->processes.items[process];
}

/* The pid that the process saw itself as, which differs from perf's inside a pid namespace. */
static int32_t inner_pid(const struct matcher *matcher, uint32_t index)
{
    const struct process *process = process_at(matcher, index);
    int32_t pid = jit_pid_from_path(string_text(matcher->set->table->strings, process->dump_path), JIT_DUMP);
    return pid ? pid : process->facts.pid;
}

/* The process of that rank among those with this pid, outer or inner; NO_INDEX past the last. */
static uint32_t with_pid(const struct matcher *matcher, int64_t pid, uint32_t rank)
{
    return index_map_get(&matcher->processes_by_pid, (uint32_t)pid, rank);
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
    uint32_t count = index_map_get(&matcher->count_by_pid, (uint32_t)pid, 0);
    uint32_t scope = count == NO_INDEX ? 0 : count;
    matcher->out_of_memory |= !index_map_put(&matcher->processes_by_pid, (uint32_t)pid, scope, process) ||
                              !index_map_put(&matcher->count_by_pid, (uint32_t)pid, 0, scope + 1);
}

static void index_processes(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    for (uint32_t i = 0; i < set->table->processes.count; i++) {
        matcher->out_of_memory |=
            !vector_push(&set->processes, (struct jit_process){.files = {NO_INDEX, NO_INDEX}});
        int32_t pid = process_at(matcher, i)->facts.pid;
        index_pid(matcher, pid, i);
        if (inner_pid(matcher, i) != pid)
            index_pid(matcher, inner_pid(matcher, i), i);
    }
}

/* Where addresses cannot tell two processes apart, the one that announced a dump, or ran, is preferred. */
static uint64_t score_of(const struct matcher *matcher, struct fit fit, uint32_t index)
{
    const struct process *process = process_at(matcher, index);
    return (uint64_t)fit.inside * SCORE_ENTRY_INSIDE +
           (process->dump_path != EMPTY_STRING ? SCORE_ANNOUNCED_DUMP : 0) +
           (process->samples ? SCORE_SAMPLED : 0);
}

/* An exec truncates a dump, so it is one process's, but appends to a map, so that may serve several.
 * Returns why the file was refused, if some process with its pid had no such file. */
static const char *match_by_pid(struct matcher *matcher, struct jit_file *file, bool needs_proof)
{
    const char *refusal = NULL;
    uint32_t best = NO_INDEX;
    uint64_t best_score = 0;
    for (uint32_t rank = 0, process; (process = with_pid(matcher, file->pid, rank)) != NO_INDEX; rank++) {
        if (!lacks(matcher, process, file->kind))
            continue;
        struct fit fit = jit_fit(matcher->set, file, process);
        if (fit.refusal) {
            refusal = fit.refusal;
        } else if ((file->kind == JIT_MAP && fit.inside) || jit_fit_is_in_files(file, fit)) {
            bind_file(matcher, file, process);
        } else if (score_of(matcher, fit, process) >= best_score) {
            best = process;
            best_score = score_of(matcher, fit, process);
        }
    }
    bool has_proof = best_score >= SCORE_ANNOUNCED_DUMP;
    if (file->process == NO_INDEX && best != NO_INDEX && (has_proof || (!needs_proof && !refusal)))
        bind_file(matcher, file, best);
    return refusal;
}

static void remember_inode(struct matcher *matcher, const struct stat *status)
{
    matcher->out_of_memory |=
        !index_map_put(&matcher->file_by_inode, status->st_ino, (uint32_t)status->st_dev, 0);
}

/* Takes the errno of a stat that failed. */
static void note_failed_look(struct matcher *matcher, const char *path)
{
    struct report *report = matcher->set->report;
    struct error err;
    error_system(&err, "cannot be looked at");
    report_trace(report, "%s: %s", path, error_is_absent(&err) ? "not there" : err.message);
    matcher->out_of_memory |= err.code == ERROR_MEMORY;
    if (!error_is_absent(&err))
        matcher->hindrance = report_format(report, "%s: %s", path, err.message);
}

/* NULL if the file is not there, cannot be read, or was met before under any name. */
static struct jit_file *load_new_file(struct matcher *matcher, const char *path, enum jit_kind kind,
                                      bool is_expected)
{
    struct jit_set *set = matcher->set;
    struct stat status;
    if (stat(path, &status)) {
        note_failed_look(matcher, path);
        return NULL;
    }
    if (index_map_get(&matcher->file_by_inode, status.st_ino, (uint32_t)status.st_dev) != NO_INDEX)
        return NULL;
    remember_inode(matcher, &status);
    report_add_found_file(set->report, &status);
    struct jit_file file = {.path = report_format(set->report, "%s", path), .kind = kind};
    struct error err;
    if (file_map(path, &file.file, &err) || jit_file_read(&file, set->options->layout, &err)) {
        matcher->out_of_memory |= err.code == ERROR_MEMORY;
        if (is_expected)
            report_warn(set->report, WARNING_JIT_FILE_UNREADABLE, "%s: %s", path, err.message);
    } else if (vector_push(&set->files, file)) {
        return vector_last(&set->files);
    } else {
        matcher->out_of_memory = true;
    }
    jit_file_free(&file);
    return NULL;
}

struct refused {
    const char *path;
    const char *reason;
};

static void warn_of_stale(struct matcher *matcher, struct refused refused, int32_t pid)
{
    report_warn(matcher->set->report, WARNING_JIT_FILE_STALE,
                "%s is from another process than this run's pid %d, and is not used: %s", refused.path, pid,
                refused.reason);
}

static void try_path(struct matcher *matcher, const char *path, enum jit_kind kind, struct refused *refused)
{
    struct jit_file *file = load_new_file(matcher, path, kind, true);
    if (!file)
        return;
    const char *reason = match_by_pid(matcher, file, false);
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
    matcher->hindrance = NULL;
    if (kind == JIT_DUMP && process->dump_path != EMPTY_STRING && lacks(matcher, index, kind))
        try_path(matcher, string_text(set->table->strings, process->dump_path), kind, &refused);
    const int32_t pids[] = {inner_pid(matcher, index), process->facts.pid};
    for (size_t i = 0; i < COUNT_OF(pids); i++) {
        for (uint32_t at = jit_search_first(&matcher->search, kind, pids[i]);
             at != NO_INDEX && lacks(matcher, index, kind); at = matcher->search.candidates.items[at].next)
            try_path(matcher, matcher->search.candidates.items[at].path, kind, &refused);
    }
    /* A container that still runs shows its files there. */
    if (kind == JIT_DUMP && set->clock.is_this_host && pids[0] != pids[1] && lacks(matcher, index, kind))
        try_path(matcher,
                 report_format(set->report, "/proc/%d/root%s", pids[1],
                               string_text(set->table->strings, process->dump_path)),
                 kind, &refused);
    if (refused.path && lacks(matcher, index, kind))
        warn_of_stale(matcher, refused, process->facts.pid);
    if (matcher->hindrance && lacks(matcher, index, kind))
        report_warn(set->report, WARNING_JIT_FILE_UNREADABLE, "%s", matcher->hindrance);
}

static void match_unproven_or_warn(struct matcher *matcher, struct jit_file *file)
{
    struct report *report = matcher->set->report;
    const char *reason = match_by_pid(matcher, file, false);
    if (file->process != NO_INDEX || matcher->set->options->are_shared)
        return;
    if (file->file.bytes.size < JITDUMP_HEADER_SIZE && file->codes.count == 0)
        jit_report_file(report, file, file->pid);
    else if (reason)
        warn_of_stale(matcher, (struct refused){file->path, reason}, file->pid);
    else
        report_warn(report, WARNING_JIT_FILE_UNMATCHED,
                    "%s cannot be matched to a process of the recording, and is not used", file->path);
}

/* In order of pid, so that of a container's files the parent's comes first. Files of no pid go last. */
static void match_rest_by_address(struct matcher *matcher, uint32_t first_file)
{
    struct jit_set *set = matcher->set;
    VECTOR(uint64_t) order = {0};
    for (uint32_t i = first_file; i < set->files.count; i++) {
        if (set->files.items[i].process == NO_INDEX)
            matcher->out_of_memory |=
                !vector_push(&order, pair_key((uint32_t)set->files.items[i].pid - 1, i));
    }
    matcher->out_of_memory |= !vector_sort_by_key(&order);
    if (order.count && matcher->mappers.spans.count == 0)
        matcher->out_of_memory |= !jit_fit_list_mappers(set->table, &matcher->mappers);
    for (uint32_t i = 0; !matcher->out_of_memory && i < order.count; i++) {
        struct jit_file *file = &set->files.items[(uint32_t)order.items[i]];
        uint32_t best = jit_fit_by_address(set, &matcher->mappers, file);
        if (best == NO_INDEX)
            continue;
        bind_file(matcher, file, best);
        report_note(set->report, "%s: taken to be pid %d's, going by its addresses", file->path,
                    process_at(matcher, best)->facts.pid);
    }
    vector_free(&order);
}

/* A bundle says whose each of its files was. */
static void match_as_packed(struct matcher *matcher, struct jit_file *file)
{
    for (uint32_t i = 0; i < file->packing.owner_count; i++) {
        int64_t pid = file->packing.owners[i].pid;
        int64_t earlier = file->packing.owners[i].earlier;
        for (uint32_t rank = 0, process; (process = with_pid(matcher, pid, rank)) != NO_INDEX; rank++) {
            if (earlier >= 0 && process_at(matcher, process)->facts.pid == pid && earlier-- == 0 &&
                lacks(matcher, process, file->kind))
                bind_file(matcher, file, process);
        }
    }
}

static void match_named_files(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    for (uint32_t i = 0; i < set->files.count; i++) {
        remember_inode(matcher, &set->files.items[i].file.status);
        if (set->is_bundled && set->files.items[i].packing.is_packed)
            match_as_packed(matcher, &set->files.items[i]);
        else
            match_by_pid(matcher, &set->files.items[i], true);
    }
    match_rest_by_address(matcher, 0);
    for (uint32_t i = 0; i < set->files.count; i++) {
        if (set->files.items[i].process == NO_INDEX)
            match_unproven_or_warn(matcher, &set->files.items[i]);
    }
}

/* /tmp may hold years of maps, so only those of the recording's time are read. A stat that fails is left to
 * load_new_file. */
static bool may_be_of_this_run(const struct matcher *matcher, const struct jit_candidate *candidate)
{
    struct stat status;
    return !candidate->is_in_tmp || stat(candidate->path, &status) != 0 ||
           time_difference(matcher->set->clock.wall_start, nanoseconds_of(status.st_mtim)) < DATE_SLACK;
}

/* Nothing in a recording gives the pid that a process in a container put in its map's name. */
static void search_container_maps(struct matcher *matcher)
{
    uint32_t first_file = matcher->set->files.count;
    for (uint32_t i = 0; i < matcher->search.candidates.count; i++) {
        const struct jit_candidate *candidate = &matcher->search.candidates.items[i];
        if (candidate->kind == JIT_MAP && may_be_of_this_run(matcher, candidate))
            load_new_file(matcher, candidate->path, JIT_MAP, false);
    }
    match_rest_by_address(matcher, first_file);
    for (uint32_t i = first_file; i < matcher->set->files.count; i++)
        matcher->set->files.items[i].is_stray = matcher->set->files.items[i].process == NO_INDEX;
}

/* Without anonymous code, nothing shows that a process has a JIT. So a map with its pid is passed over in
 * silence, unless its entries lie in the files that the process mapped. */
static void match_stray_in_files(struct matcher *matcher, struct jit_file *map)
{
    for (uint32_t rank = 0, process; (process = with_pid(matcher, map->pid, rank)) != NO_INDEX; rank++) {
        struct fit fit = jit_fit(matcher->set, map, process);
        if (!lacks(matcher, process, JIT_MAP) || !jit_fit_is_in_files(map, fit))
            continue;
        map->is_stray = false;
        if (fit.refusal)
            warn_of_stale(matcher, (struct refused){map->path, fit.refusal}, map->pid);
        else
            bind_file(matcher, map, process);
    }
}

static void search_maps_of_files(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    for (uint32_t i = 0; i < set->processes.count; i++) {
        for (uint32_t at = jit_search_first(&matcher->search, JIT_MAP, process_at(matcher, i)->facts.pid);
             at != NO_INDEX && lacks(matcher, i, JIT_MAP); at = matcher->search.candidates.items[at].next) {
            struct jit_file *map =
                load_new_file(matcher, matcher->search.candidates.items[at].path, JIT_MAP, false);
            if (map)
                map->is_stray = true;
        }
    }
    for (uint32_t i = 0; i < set->files.count; i++) {
        if (set->files.items[i].is_stray)
            match_stray_in_files(matcher, &set->files.items[i]);
    }
}

static void find_other_files(struct matcher *matcher)
{
    struct jit_set *set = matcher->set;
    matcher->out_of_memory |= !jit_search_list(&matcher->search, set->recording_path, &set->options->folders);
    bool is_any_map_missing = false;
    for (uint32_t i = 0; i < set->processes.count; i++) {
        const struct process *process = process_at(matcher, i);
        if (!process->has_anonymous_code && process->dump_path == EMPTY_STRING &&
            !process->has_unmapped_samples)
            continue;
        search_for_process(matcher, i, JIT_DUMP);
        search_for_process(matcher, i, JIT_MAP);
        is_any_map_missing |= process->maps_anonymous_code && process->dump_path == EMPTY_STRING &&
                              lacks(matcher, i, JIT_DUMP) && lacks(matcher, i, JIT_MAP);
    }
    if (is_any_map_missing)
        search_container_maps(matcher);
    search_maps_of_files(matcher);
}

static const char *refusal_of(const struct matcher *matcher, const struct jit_file *file)
{
    const char *refusal = "no process has its pid, and its addresses single none out";
    for (uint32_t rank = 0, process; (process = with_pid(matcher, file->pid, rank)) != NO_INDEX; rank++) {
        if (!lacks(matcher, process, file->kind))
            return "the process with its pid has another such file";
        struct fit fit = jit_fit(matcher->set, file, process);
        if (fit.refusal)
            refusal = fit.refusal;
    }
    return refusal;
}

int jit_set_match(struct jit_set *set, struct error *err)
{
    struct matcher matcher = {.set = set};
    index_processes(&matcher);
    if (!matcher.out_of_memory) {
        match_named_files(&matcher);
        if (!set->is_bundled || set->options->folders.count)
            find_other_files(&matcher);
    }
    for (uint32_t i = 0; !matcher.out_of_memory && i < set->files.count; i++)
        matcher.out_of_memory = set->files.items[i].process != NO_INDEX && !jit_split_dump(set, i);
    for (uint32_t i = 0; i < set->files.count; i++) {
        if (set->files.items[i].process == NO_INDEX)
            set->files.items[i].refusal = refusal_of(&matcher, &set->files.items[i]);
    }
    timeline_free(&matcher.mappers);
    jit_search_free(&matcher.search);
    index_map_free(&matcher.processes_by_pid);
    index_map_free(&matcher.count_by_pid);
    index_map_free(&matcher.file_by_inode);
    return matcher.out_of_memory ? error_memory(err) : 0;
}
