/* The one meaning of each figure: a frame counts if it is user code and not inlined, once for each sample. */
#include "libsym/model/counts.h"

#include <math.h>
#include <sys/param.h>

#include "formats/base/text.h"

enum {
    UNNAMED_PERCENT_WORTH_A_NOTE = 2,
    /* Of the samples. A short run has a few in the loader or the shell that started it. */
    UNNAMED_PERCENT_WORTH_A_WARNING = 10,
};

static const struct profile_function *function_of(const struct profile *profile, uint32_t frame)
{
    return &profile->functions.items[profile->frames.items[frame].function];
}

static bool is_label(const struct profile *profile, const struct profile_function *function,
                     const char *label)
{
    return function->is_label && strcmp(profile_text(profile, function->name), label) == 0;
}

static bool is_our_cut(const struct profile *profile, const struct profile_function *function)
{
    return is_label(profile, function, TRUNCATED_LABEL) || is_label(profile, function, NATIVE_GAP_LABEL);
}

/* Returns whether it is a user frame. A label in place of a name is one, and has no name. */
static inline bool count_frame(struct profile *profile, struct report *report, uint32_t frame, uint64_t uses,
                               bool is_innermost)
{
    if (frame == NO_INDEX || profile->frames.items[frame].inline_depth)
        return false;
    const struct profile_function *function = function_of(profile, frame);
    if (is_our_cut(profile, function) ||
        (function->is_label && profile_is_elision(profile_text(profile, function->name)))) {
        report->truncated_stacks += uses;
        return false;
    }
    if (function->category == CATEGORY_KERNEL || function->category == CATEGORY_BLOCKED ||
        (function->is_label && function->category > CATEGORY_BLOCKED))
        return false;
    *(is_innermost ? &report->innermost_frames : &report->frames) += uses;
    if (!function->is_unnamed && !is_label(profile, function, LOST_NAME_LABEL)) {
        *(is_innermost ? &report->resolved_innermost_frames : &report->resolved_frames) += uses;
    } else if (function->module != NO_INDEX) {
        struct profile_module *module = &profile->modules.items[function->module];
        *(is_innermost ? &module->unnamed_innermost_frames : &module->unnamed_frames) += uses;
    }
    return true;
}

void counts_add_frame(struct profile *profile, struct report *report, uint32_t frame, uint64_t uses)
{
    count_frame(profile, report, frame, uses, false);
}

/* Moves samples towards the root, until each is at its innermost user frame. */
static void count_innermost_frames(struct profile *profile, struct report *report, const stack_list *stacks,
                                   const uint32_t *frame_rows, uint64_t *samples)
{
    for (uint32_t i = stacks->count; i-- > 0;) {
        const struct profile_stack *stack = &stacks->items[i];
        if (samples[i] == 0 ||
            count_frame(profile, report, frame_rows ? frame_rows[stack->frame] : stack->frame, samples[i],
                        true))
            continue;
        if (stack->parent != NO_INDEX)
            samples[stack->parent] += samples[i];
        samples[i] = 0;
    }
}

/* Frames are far fewer than stacks, so each is looked at once, with the sum of its uses. */
void counts_add_stacks(struct profile *profile, struct report *report, const stack_list *stacks,
                       const uint32_t *frame_rows, uint64_t *samples)
{
    size_t frame_count = 0;
    for (uint32_t i = 0; i < stacks->count; i++)
        frame_count = MAX(frame_count, (size_t)stacks->items[i].frame + 1);
    uint64_t *uses = calloc(frame_count + 1, sizeof *uses);
    report->out_of_memory |= !uses;
    count_innermost_frames(profile, report, stacks, frame_rows, samples);
    for (uint32_t i = stacks->count; uses && i-- > 0;) {
        const struct profile_stack *stack = &stacks->items[i];
        if (samples[i] == 0)
            continue;
        uses[stack->frame] += samples[i];
        if (stack->parent != NO_INDEX)
            samples[stack->parent] += samples[i];
        samples[i] = 0;
    }
    for (uint32_t i = 0; uses && i < frame_count; i++) {
        if (uses[i])
            counts_add_frame(profile, report, frame_rows ? frame_rows[i] : i, uses[i]);
    }
    free(uses);
}

/* A line of collapsed stacks stands for as many samples as its count, rounded up. */
bool counts_add_samples(struct profile *profile, struct report *report)
{
    uint64_t *samples = calloc((size_t)profile->stacks.count + 1, sizeof *samples);
    if (!samples)
        return false;
    uint64_t unit = (uint64_t)llround(pow(10, profile->weight_decimals));
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        uint64_t count = profile->has_only_stacks ? howmany(sample->weight, unit)
                                                  : (uint64_t)(1 + (int64_t)sample->extra_count);
        report->samples += count;
        if (sample->stack != NO_INDEX)
            samples[sample->stack] += count;
    }
    counts_add_stacks(profile, report, &profile->stacks, NULL, samples);
    free(samples);
    return true;
}

static void explain_gaps(const struct profile *profile, const struct profile_module *module,
                         struct report *report)
{
    double frames = text_percent(module->unnamed_frames, report->frames);
    double samples = text_percent(module->unnamed_innermost_frames, report->samples);
    bool is_hot = samples >= UNNAMED_PERCENT_WORTH_A_WARNING;
    if (!module->lacks_debug_file || (!is_hot && frames < UNNAMED_PERCENT_WORTH_A_NOTE))
        return;
    const char *text = report_format(
        report, "%s has no symbols for %.0f%% of the %s; give its debug file%s%s with --symbol-dir",
        profile_text(profile, module->path), is_hot ? samples : frames, is_hot ? "samples" : "frames",
        module->build_id ? " of build id " : "", profile_text(profile, module->build_id));
    if (is_hot)
        report_warn(report, WARNING_SYMBOLS_MISSING, "%s", text);
    else
        report_note(report, "%s", text);
}

void counts_conclude(const struct profile *profile, struct report *report, bool marks_all_cuts)
{
    report->truncated_stacks = MIN(report->truncated_stacks, report->samples);
    report->unjudged_stacks = MIN(report->unjudged_stacks, report->samples - report->truncated_stacks);
    marks_all_cuts |= profile->marks_all_cuts;
    /* Where some stacks have our mark, the others were seen to be whole. */
    for (uint32_t i = 0; !marks_all_cuts && report->truncated_stacks && i < profile->functions.count; i++)
        marks_all_cuts = is_our_cut(profile, &profile->functions.items[i]);
    if (!marks_all_cuts)
        report->unjudged_stacks = report->samples - report->truncated_stacks;
    for (uint32_t i = 0; i < profile->modules.count; i++)
        explain_gaps(profile, &profile->modules.items[i], report);
}

void counts_note_lack_of_lines(const struct profile *profile, struct report *report)
{
    bool has_lines = false;
    bool has_python = false;
    bool has_python_lines = false;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        bool is_python = function_of(profile, i)->category == CATEGORY_PYTHON;
        has_lines |= profile->frames.items[i].line != 0;
        has_python |= is_python;
        has_python_lines |= is_python && profile->frames.items[i].line;
    }
    if (has_python && !has_python_lines)
        report_note(report,
                    "perf support names Python's functions but not their lines; `jdpy record` gives those");
    else if (!has_lines)
        report_note(report, "no frame has a source line, which native code gets from its debug information");
}
