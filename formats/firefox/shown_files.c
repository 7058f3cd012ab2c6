/* Chooses the one source file that the viewer shows for each function. */
#include "formats/firefox/firefox.h"

struct file_share {
    uint32_t function;
    uint32_t file;
    uint64_t weight;
};

static bool is_included(const struct profile *profile, const struct profile_frame *frame)
{
    return frame->line && frame->file && frame->file != profile->functions.items[frame->function].file;
}

bool firefox_has_included_lines(const struct profile *profile)
{
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        if (is_included(profile, &profile->frames.items[i]))
            return true;
    }
    return false;
}

void firefox_add_up_stacks(const stack_list *stacks, uint64_t *weights)
{
    for (uint32_t i = stacks->count; i-- > 0;) {
        if (stacks->items[i].parent != NO_INDEX)
            weights[stacks->items[i].parent] += weights[i];
    }
}

/* Of files with equal weights, the function's own wins, and else the first. */
static bool choose_heaviest(const struct profile *profile, const uint64_t *weights, uint32_t *files)
{
    VECTOR(struct file_share) shares = {0};
    struct index_map share_index = {0};
    uint64_t *most = calloc((size_t)profile->functions.count + 1, sizeof *most);
    bool ok = most != NULL;
    for (uint32_t i = 0; ok && i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        if (!frame->line || !frame->file)
            continue;
        uint32_t row = index_map_intern(&share_index, frame->function, frame->file, &shares,
                                        (struct file_share){frame->function, frame->file, 0});
        ok = row != NO_INDEX;
        if (ok)
            shares.items[row].weight += weights[i];
    }
    for (uint32_t i = 0; ok && i < shares.count; i++) {
        const struct file_share *share = &shares.items[i];
        bool is_own = share->file == profile->functions.items[share->function].file;
        if (share->weight > most[share->function] || (share->weight == most[share->function] && is_own)) {
            most[share->function] = share->weight;
            files[share->function] = share->file;
        }
    }
    free(most);
    index_map_free(&share_index);
    vector_free(&shares);
    return ok;
}

uint32_t *firefox_choose_files(const struct profile *profile, const uint64_t *weights, struct arena *arena)
{
    uint32_t *files = arena_allocate(arena, ((size_t)profile->functions.count + 1) * sizeof *files);
    for (uint32_t i = 0; files && i < profile->functions.count; i++)
        files[i] = profile->functions.items[i].file;
    return files && (!weights || choose_heaviest(profile, weights, files)) ? files : NULL;
}
