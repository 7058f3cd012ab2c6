/* The passes that rewrite stacks. In collapsed stacks a root may be a thread's name, so each pass keeps it.
 */
#include "libsym/model/passes.h"

#include "formats/base/limits.h"
#include "libsym/model/counts.h"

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

static bool is_script_frame(const struct profile *profile, const struct profile_frame *frame)
{
    const struct profile_function *function = &profile->functions.items[frame->function];
    return function->is_script || function->is_label;
}

/* Builds the tables of frames and stacks anew, so that what is dropped takes no room in the output. */
static bool keep_script_frames(struct profile *profile)
{
    frame_list frames = profile->frames;
    stack_list stacks = profile->stacks;
    profile->frames = (frame_list){0};
    profile->stacks = (stack_list){0};
    index_map_free(&profile->frame_index);
    index_map_free(&profile->stack_index);
    uint32_t *rows = calloc((size_t)stacks.count + 1, sizeof *rows);
    bool ok = rows != NULL;
    for (uint32_t i = 0; ok && i < frames.count; i++)
        ok = !is_script_frame(profile, &frames.items[i]) ||
             profile_intern_frame(profile, &frames.items[i]) != NO_INDEX;
    for (uint32_t i = 0; ok && i < stacks.count; i++) {
        uint32_t parent = stacks.items[i].parent;
        const struct profile_frame *frame = &frames.items[stacks.items[i].frame];
        rows[i] = parent == NO_INDEX ? NO_INDEX : rows[parent];
        if (!is_script_frame(profile, frame) && !(profile->has_only_stacks && parent == NO_INDEX))
            continue;
        uint32_t row = profile_intern_frame(profile, frame);
        rows[i] = row == NO_INDEX ? NO_INDEX : profile_intern_stack(profile, rows[i], row);
        ok = rows[i] != NO_INDEX;
    }
    if (ok)
        profile_renumber_stacks(profile, rows);
    free(rows);
    vector_free(&frames);
    vector_free(&stacks);
    return ok;
}

int passes_run(struct profile *profile, const struct options *options, bool marks_all_cuts,
               struct report *report, struct error *err)
{
    if (!limit_depth(profile) || !counts_add_samples(profile, report))
        return error_memory(err);
    counts_conclude(profile, report, marks_all_cuts);
    bool ok = !options->is_script_only || keep_script_frames(profile);
    return ok && !profile->strings.out_of_memory ? report_check(report, err) : error_memory(err);
}
