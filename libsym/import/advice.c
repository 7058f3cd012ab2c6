/* Turns counts of cut stacks and nameless frames into warnings. */
#include "libsym/import/advice.h"

#include <inttypes.h>

#include "formats/base/text.h"
#include "libsym/import/command_line.h"

#define LARGEST_COPY "--call-graph dwarf,65528"

enum {
    /* Start-up code and deep imports cut a few stacks in any recording. */
    CUT_PERCENT_WORTH_A_WARNING = 5,
    /* A recording of a whole system catches stray Python processes. */
    PYTHON_PERCENT_WORTH_A_WARNING = 1,
    /* A call chain may hold a stray pointer into JIT memory. */
    NAMELESS_PERCENT_WORTH_A_WARNING = 2,
    /* Even with frame pointers throughout, some samples fall in prologues. */
    SKIPPED_PERCENT_WORTH_A_NOTE = 25,
    LARGEST_COPY_SIZE = 65528,
};

struct process_tally {
    uint64_t samples;
    uint64_t nameless_frames;
};

static uint32_t copy_size(const struct recording *recording)
{
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        if (recording->file.events.items[i].user_stack_size)
            return recording->file.events.items[i].user_stack_size;
    }
    return 0;
}

static void advise_on_cut(const struct recording *recording, enum cut_reason reason, double share)
{
    struct report *report = recording->report;
    const char *command = record_command_with(&recording->file.features, LARGEST_COPY, report);
    if (reason == CUT_COPY_TOO_SMALL && copy_size(recording) < LARGEST_COPY_SIZE)
        report_warn(report, WARNING_STACK_COPY_TOO_SMALL,
                    "%.1f%% of stacks are cut short, because perf copied only %" PRIu32
                    " bytes of each. Record with: %s",
                    share, copy_size(recording), command);
    else if (reason == CUT_COPY_TOO_SMALL)
        report_warn(
            report, WARNING_STACK_COPY_TOO_SMALL,
            "%.1f%% of stacks are cut short, because they are deeper than the most that perf can copy. "
            "Build with frame pointers and record with -g.",
            share);
    else if (reason == CUT_CHAIN_TOO_DEEP)
        report_warn(report, WARNING_CALL_CHAIN_TOO_DEEP,
                    "%.1f%% of stacks are cut short at the kernel's limit for -g. Raise "
                    "kernel.perf_event_max_stack, or record with: %s",
                    share, command);
    else if (reason == CUT_BRANCHES_TOO_FEW)
        report_warn(report, WARNING_CALL_CHAIN_TOO_DEEP,
                    "%.1f%% of stacks are cut short, because the processor keeps only its latest calls. "
                    "Record with: %s",
                    share, command);
    else if (reason == CUT_NO_FRAME_POINTER)
        report_warn(report, WARNING_NO_FRAME_POINTERS,
                    "%.1f%% of stacks are cut short, because -g needs frame pointers and the code was built "
                    "without. Record with: %s",
                    share, command);
    else if (reason == CUT_COPY_FAILED)
        report_note(report,
                    "%.1f%% of stacks are cut short, because the kernel could not read them, as during an "
                    "exec or an exit",
                    share);
    else if (reason == CUT_UNWIND_FAILED)
        report_warn(report, WARNING_UNWIND_FAILED,
                    "%.1f%% of stacks are cut short in code that has no usable unwind rules", share);
}

static bool has_call_stacks(const struct recording *recording)
{
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        if (recording->file.events.items[i].sample_fields & (SAMPLE_CALL_CHAIN | SAMPLE_USER_STACK))
            return true;
    }
    return false;
}

static bool has_jit_file(const struct recording *recording, uint32_t process)
{
    return jit_set_file_of(&recording->jit, process, JIT_DUMP) ||
           jit_set_file_of(&recording->jit, process, JIT_MAP);
}

