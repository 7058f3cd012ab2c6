/* Works out a dump's clock and machine, and writes its placements again. */
#include "libsym/tools/repair.h"

#include <elf.h>
#include <inttypes.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "formats/jitdump/writer.h"
#include "formats/perfmap/perfmap.h"
#include "libsym/input/perf/recording.h"
#include "libsym/tools/placements.h"

#ifdef __aarch64__
#define OWN_ARCHITECTURE ARCHITECTURE_AARCH64
#elif defined(__x86_64__)
#define OWN_ARCHITECTURE ARCHITECTURE_X86_64
#else
#define OWN_ARCHITECTURE ARCHITECTURE_OTHER
#endif

/* The dump, with its clock solved, and what is known of where it ran. */
struct subject {
    const struct jit_file *dump;
    int32_t pid;
    enum architecture architecture;
    bool has_recording;
};

static void note_count(struct report *report, const struct jit_file *dump, const char *what, uint64_t count)
{
    if (count)
        report_note(report, "%s: %s: %" PRIu64, dump->path, what, count);
}

static struct jitdump_header mend_header(struct report *report, const struct subject *subject)
{
    struct jitdump_header header = subject->dump->header;
    const char *path = subject->dump->path;
    if (header.swapped)
        report_note(report, "%s: changed to this machine's byte order", path);
    if (header.machine == EM_NONE && subject->architecture != ARCHITECTURE_OTHER) {
        static const uint32_t machines[] = {[ARCHITECTURE_X86_64] = EM_X86_64,
                                            [ARCHITECTURE_AARCH64] = EM_AARCH64,
                                            [ARCHITECTURE_I386] = EM_386};
        header.machine = machines[subject->architecture];
        report_note(report, "%s: names no processor; filled in %s", path,
                    subject->has_recording ? "the recording's" : "this machine's");
    }
    header.flags &= subject->has_recording ? 0 : JITDUMP_FLAG_TICKS;
    if (header.flags)
        report_note(report, "%s: still counts processor ticks; name its recording to convert them", path);
    return header;
}

static int check_absent_code(const struct placements *placements, struct error *err)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < placements->rows.count; i++) {
        const struct placement *row = &placements->rows.items[i];
        uint64_t absent = row->is_move ? 0 : row->code.size - row->code.instructions.size;
        total += absent;
        if (absent > LARGEST_ABSENT_CODE || total > MOST_ABSENT_CODE)
            return error_set(err,
                             "claims %" PRIu64 " bytes of code at 0x%" PRIx64
                             " without holding them, which is too many to fill in; try --map",
                             row->code.size, row->code.address);
    }
    return 0;
}

static int write_dump(struct report *report, const struct subject *subject,
                      const struct placements *placements, struct sink *out, struct error *err)
{
    const struct jit_file *dump = subject->dump;
    if (check_absent_code(placements, err))
        return -1;
    struct jitdump_header header = mend_header(report, subject);
    uint64_t bad_lines = 0;
    uint64_t absent_code = 0;
    uint64_t time = 0;
    jitdump_write_header(out, &header);
    for (uint32_t i = 0; i < placements->rows.count; i++) {
        const struct placement *row = &placements->rows.items[i];
        time = jit_clock_convert(&dump->clock, row->time);
        if (row->is_move) {
            jitdump_write_move(out, time, &row->code);
            continue;
        }
        absent_code += row->code.instructions.size < row->code.size;
        const struct jitdump_lines *lines = row->preface.lines;
        bad_lines += lines && lines->count && !jitdump_write_lines(out, time, lines);
        if (row->preface.has_unwind)
            jitdump_write_unwind(out, time, &row->preface.unwind);
        jitdump_write_load(out, time, &row->code);
    }
    if (dump->contents.counts[JITDUMP_CLOSE])
        jitdump_write_close(out, time);
    note_count(report, dump, "loads given zeros for the code that they lack", absent_code);
    note_count(report, dump, "line tables dropped as garbled", bad_lines);
    note_count(report, dump, "records put in order of time", placements->reordered);
    return 0;
}

