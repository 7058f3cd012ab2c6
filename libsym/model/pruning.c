/* Each pass marks the rows of the stack table that stay, and one function builds the tables anew. */
#include "libsym/model/pruning.h"

#include "libsym/model/tidy.h"

static uint32_t function_at(const struct profile *profile, uint32_t stack)
{
    return profile->frames.items[profile->stacks.items[stack].frame].function;
}

static bool may_name_thread(const struct profile *profile, uint32_t stack)
{
    return profile->has_only_stacks && profile->stacks.items[stack].parent == NO_INDEX;
}

static bool *new_marks(const struct profile *profile)
{
    return calloc((size_t)profile->stacks.count + 1, sizeof(bool));
}

struct old_tables {
    frame_list frames;
    stack_list stacks;
    uint32_t *frame_rows; /* one more than each frame's new row; 0 until it is needed */
};

static uint32_t add_row(struct profile *profile, struct old_tables *old, uint32_t parent, uint32_t stack)
{
    uint32_t frame = old->stacks.items[stack].frame;
    if (old->frame_rows[frame] == 0)
        old->frame_rows[frame] = profile_intern_frame(profile, &old->frames.items[frame]) + 1;
    return old->frame_rows[frame] ? profile_intern_stack(profile, parent, old->frame_rows[frame] - 1)
                                  : NO_INDEX;
}

static bool keep_innermost_frames(struct profile *profile, struct old_tables *old, uint32_t *rows)
{
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t stack = profile->samples.items[i].stack;
        if (stack == NO_INDEX || (profile->has_only_stacks && old->stacks.items[stack].parent == NO_INDEX))
            continue;
        if (rows[stack] != NO_INDEX && !may_name_thread(profile, rows[stack]))
            continue;
        rows[stack] = add_row(profile, old, rows[stack], stack);
        if (rows[stack] == NO_INDEX)
            return false;
    }
    return true;
}

/* What is dropped takes no room in the output. It takes over `is_kept`, which may be NULL. */
static bool rebuild(struct profile *profile, bool *is_kept, bool keeps_a_frame)
{
    struct old_tables old = {profile->frames, profile->stacks,
                             calloc((size_t)profile->frames.count + 1, sizeof(uint32_t))};
    profile->frames = (frame_list){0};
    profile->stacks = (stack_list){0};
    index_map_free(&profile->frame_index);
    index_map_free(&profile->stack_index);
    uint32_t *rows = calloc((size_t)old.stacks.count + 1, sizeof *rows);
    bool ok = is_kept && rows && old.frame_rows;
    for (uint32_t i = 0; ok && i < old.stacks.count; i++) {
        uint32_t parent = old.stacks.items[i].parent;
        rows[i] = parent == NO_INDEX ? NO_INDEX : rows[parent];
        if (is_kept[i] || (profile->has_only_stacks && parent == NO_INDEX)) {
            rows[i] = add_row(profile, &old, rows[i], i);
            ok = rows[i] != NO_INDEX;
        }
    }
    ok = ok && (!keeps_a_frame || keep_innermost_frames(profile, &old, rows));
    if (ok)
        profile_renumber_stacks(profile, rows);
    free(rows);
    free(is_kept);
    free(old.frame_rows);
    vector_free(&old.frames);
    vector_free(&old.stacks);
    return ok;
}

bool pruning_keep_scripts(struct profile *profile)
{
    bool *is_kept = new_marks(profile);
    for (uint32_t i = 0; is_kept && i < profile->stacks.count; i++) {
        const struct profile_function *function = &profile->functions.items[function_at(profile, i)];
        is_kept[i] = function->is_script || function->is_label;
    }
    return rebuild(profile, is_kept, false);
}

bool pruning_tidy(struct profile *profile)
{
    uint8_t *roles = tidy_find_roles(profile);
    bool *has_work = roles ? new_marks(profile) : NULL;
    bool *is_kept = has_work ? new_marks(profile) : NULL;
    for (uint32_t i = 0; is_kept && i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        bool is_called_by_work = parent != NO_INDEX && has_work[parent];
        enum tidy_role role = roles[function_at(profile, i)];
        is_kept[i] = role == TIDY_WORK || (role == TIDY_START && is_called_by_work);
        has_work[i] = is_called_by_work || (is_kept[i] && !may_name_thread(profile, i));
    }
    free(roles);
    free(has_work);
    return rebuild(profile, is_kept, true);
}

static bool name_contains(const struct profile *profile, const struct profile_function *function,
                          const char *text)
{
    struct bytes spelling = profile_spelling(profile, function);
    bool has_path = function->is_script && !strchr(text, ':');
    return strstr(profile_text(profile, function->name), text) ||
           (!has_path && memmem(spelling.data, spelling.size, text, strlen(text)));
}

/* Marks the stacks that pass through such a function. A script's spelling has its file too, which counts only
 * if the text has the look of a spelling. */
static bool *mark_focus(const struct profile *profile, const char *text)
{
    bool *matches = calloc((size_t)profile->functions.count + 1, sizeof *matches);
    bool *is_inside = matches ? new_marks(profile) : NULL;
    for (uint32_t i = 0; is_inside && i < profile->functions.count; i++)
        matches[i] = name_contains(profile, &profile->functions.items[i], text);
    for (uint32_t i = 0; is_inside && i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        is_inside[i] = matches[function_at(profile, i)] || (parent != NO_INDEX && is_inside[parent]);
    }
    free(matches);
    return is_inside;
}

bool pruning_keep_focused_samples(struct profile *profile, const char *text, bool *is_found)
{
    bool *is_inside = mark_focus(profile, text);
    if (!is_inside)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t stack = profile->samples.items[i].stack;
        if (stack != NO_INDEX && is_inside[stack])
            profile->samples.items[kept++] = profile->samples.items[i];
    }
    *is_found = kept > 0;
    if (*is_found)
        profile->samples.count = kept;
    free(is_inside);
    return true;
}

bool pruning_drop_callers_of_focus(struct profile *profile, const char *text)
{
    return rebuild(profile, mark_focus(profile, text), false);
}
