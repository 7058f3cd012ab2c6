/* The order of the passes, and the two small ones. */
#include "libsym/model/passes.h"

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/model/counts.h"
#include "libsym/model/pruning.h"
#include "libsym/model/sources.h"

struct depth {
    uint32_t frames;
    uint32_t start; /* the stack that a cut one goes below */
    uint32_t cut;   /* the stack that it became, plus one; or 0 */
};

/* Its innermost frames under [truncated], which make `count` frames together. NO_INDEX when memory runs out.
 */
static uint32_t cut_stack(struct profile *profile, uint32_t stack, uint32_t start, uint32_t count)
{
    uint32_t frames[MOST_FRAMES];
    for (uint32_t i = count; --i > 0; stack = profile->stacks.items[stack].parent)
        frames[i] = profile->stacks.items[stack].frame;
    frames[0] = profile_intern_label(profile, TRUNCATED_LABEL, CATEGORY_OTHER);
    stack = start;
    for (uint32_t i = 0; i < count; i++) {
        stack = frames[i] == NO_INDEX ? NO_INDEX : profile_intern_stack(profile, stack, frames[i]);
        if (stack == NO_INDEX)
            break;
    }
    return stack;
}

static bool limit_depth(struct profile *profile)
{
    if (profile->stacks.count <= MOST_FRAMES)
        return true;
    struct depth *depths = calloc(profile->stacks.count, sizeof *depths);
    bool ok = depths != NULL;
    for (uint32_t i = 0; ok && i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        if (parent != NO_INDEX)
            depths[i] = (struct depth){depths[parent].frames + 1, depths[parent].start, 0};
        else
            depths[i] = (struct depth){!profile->has_only_stacks, profile->has_only_stacks ? i : NO_INDEX, 0};
    }
    for (uint32_t i = 0, rebuilt = 0; ok && i < profile->samples.count; i++) {
        uint32_t *stack = &profile->samples.items[i].stack;
        if (*stack == NO_INDEX || depths[*stack].frames <= MOST_FRAMES)
            continue;
        struct depth *depth = &depths[*stack];
        if (depth->cut == 0)
            depth->cut = 1 + cut_stack(profile, *stack, depth->start,
                                       rebuilt++ < MOST_REBUILT_STACKS ? MOST_FRAMES : FRAMES_KEPT_LATER);
        *stack = depth->cut - 1;
        ok = *stack != NO_INDEX;
    }
    free(depths);
    return ok;
}

/* A process's first thread becomes its only one. */
static bool merge_threads(struct profile *profile)
{
    uint32_t *first_threads = calloc((size_t)profile->processes.count + 1, sizeof *first_threads);
    if (!first_threads)
        return false;
    struct profile_thread *threads = profile->threads.items;
    for (uint32_t i = profile->threads.count; i-- > 0;)
        first_threads[threads[i].process] = i;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct profile_process *process = &profile->processes.items[threads[i].process];
        if (first_threads[threads[i].process] == i)
            threads[i] =
                (struct profile_thread){process->start_time, process->end_time, process->pid,
                                        threads[i].process, process->name ? process->name : threads[i].name};
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        sample->thread = first_threads[threads[sample->thread].process];
        sample->thread_name = threads[sample->thread].name;
    }
    for (uint32_t i = 0; i < profile->markers.count; i++) {
        uint32_t *thread = &profile->markers.items[i].thread;
        *thread = *thread == NO_INDEX ? NO_INDEX : first_threads[threads[*thread].process];
    }
    free(first_threads);
    return vector_sort_by_key(&profile->samples) && vector_sort_by_key(&profile->markers);
}

static bool reshape(struct profile *profile, const struct options *options, struct report *report)
{
    return (!options->focus || pruning_drop_callers_of_focus(profile, options->focus)) &&
           (!options->is_script_only || pruning_keep_scripts(profile)) &&
           (!options->is_tidy || options->is_script_only || pruning_tidy(profile)) &&
           (!options->merges_threads || merge_threads(profile)) &&
           (!options->sources.folders.count || sources_add_to_profile(profile, &options->sources, report));
}

/* Takes the focus out of the options where it is given up. */
static int keep_focused_samples(struct profile *profile, struct options *options, struct report *report,
                                struct error *err)
{
    bool is_found;
    if (!pruning_keep_focused_samples(profile, options->focus, &is_found))
        return error_memory(err);
    if (is_found)
        return 0;
    error_set(err, "no stack has a function whose name contains '%s'", options->focus);
    if (!options->is_only_copy)
        return -1;
    report_warn(report, WARNING_FOCUS_UNMATCHED, "%s, so the profile is not focused", err->message);
    options->focus = NULL;
    return 0;
}

int passes_run(struct profile *profile, const struct options *options, bool marks_all_cuts,
               struct report *report, struct error *err)
{
    struct options applied = *options;
    if (!limit_depth(profile))
        return error_memory(err);
    if (applied.focus && keep_focused_samples(profile, &applied, report, err))
        return -1;
    if (!counts_add_samples(profile, report))
        return error_memory(err);
    counts_conclude(profile, report, marks_all_cuts);
    bool ok = reshape(profile, &applied, report) && !profile->strings.out_of_memory;
    return ok ? report_check(report, err) : error_memory(err);
}