static void write_map(struct report *report, const struct jit_file *dump, const struct placements *placements,
                      struct sink *out)
{
    for (uint32_t i = 0; i < placements->rows.count; i++) {
        const struct placement *row = &placements->rows.items[i];
        if (!row->has_moved_on)
            perfmap_write_entry(out, row->code.address, row->code.size, row->code.name);
    }
    if (dump->timeline.reuses_addresses)
        report_warn(report, WARNING_MAP_LOSES_TIMES,
                    "%s reuses addresses or moves code, and a map has no times, so some samples will get a "
                    "wrong name or none",
                    dump->path);
}

static int rewrite(const struct repair *repair, const struct subject *subject, struct sink *out,
                   struct error *err)
{
    const struct jit_file *dump = subject->dump;
    struct placements placements = {0};
    jit_report_file(repair->report, dump, subject->pid);
    int status = placements_read(&placements, dump->file.bytes, repair->options->jit.layout, err);
    if (status == 0 && placements.rows.count == 0 && dump->contents.gaps)
        status = error_set(err, "holds no function that can be read%s",
                           repair->options->jit.layout ? " in the layout that --jit-layout gives" : "");
    if (status == 0 && repair->wants_map)
        write_map(repair->report, dump, &placements, out);
    else if (status == 0)
        status = write_dump(repair->report, subject, &placements, out, err);
    note_count(repair->report, dump, "moves of code with no load, now named " LOST_NAME,
               placements.nameless_moves);
    uint64_t functions = dump->contents.counts[JITDUMP_LOAD];
    report_note(repair->report, "kept %" PRIu64 " %s", functions,
                text_plural(functions, "function", "functions"));
    placements_free(&placements);
    return status ? error_in_file(err, dump->path) : 0;
}

static int repair_alone(const struct repair *repair, struct sink *out, struct error *err)
{
    const struct input *input = &repair->inputs->items[0];
    const struct jit_options *options = &repair->options->jit;
    struct jit_file dump = input_jit_file(input);
    int status = jit_file_read(&dump, options->layout, err);
    if (status == 0 && options->has_clock_offset && dump.header.flags & JITDUMP_FLAG_TICKS)
        status = error_set(err, "counts processor ticks, so --clock-offset needs its recording too");
    if (options->has_clock_offset)
        dump.clock = (struct jit_clock){.offset = options->clock_offset, .basis = "--clock-offset"};
    struct subject subject = {&dump, dump.pid, OWN_ARCHITECTURE, false};
    status = status ? error_in_file(err, input->path) : rewrite(repair, &subject, out, err);
    jit_file_free(&dump);
    return status;
}

/* The one named file is the first of the set. */
static int repair_matched(const struct repair *repair, const struct recording *recording, struct sink *out,
                          struct error *err)
{
    const struct jit_file *dump = &recording->session->jit.files.items[0];
    if (dump->process == NO_INDEX) {
        const struct warning *unmatched = &recording->report->warnings[WARNING_JIT_FILE_UNMATCHED];
        return error_set(err,
                         "%s belongs to no process in %s%s%s; name the recording of the same run, or none",
                         dump->path, recording->input->path, unmatched->case_count ? ": " : "",
                         unmatched->case_count ? unmatched->cases[0] : "");
    }
    struct subject subject = {dump, recording->session->processes.processes.items[dump->process].facts.pid,
                              recording->session->architecture, true};
    for (uint32_t i = 0; i < recording->report->events.count; i++) {
        const struct report_event *event = &recording->report->events.items[i];
        report_add_event(repair->report, event->name, event->samples);
    }
    return rewrite(repair, &subject, out, err);
}

int repair_dump(const struct repair *repair, struct sink *out, struct error *err)
{
    if (repair->inputs->count == 1)
        return repair_alone(repair, out, err);
    /* What is wrong with the recording's other processes is no concern of this dump's. */
    struct report aside = {.observer = repair->report->observer};
    struct profile profile = {0};
    struct conversion conversion;
    int status = conversion_open(&conversion, repair->inputs, repair->options, &profile, &aside, err);
    if (status == 0)
        status = repair_matched(repair, conversion.state, out, err);
    conversion_close(&conversion);
    profile_free(&profile);
    report_free(&aside);
    return status;
}
