/* Holds the files of a set, gathers the evidence on their clocks, and reports on them. */
#include "libsym/jit/jit_set.h"

#define LONGEST_TICK 1e6 /* nanoseconds */
#define YEAR_2001_IN_MICROSECONDS UINT64_C(1000000000000000)
#define YEAR_2096_IN_MICROSECONDS UINT64_C(4000000000000000)

int jit_set_add_named(struct jit_set *set, struct jit_file description, struct error *err)
{
    if (!vector_push(&set->files, description))
        return error_memory(err);
    return jit_file_read(vector_last(&set->files), set->options->layout, err)
               ? error_in_file(err, description.path)
               : 0;
}

uint64_t jit_header_wall_time(const struct jit_file *dump)
{
    uint64_t time = dump->header.time;
    bool is_date = time >= YEAR_2001_IN_MICROSECONDS && time < YEAR_2096_IN_MICROSECONDS;
    return is_date && !dump->opened_time ? time * 1000 : 0;
}

static const struct timeline *code_of_dump(const void *set, uint32_t process)
{
    const struct jit_file *dump = jit_set_file_of(set, process, JIT_DUMP);
    return dump ? &dump->timeline : NULL;
}

static const struct timeline *code_of_map(const void *set, uint32_t process)
{
    const struct jit_file *map = jit_set_file_of(set, process, JIT_MAP);
    return map ? &map->timeline : NULL;
}

/* It costs nothing after the first time. False when memory runs out. */
static bool trace_dumps_ever(struct jit_set *set)
{
    set->dumps_ever.ignores_time = true;
    return lineage_extend(&set->dumps_ever, set->table, code_of_dump, set);
}

static bool may_be_inherited(const struct jit_set *set, uint32_t process, uint64_t address)
{
    const struct jit_file *dump =
        jit_set_file_of(set, set->table->processes.items[process].forked_from, JIT_DUMP);
    struct moment end = moment_at(NO_TIME);
    return (dump && timeline_find(&dump->timeline, address, &end)) ||
           lineage_next_heir(&set->dumps_ever, set->table, process, address) != 0;
}

bool jit_set_observe(struct jit_set *set, uint32_t process, uint64_t time, uint64_t address)
{
    const struct jit_file *dump = jit_set_file_of(set, process, JIT_DUMP);
    if (!dump || dump->timeline.boundaries.count == 0 || address < dump->timeline.boundaries.items[0] ||
        address >= *vector_last(&dump->timeline.boundaries))
        return true;
    if (!trace_dumps_ever(set))
        return false;
    /* V8 also logs code that is part of its binary, long after that first ran. */
    struct moment moment = moment_at(time);
    const struct mapping *mapping = processes_find_mapping(set->table, process, address, &moment);
    if ((mapping && !mapping_holds_jit_code(mapping)) || may_be_inherited(set, process, address))
        return true;
    return vector_push(&set->processes.items[process].evidence.sightings, (struct sighting){time, address});
}

static const struct clock_evidence *complete_evidence(struct jit_set *set, const struct jit_file *dump)
{
    const struct process *process = &set->table->processes.items[dump->process];
    struct clock_evidence *evidence = &set->processes.items[dump->process].evidence;
    evidence->is_monotonic = set->clock.is_monotonic;
    evidence->mapped_time = process->dump_time;
    evidence->process_start = process->facts.start_time;
    evidence->process_end = process->facts.end_time == NO_TIME ? 0 : process->facts.end_time;
    evidence->process_samples = process->samples;
    evidence->ticks = set->clock.ticks;
    if (dump->packing.tick_length > 0 && dump->packing.tick_length < LONGEST_TICK)
        evidence->ticks.nominal_length = dump->packing.tick_length;
    else if (dump->header.flags & JITDUMP_FLAG_TICKS)
        evidence->ticks.nominal_length =
            jit_clock_nominal_tick(set->clock.processor, set->clock.is_this_host);
    int64_t header_time = (int64_t)jit_header_wall_time(dump) - set->clock.wall_offset;
    if (set->clock.knows_wall_clock && jit_header_wall_time(dump) && header_time > 0)
        evidence->header_time = (uint64_t)header_time;
    /* A date in whole seconds was rounded down by a copy. */
    int64_t modified_time =
        time_difference(nanoseconds_of(dump->file.status.st_mtim), 0) - set->clock.wall_offset;
    if (set->clock.knows_wall_clock && dump->file.status.st_mtim.tv_nsec && modified_time > 0)
        evidence->modified_time = (uint64_t)modified_time;
    return evidence;
}

/* An offset that is given still leaves the length of a tick to be worked out. */
static bool align_dump(struct jit_set *set, struct jit_file *dump)
{
    struct jit_clock *clock = &dump->clock;
    if (!jit_clock_solve(dump, complete_evidence(set, dump), clock))
        return false;
    if (!set->clock.has_times)
        clock->doubt = UINT64_MAX;
    if (set->options->has_clock_offset || dump->packing.has_clock_offset) {
        clock->offset =
            set->options->has_clock_offset ? set->options->clock_offset : dump->packing.clock_offset;
        clock->basis = "--clock-offset";
        clock->doubt = 0;
    }
    jit_clock_apply(clock, &dump->timeline);
    return true;
}

int jit_set_align(struct jit_set *set, struct error *err)
{
    for (uint32_t i = 0; i < set->files.count; i++) {
        struct jit_file *file = &set->files.items[i];
        if (file->process == NO_INDEX)
            continue;
        if (file->is_view) {
            file->clock = set->files.items[file->whole].clock;
            jit_clock_apply(&file->clock, &file->timeline);
            continue;
        }
        if (file->kind == JIT_DUMP && !align_dump(set, file))
            return error_memory(err);
        jit_report_file(set->report, file, set->table->processes.items[file->process].facts.pid);
    }
    for (uint32_t i = 0; i < set->processes.count; i++) {
        const struct jit_file *dump = jit_set_file_of(set, i, JIT_DUMP);
        set->processes.items[i].has_lost_names =
            dump ? jit_file_has_losses(dump) || jit_file_ends_at_flush(dump)
                 : jit_set_lost_names(set, set->table->processes.items[i].forked_from);
    }
    bool ok = trace_dumps_ever(set) && lineage_extend(&set->dumps_at_fork, set->table, code_of_dump, set) &&
              lineage_extend(&set->maps, set->table, code_of_map, set);
    return ok ? 0 : error_memory(err);
}

void jit_set_free(struct jit_set *set)
{
    for (uint32_t i = 0; i < set->files.count; i++)
        jit_file_free(&set->files.items[i]);
    for (uint32_t i = 0; i < set->processes.count; i++)
        vector_free(&set->processes.items[i].evidence.sightings);
    vector_free(&set->files);
    vector_free(&set->processes);
    lineage_free(&set->dumps_ever);
    lineage_free(&set->dumps_at_fork);
    lineage_free(&set->maps);
}