static void advise_on_process(const struct recording *recording, uint32_t index,
                              const struct process_tally *tally, uint64_t samples)
{
    const struct process *process = &recording->processes.processes.items[index];
    const struct string_table *strings = recording->processes.strings;
    const char *name = string_text(strings, process->facts.name);
    const struct jit_file *dump = jit_set_file_of(&recording->jit, index, JIT_DUMP);
    if (dump && tally->nameless_frames && jit_file_ends_at_flush(dump) && !jit_file_has_losses(dump))
        report_warn(recording->report, WARNING_JITDUMP_TRUNCATED, "%s lacks functions that were sampled",
                    dump->path);
    bool has_mappings = process->space.mappings.count || process->forked_from != NO_INDEX;
    if (process->first_user_time && !has_mappings && !has_jit_file(recording, index) &&
        percent_of(tally->samples, samples) >= CUT_PERCENT_WORTH_A_WARNING)
        report_warn(recording->report, WARNING_MAPPINGS_MISSING,
                    "the recording does not say what pid %d had mapped, so its frames have no names",
                    process->facts.pid);
    if (has_jit_file(recording, index)) {
        if (!jit_set_lost_names(&recording->jit, index) &&
            percent_of(tally->nameless_frames, tally->samples) >= NAMELESS_PERCENT_WORTH_A_WARNING)
            report_warn(recording->report, WARNING_JIT_CODE_UNNAMED,
                        "%s (pid %d) has %" PRIu64 " frames in JIT code that its dump or map does not name",
                        name, process->facts.pid, tally->nameless_frames);
        return;
    }
    if (tally->nameless_frames && process->dump_path != EMPTY_STRING)
        report_warn(recording->report, WARNING_JIT_FILE_MISSING, "%s (pid %d) wrote %s, which was not found",
                    name, process->facts.pid, string_text(strings, process->dump_path));
    else if (tally->nameless_frames)
        report_warn(recording->report, WARNING_JIT_FILE_MISSING,
                    "%s (pid %d) ran JIT code, and no dump or map of it was found", name, process->facts.pid);
    else if (process->is_python && !process->has_anonymous_code && process->dump_path == EMPTY_STRING &&
             percent_of(tally->samples, samples) >= PYTHON_PERCENT_WORTH_A_WARNING)
        report_warn(recording->report, WARNING_PYTHON_FRAMES_MISSING,
                    "%s (pid %d) ran without perf support, so its Python functions are not in the recording",
                    name, process->facts.pid);
}

bool advise(const struct recording *recording, const struct raw_stacks *raw, const struct profile *profile)
{
    struct process_tally *tallies = calloc(profile->processes.count, sizeof *tallies);
    if (!tallies)
        return false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        tallies[profile->threads.items[profile->samples.items[i].thread].process].samples++;
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        const struct location *location = &raw->locations.items[i];
        double share = percent_of(location->hits, profile->samples.count);
        if (location->kind == LOCATION_ANONYMOUS)
            tallies[location->owner].nameless_frames += location->hits;
        if (location->kind == LOCATION_CUT && share >= CUT_PERCENT_WORTH_A_WARNING)
            advise_on_cut(recording, location->owner, share);
    }
    for (uint32_t i = 0; i < profile->processes.count; i++)
        advise_on_process(recording, i, &tallies[i], profile->samples.count);
    if (raw->guessed_samples)
        report_warn(recording->report, WARNING_JIT_ADDRESS_AMBIGUOUS,
                    "%" PRIu64 " of %" PRIu32 " samples have a frame at an address that may have held other "
                    "code at the time; the last name on record is used",
                    raw->guessed_samples, profile->samples.count);
    double skipped = percent_of(raw->skipped_callers, profile->samples.count);
    if (skipped >= SKIPPED_PERCENT_WORTH_A_NOTE)
        report_note(recording->report,
                    "%.1f%% of stacks lack the caller of their innermost function, which has no frame "
                    "pointer there; --call-graph dwarf records it",
                    skipped);
    if (!has_call_stacks(recording))
        report_note(recording->report,
                    "the samples have no call stacks; record with -g or --call-graph dwarf to see callers");
    free(tallies);
    return true;
}
