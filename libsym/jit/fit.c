/* Compares a file's dates and addresses with a process's life and mappings. */
#include "libsym/jit/match.h"

#include <sys/param.h>

#include "formats/base/sort.h"

enum {
    MOST_ENTRIES_CHECKED = 512,
};

static const char too_early[] = "it was written before the process started";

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
        return too_early;
    if (created && process->end_time != NO_TIME &&
        time_difference(created, process->end_time + offset) > DATE_SLACK)
        return "it was written after the process ended";
    return NULL;
}

static uint32_t stride_of(const struct jit_file *file)
{
    return file->codes.count / MOST_ENTRIES_CHECKED + 1;
}

/* A map with the right pid may start with any number of an earlier process's lines. */
static struct fit place_entries(const struct jit_set *set, const struct jit_file *file, uint32_t process,
                                bool has_its_pid)
{
    struct fit fit = {0};
    for (uint32_t i = 0; i < file->codes.count; i += has_its_pid && !fit.inside ? 1 : stride_of(file)) {
        struct moment end = moment_at(NO_TIME);
        const struct mapping *mapping =
            processes_find_mapping(set->table, process, file->codes.items[i].address, &end);
        fit.inside += mapping && mapping_holds_jit_code(mapping);
        fit.in_files += mapping && !mapping_holds_jit_code(mapping);
        fit.outside += !mapping;
    }
    return fit;
}

/* Addresses in files say little, since a program that is not position-independent has the same in every run.
 * So for a map that has no others, the date of the recording's own file is better than none. */
static bool is_older_than_recording(const struct jit_set *set, const struct jit_file *map,
                                    const struct profile_process *process)
{
    return !map->is_named && process->start_time &&
           time_difference(set->clock.wall_start, nanoseconds_of(map->file.status.st_mtim)) > DATE_SLACK;
}

struct fit jit_fit(const struct jit_set *set, const struct jit_file *file, uint32_t index)
{
    const struct process *process = &set->table->processes.items[index];
    struct fit fit = place_entries(set, file, index, true);
    fit.refusal = refuse_by_date(set, file, &process->facts);
    if (!set->clock.knows_wall_clock && jit_fit_is_in_files(file, fit) &&
        is_older_than_recording(set, file, &process->facts))
        fit.refusal = too_early;
    if (!fit.refusal && process->has_anonymous_code && fit.inside == 0 && fit.outside > 0)
        fit.refusal = "its code is where the process had none";
    return fit;
}

bool jit_fit_list_mappers(const struct process_table *table, struct timeline *mappers)
{
    for (uint32_t i = 0; i < table->processes.count; i++) {
        const struct process *process = &table->processes.items[i];
        for (uint32_t j = 0; process->has_anonymous_code && j < process->space.mappings.count; j++) {
            const struct mapping *mapping = &process->space.mappings.items[j];
            if ((mapping_holds_jit_code(mapping) || process->forked_from != NO_INDEX) &&
                !vector_push(&mappers->spans, (struct span){i + 1, mapping->start, mapping->end, i}))
                return false;
        }
    }
    return timeline_index(mappers);
}

/* The search for the process that a file's addresses fit best. */
struct contest {
    const struct jit_set *set;
    const struct jit_file *file;
    const struct timeline *mappers;
    uint64_t probes[MOST_ENTRIES_CHECKED]; /* an entry from each stretch that has the same mappers */
    uint32_t probe_count;
    uint32_t most_inside;    /* no process can have more */
    uint32_t most_inherited; /* nor can a child that was passed over, unless its parent does as well */
    uint32_t best;
    uint32_t best_inside;
    bool has_rival;
};

static void choose_probes(struct contest *contest)
{
    uint32_t last_stretch = NO_INDEX;
    for (uint32_t i = 0; i < contest->file->codes.count; i += stride_of(contest->file)) {
        uint64_t address = contest->file->codes.items[i].address;
        struct moment end = moment_at(NO_TIME);
        if (!timeline_find(contest->mappers, address, &end))
            continue;
        contest->most_inside++;
        uint32_t stretch = vector_count_up_to(&contest->mappers->boundaries, address);
        if (stretch != last_stretch)
            contest->probes[contest->probe_count++] = address;
        last_stretch = stretch;
    }
}

/* The first process from `first` on that mapped any of the entries; past the last process if none did. */
static uint64_t next_mapper(const struct contest *contest, uint64_t first)
{
    struct moment moment = moment_at(first);
    for (uint32_t i = 0; i < contest->probe_count; i++)
        timeline_find(contest->mappers, contest->probes[i], &moment);
    return moment.until - 1;
}

static void weigh_process(struct contest *contest, uint32_t index)
{
    const struct process *process = &contest->set->table->processes.items[index];
    const char *refusal = refuse_by_date(contest->set, contest->file, &process->facts);
    if (!process->has_anonymous_code || refusal == too_early || (refusal && !process->has_forked))
        return;
    struct fit fit = place_entries(contest->set, contest->file, index, false);
    /* A child may outlive it, or keep code that it has since mapped a file over. */
    uint32_t inherited = MIN(fit.inside + fit.in_files, contest->most_inside);
    if (process->has_forked && inherited > fit.outside && (refusal || inherited > fit.inside))
        contest->most_inherited = MAX(contest->most_inherited, inherited);
    if (refusal || fit.inside <= fit.outside || fit.inside < contest->best_inside)
        return;
    if (fit.inside == contest->best_inside) {
        contest->has_rival |= !processes_descends_from(contest->set->table, index, contest->best);
        return;
    }
    contest->best = index;
    contest->best_inside = fit.inside;
    contest->has_rival = false;
}

static bool has_winner(const struct contest *contest)
{
    return contest->best != NO_INDEX && !contest->has_rival &&
           !jit_set_file_of(contest->set, contest->best, contest->file->kind);
}

static void run_contest(struct contest *contest, bool weighs_all)
{
    contest->best = NO_INDEX;
    contest->best_inside = 0;
    for (uint64_t process = 0; contest->best_inside < contest->most_inside || has_winner(contest);
         process++) {
        if (!weighs_all)
            process = next_mapper(contest, process);
        if (process >= contest->set->processes.count)
            break;
        weigh_process(contest, (uint32_t)process);
    }
}

/* A process that mapped none of the entries has them as its parent did, so it is weighed only where it may
 * do better than its parent. */
uint32_t jit_fit_by_address(const struct jit_set *set, const struct timeline *mappers,
                            const struct jit_file *file)
{
    struct contest contest = {.set = set, .file = file, .mappers = mappers};
    choose_probes(&contest);
    run_contest(&contest, false);
    if (contest.most_inherited && contest.most_inherited >= contest.best_inside)
        run_contest(&contest, true);
    return has_winner(&contest) ? contest.best : NO_INDEX;
}
