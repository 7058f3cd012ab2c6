/* Turns counts of nameless frames and missing callers into warnings and notes. */
#include "libsym/input/perf/stacks.h"

#include <inttypes.h>

#include "formats/base/text.h"
#include "libsym/resolve/roots.h"

#define OWN_JIT_OF_PYTHON                                                                                    \
    "; CPython's own JIT (PYTHON_JIT=1) writes neither, and -X perf and -X perf_jit turn it off: "           \
    "`jdpy record` names the Python functions with it on"

enum {
    FIRST_PYTHON_WITH_PERF_SUPPORT = 12,
    UNMAPPED_PERCENT_WORTH_A_WARNING = 5,
    /* A recording of a whole system catches stray Python processes. */
    PYTHON_PERCENT_WORTH_A_WARNING = 1,
    /* A call chain may hold a stray pointer into JIT memory. */
    NAMELESS_PERCENT_WORTH_A_WARNING = 2,
    /* Even with frame pointers throughout, some samples fall in prologues. */
    SKIPPED_PERCENT_WORTH_A_NOTE = 25,
};

struct process_tally {
    uint64_t samples;
    uint64_t nameless_frames;
};

static bool lacks_perf_support(const struct process *process)
{
    return process->python_minor_version && process->python_minor_version < FIRST_PYTHON_WITH_PERF_SUPPORT;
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
    return jit_set_file_of(&recording->session->jit, process, JIT_DUMP) ||
           jit_set_file_of(&recording->session->jit, process, JIT_MAP);
}

static void advise_on_process(const struct recording *recording, uint32_t index,
                              const struct process_tally *tally, uint64_t samples)
{
    const struct process *process = &recording->session->processes.processes.items[index];
    const struct string_table *strings = recording->session->processes.strings;
    const char *name = string_text(strings, process->facts.name);
    const struct jit_file *dump = jit_set_file_of(&recording->session->jit, index, JIT_DUMP);
    if (dump && tally->nameless_frames && jit_file_ends_at_flush(dump) && !jit_file_has_losses(dump))
        report_warn(recording->report, WARNING_JITDUMP_TRUNCATED, "%s lacks functions that were sampled",
                    dump->path);
    bool has_mappings = process->space.mappings.count || process->forked_from != NO_INDEX;
    if (process->first_user_time && !has_mappings && !has_jit_file(recording, index) &&
        text_percent(tally->samples, samples) >= UNMAPPED_PERCENT_WORTH_A_WARNING)
        report_warn(recording->report, WARNING_MAPPINGS_MISSING,
                    "the recording does not say what pid %d had mapped, so its frames have no names",
                    process->facts.pid);
    if (has_jit_file(recording, index)) {
        if (!jit_set_lost_names(&recording->session->jit, index) &&
            text_percent(tally->nameless_frames, tally->samples) >= NAMELESS_PERCENT_WORTH_A_WARNING)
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
                    "%s (pid %d) ran JIT code, and no dump or map of it was found%s", name,
                    process->facts.pid, process->is_python ? OWN_JIT_OF_PYTHON : "");
    else if (process->is_python && !process->has_anonymous_code && process->dump_path == EMPTY_STRING &&
             text_percent(tally->samples, samples) >= PYTHON_PERCENT_WORTH_A_WARNING)
        report_warn(
            recording->report, WARNING_PYTHON_FRAMES_MISSING,
            "%s (pid %d) ran without perf support, so its Python functions are not in the recording%s", name,
            process->facts.pid,
            lacks_perf_support(process) ? "; before 3.12 there is none, so use jdpy" : "");
}

/* Where a call chain stops in code of which nothing is known, that code may have had a caller. */
static bool shows_where_stack_ends(struct module_table *modules, const struct location *outermost)
{
    return !location_is_user_code(outermost, modules) || outermost->rule || outermost->has_unwind_table ||
           roots_kind_of(modules, outermost) == ROOT_ALWAYS;
}

static bool count_unjudged_stacks(struct recording *recording, const struct selection *selection,
                                  const struct raw_stacks *raw, const struct profile *profile)
{
    bool *is_judged = calloc((size_t)raw->stacks.count + 1, sizeof *is_judged);
    if (!is_judged)
        return false;
    for (uint32_t i = 0; i < raw->stacks.count; i++) {
        const struct profile_stack *stack = &raw->stacks.items[i];
        is_judged[i] = stack->parent == NO_INDEX ? shows_where_stack_ends(&recording->session->modules,
                                                                          &raw->locations.items[stack->frame])
                                                 : is_judged[stack->parent];
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t stack = profile->samples.items[i].stack;
        recording->report->unjudged_stacks +=
            !selection->sources.items[i].has_call_stack || stack == NO_INDEX || !is_judged[stack];
    }
    free(is_judged);
    return true;
}

bool perf_advise(const struct selection *selection)
{
    struct recording *recording = selection->recording;
    const struct raw_stacks *raw = &recording->session->raw;
    const struct profile *profile = selection->profile;
    struct process_tally *tallies = calloc(profile->processes.count, sizeof *tallies);
    if (!tallies)
        return false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        tallies[profile->threads.items[profile->samples.items[i].thread].process].samples++;
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        const struct location *location = &raw->locations.items[i];
        if (location->kind == LOCATION_ANONYMOUS)
            tallies[location->owner].nameless_frames += location->hits;
    }
    for (uint32_t i = 0; i < profile->processes.count; i++)
        advise_on_process(recording, i, &tallies[i], profile->samples.count);
    jit_report_guesses(recording->report, raw->guessed_samples, profile->samples.count);
    double skipped = text_percent(raw->skipped_callers, profile->samples.count);
    if (skipped >= SKIPPED_PERCENT_WORTH_A_NOTE)
        report_note(recording->report,
                    "%.1f%% of stacks lack the caller of their innermost function, which has no frame "
                    "pointer there; --call-graph dwarf records it",
                    skipped);
    if (!has_call_stacks(recording))
        report_note(recording->report,
                    "the samples have no call stacks; record with -g or --call-graph dwarf to see callers");
    free(tallies);
    return count_unjudged_stacks(recording, selection, raw, profile);
}
