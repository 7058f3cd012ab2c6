/* Compares a file's dates and addresses with a process's life and mappings. */
#include "libsym/jit/fit.h"

#include "libsym/jit/votes.h"

enum {
    MOST_ENTRIES_CHECKED = 512,
};

int32_t jit_inner_pid(const struct jit_set *set, uint32_t index)
{
    const struct process *process = &set->table->processes.items[index];
    int32_t pid = jit_pid_from_path(string_text(set->table->strings, process->dump_path), JIT_DUMP);
    return pid ? pid : process->facts.pid;
}

/* A copy makes a file look newer, so only a dump's header can show that it is from a later run. */
static const char *refuse_by_date(const struct jit_set *set, const struct jit_file *file,
                                  const struct profile_process *process)
{
    uint64_t created = file->kind == JIT_DUMP ? jit_header_wall_time(file) : 0;
    uint64_t written =
        file->kind == JIT_DUMP || file->is_named ? created : nanoseconds_of(file->file.status.st_mtim);
    uint64_t offset = (uint64_t)set->clock.wall_offset;
    if (!set->clock.knows_wall_clock)
        return NULL;
    if (written && process->start_time && time_difference(process->start_time + offset, written) > DATE_SLACK)
        return "it was written before the process started";
    if (created && process->end_time != NO_TIME &&
        time_difference(created, process->end_time + offset) > DATE_SLACK)
        return "it was written after the process ended";
    return NULL;
}

struct fit jit_fit(const struct jit_set *set, const struct jit_file *file, uint32_t index)
{
    const struct process *process = &set->table->processes.items[index];
    struct fit fit = {0};
    uint32_t stride = file->codes.count / MOST_ENTRIES_CHECKED + 1;
    /* A map with the right pid may start with any number of an earlier process's lines. */
    bool has_its_pid = file->pid == process->facts.pid || file->pid == jit_inner_pid(set, index);
    for (uint32_t i = 0; i < file->codes.count; i += has_its_pid && !fit.inside ? 1 : stride) {
        struct moment end = moment_at(NO_TIME);
        const struct mapping *mapping =
            processes_find_mapping(set->table, index, file->codes.items[i].address, &end);
        fit.inside += mapping && mapping_holds_jit_code(mapping);
        fit.outside += !mapping;
    }
    fit.refusal = refuse_by_date(set, file, &process->facts);
    if (!fit.refusal && process->has_anonymous_code && fit.inside == 0 && fit.outside > 0)
        fit.refusal = "its code is where the process had none";
    return fit;
}
