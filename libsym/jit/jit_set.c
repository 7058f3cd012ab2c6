/* Holds the files of a set, gathers the evidence on their clocks, and reports on them. */
#include "libsym/jit/jit_set.h"

#include <inttypes.h>

#include "libsym/jit/votes.h"

#define YEAR_2001_IN_MICROSECONDS UINT64_C(1000000000000000)
#define YEAR_2096_IN_MICROSECONDS UINT64_C(4000000000000000)
#define HOUR INT64_C(3600000000000)
/* An estimate that is vaguer than this may give reused addresses the wrong name often enough to matter. */
#define TOLERABLE_DOUBT UINT64_C(100000000)

int jit_set_add_named(struct jit_set *set, const struct input *input, struct error *err)
{
    struct jit_file file = {
        .path = input->path,
        .kind = input->kind == INPUT_JITDUMP ? JIT_DUMP : JIT_MAP,
        .is_named = true,
        .file = input->file,
    };
    if (!vector_push(&set->files, file))
        return error_memory(err);
    return jit_file_read(vector_last(&set->files), set->options->layout, err)
               ? error_in_file(err, input->path)
               : 0;
}

uint64_t jit_header_wall_time(const struct jit_file *dump)
{
    uint64_t time = dump->header.time;
    bool is_on_records_clock = llabs(time_difference(time, dump->first_time)) < HOUR;
    bool is_date = time >= YEAR_2001_IN_MICROSECONDS && time < YEAR_2096_IN_MICROSECONDS;
    return is_date && !is_on_records_clock ? time * 1000 : 0;
}

bool jit_set_observe(struct jit_set *set, uint32_t process, uint64_t time, uint64_t address)
{
    const struct jit_file *dump = jit_set_file_of(set, process, JIT_DUMP);
    if (!dump || dump->timeline.boundaries.count == 0 || address < dump->timeline.boundaries.items[0] ||
        address >= *vector_last(&dump->timeline.boundaries))
        return true;
    /* V8 also logs code that is part of its binary, long after that first ran. */
    struct moment moment = moment_at(time);
    const struct mapping *mapping = processes_find_mapping(set->table, process, address, &moment);
    if (mapping && mapping->module != NO_INDEX)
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
    int64_t header_time = (int64_t)jit_header_wall_time(dump) - set->clock.wall_offset;
    if (set->clock.knows_wall_clock && jit_header_wall_time(dump) && header_time > 0)
        evidence->header_time = (uint64_t)header_time;
    return evidence;
}

static bool align_dump(struct jit_set *set, struct jit_file *dump)
{
    if (set->options->has_clock_offset)
        dump->clock = (struct jit_clock){.offset = set->options->clock_offset, .basis = "--clock-offset"};
    else if (!jit_clock_solve(dump, complete_evidence(set, dump), &dump->clock))
        return false;
    for (uint32_t i = 0; i < dump->timeline.spans.count; i++) {
        struct span *span = &dump->timeline.spans.items[i];
        span->time = jit_clock_convert(&dump->clock, span->time);
    }
    return true;
}

static void report_dump(struct report *report, const struct jit_file *dump)
{
    const struct jitdump_contents *contents = &dump->contents;
    if (contents->layouts & JIT_LAYOUT_WIDE_TID)
        report_note(report, "%s: read in the %s layout", dump->path, jit_layout_name(contents->layouts));
    if (dump->clock.offset)
        report_note(report, "%s: on another clock than the samples; moved by %+.6f s, going by %s",
                    dump->path, (double)dump->clock.offset / 1e9, dump->clock.basis);
    if (dump->reuses_addresses && dump->clock.doubt > TOLERABLE_DOUBT)
        report_warn(report, WARNING_JIT_CLOCK_UNCERTAIN,
                    "%s reuses addresses, and the evidence does not fix its clock to within 0.1 s",
                    dump->path);
    if (contents->cut_bytes)
        report_warn(report, WARNING_JITDUMP_TRUNCATED,
                    "%s ends within a record, after %" PRIu64 " functions, so its newest are lost",
                    dump->path, contents->counts[JITDUMP_LOAD]);
}

static void report_file(struct jit_set *set, const struct jit_file *file)
{
    struct report_jit_file entry = {
        .path = file->path,
        .is_dump = file->kind == JIT_DUMP,
        .pid = set->table->processes.items[file->process].facts.pid,
        .layout = file->contents.layouts,
        .loads = file->kind == JIT_DUMP ? file->contents.counts[JITDUMP_LOAD] : file->codes.count,
        .clock_offset = file->clock.offset,
        .clock_basis = file->clock.basis,
    };
    report_add_jit_file(set->report, entry);
    if (file->kind == JIT_DUMP)
        report_dump(set->report, file);
    if (file->skipped_lines)
        report_warn(set->report, WARNING_MAP_DAMAGED, "%s: lines skipped: %" PRIu64 ", from line %" PRIu64,
                    file->path, file->skipped_lines, file->first_skipped_line);
}

int jit_set_align(struct jit_set *set, struct error *err)
{
    for (uint32_t i = 0; i < set->files.count; i++) {
        struct jit_file *file = &set->files.items[i];
        if (file->process == NO_INDEX)
            continue;
        if (file->kind == JIT_DUMP && !align_dump(set, file))
            return error_memory(err);
        report_file(set, file);
    }
    return 0;
}

void jit_set_free(struct jit_set *set)
{
    for (uint32_t i = 0; i < set->files.count; i++)
        jit_file_free(&set->files.items[i]);
    for (uint32_t i = 0; i < set->processes.count; i++)
        vector_free(&set->processes.items[i].evidence.sightings);
    vector_free(&set->files);
    vector_free(&set->processes);
}
