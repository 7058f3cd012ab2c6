/* Turns a file's counters into notes and warnings. */
#include "libsym/jit/jit_set.h"

#include <inttypes.h>

#include "formats/base/text.h"

/* An estimate that is vaguer than this may give reused addresses the wrong name often enough to matter. */
#define TOLERABLE_DOUBT UINT64_C(100000000)

static void report_clock(struct report *report, const struct jit_file *dump)
{
    const struct jit_clock *clock = &dump->clock;
    if (clock->tick_length > 0)
        report_note(report, "%s: counts processor ticks; read at %.1f MHz, going by %s", dump->path,
                    1e3 / clock->tick_length, clock->tick_basis);
    else if (dump->header.flags & JITDUMP_FLAG_TICKS && clock->basis)
        report_note(report, "%s: says that it counts processor ticks, but its times are nanoseconds",
                    dump->path);
    if (clock->offset)
        report_note(report, "%s: on another clock than the samples; moved by %+.6f s, going by %s",
                    dump->path, (double)clock->offset / 1e9, clock->basis);
    if (dump->timeline.reuses_addresses && clock->doubt > TOLERABLE_DOUBT)
        report_warn(report, WARNING_JIT_CLOCK_UNCERTAIN,
                    "%s reuses addresses, and the evidence does not fix its clock to within 0.1 s",
                    dump->path);
}

static void report_damage(struct report *report, const struct jit_file *dump)
{
    const struct jitdump_contents *contents = &dump->contents;
    uint64_t lossy_gaps = contents->gaps - contents->fork_gaps;
    if (contents->fork_gaps || contents->duplicate_records || contents->spliced_records)
        report_note(report,
                    "%s: repeats some of its bytes, as after a fork; dropped %" PRIu64
                    " duplicate records and rejoined %" PRIu64,
                    dump->path, contents->duplicate_records, contents->spliced_records);
    if (contents->unknown_records)
        report_note(report, "%s: passed over %" PRIu64 " %s of unknown types", dump->path,
                    contents->unknown_records, text_plural(contents->unknown_records, "record", "records"));
    if (lossy_gaps)
        report_warn(report, WARNING_JITDUMP_DAMAGED,
                    "%s: skipped %" PRIu64 " bytes that are repeats or not records, in %" PRIu64
                    " %s from byte %" PRIu64 " on",
                    dump->path, contents->gap_bytes, contents->gaps,
                    text_plural(contents->gaps, "place", "places"), contents->first_gap_offset);
    if (dump->file.bytes.size == 0)
        report_warn(report, WARNING_JITDUMP_TRUNCATED,
                    "%s is empty, as it is when a process is killed early or leaves by os._exit", dump->path);
    else if (contents->cut_bytes)
        report_warn(report, WARNING_JITDUMP_TRUNCATED,
                    "%s ends within a record, after %" PRIu64 " functions, so its newest are lost",
                    dump->path, contents->counts[JITDUMP_LOAD]);
}

static void report_map(struct report *report, const struct jit_file *map)
{
    if (map->skipped_lines)
        report_warn(report, WARNING_MAP_DAMAGED, "%s: skipped %" PRIu64 " %s, from line %" PRIu64 " on",
                    map->path, map->skipped_lines, text_plural(map->skipped_lines, "line", "lines"),
                    map->first_skipped_line);
    if (map->is_unterminated)
        report_warn(report, WARNING_MAP_DAMAGED,
                    "%s: its last line has no end, so that name may be cut, and is marked with ...",
                    map->path);
}

void jit_report_file(struct report *report, const struct jit_file *file, int32_t pid)
{
    struct report_jit_file entry = {
        .path = file->path,
        .is_dump = file->kind == JIT_DUMP,
        .pid = pid,
        .layout = file->contents.layouts,
        .loads = file->kind == JIT_DUMP ? file->contents.counts[JITDUMP_LOAD] : file->codes.count,
        .clock_offset = file->clock.offset,
        .clock_basis = file->clock.basis,
    };
    report_add_jit_file(report, entry);
    if (file->kind == JIT_MAP) {
        report_map(report, file);
        return;
    }
    if (file->contents.layouts & JIT_LAYOUT_WIDE_TID)
        report_note(report, "%s: read in the %s layout", file->path, jit_layout_name(file->contents.layouts));
    report_clock(report, file);
    report_damage(report, file);
}

void jit_report_guesses(struct report *report, uint64_t samples, uint64_t total)
{
    if (samples)
        report_warn(report, WARNING_JIT_ADDRESS_AMBIGUOUS,
                    "%" PRIu64 " of %" PRIu64
                    " samples have a frame at an address that may have held other code at the "
                    "time; the last name on record is used",
                    samples, total);
}
