/* Numbers the rows of a capture's new tables. Strings, sources and symbols are only appended to, so whatever
 * refers to them, known to us or not, stays right. */
#include "formats/firefox/patch.h"

static bool add(struct additions *additions, uint32_t subject, uint32_t detail)
{
    struct addition row = {subject, detail};
    return index_map_intern(&additions->by_subject, subject, 0, &additions->rows, row) != NO_INDEX;
}

static void add_category(struct patch *patch, enum category category)
{
    if (patch->category_rows[category] != NO_INDEX)
        return;
    const json_list *known = &patch->capture->categories;
    uint32_t row = 0;
    while (row < known->count &&
           !bytes_equal(json_to_text(json_find(known->items[row], "name"), &patch->arena),
                        bytes_of_string(profile_category_name(category))))
        row++;
    for (int other = 0; row >= known->count && other < CATEGORY_COUNT; other++)
        row += patch->category_rows[other] != NO_INDEX && patch->category_rows[other] >= known->count;
    patch->category_rows[category] = row;
}

static bool add_parts_of(struct patch *patch, struct tables_plan *plan, const struct capture_frame *old,
                         const struct profile_frame *frame)
{
    const struct profile_function *function = &patch->names->functions.items[frame->function];
    struct additions *strings = &patch->strings[plan->tables->strings];
    bool is_in_library = function->module != NO_INDEX;
    if (!is_in_library)
        add_category(patch, function->category);
    if (!add(&plan->functions, frame->function,
             is_in_library ? plan->tables->functions.items[old->function].resource : NO_INDEX) ||
        !add(strings, function->name, 0))
        return false;
    uint32_t file = patch->shown_files[frame->function];
    if (file && (!add(strings, file, 0) || (patch->capture->sources.count && !add(&patch->sources, file, 0))))
        return false;
    bool has_other_line = firefox_other_line(patch->shown_files, frame);
    plan->has_other_lines |= has_other_line;
    if (has_other_line && !add(strings, frame->file, 0))
        return false;
    if (frame->symbol == NO_INDEX || plan->tables->symbol_table.count == 0)
        return true;
    return add(&plan->symbols, frame->symbol, old->library) &&
           add(strings, patch->names->symbols.items[frame->symbol].name, 0);
}

/* A function goes when the last frame that used it is replaced. */
static void number_functions(struct tables_plan *plan)
{
    const struct capture_tables *tables = plan->tables;
    uint32_t *is_kept = plan->function_ends;
    for (uint32_t i = 0; i < tables->functions.count; i++)
        is_kept[i] = true;
    for (uint32_t i = 0; i < tables->frames.count; i++)
        is_kept[tables->frames.items[i].function] = false;
    for (uint32_t i = 0; i < tables->frames.count; i++)
        is_kept[tables->frames.items[i].function] |= !tables->frames.items[i].replacement;
    for (uint32_t i = 0; i < tables->functions.count; i++) {
        plan->functions.first_row += is_kept[i];
        plan->function_ends[i] = plan->functions.first_row;
    }
}

static bool number_stacks(struct tables_plan *plan)
{
    const struct capture_tables *tables = plan->tables;
    for (uint32_t i = 0; i < tables->stacks.count; i++) {
        const struct profile_stack *stack = &tables->stacks.items[i];
        uint32_t copies = capture_frame_copies(&tables->frames.items[stack->frame]);
        if (copies >= NO_INDEX - plan->stack_count)
            return false;
        plan->stack_count += copies;
        uint32_t parent = stack->parent == NO_INDEX ? NO_INDEX : plan->stack_rows[stack->parent];
        plan->stack_rows[i] = copies ? plan->stack_count - 1 : parent;
    }
    return true;
}

static bool plan_tables(struct patch *patch, struct tables_plan *plan)
{
    const struct capture_tables *tables = plan->tables;
    plan->function_ends = arena_allocate(&patch->arena, (size_t)tables->functions.count * sizeof(uint32_t));
    plan->frame_ends = arena_allocate(&patch->arena, (size_t)tables->frames.count * sizeof(uint32_t));
    plan->stack_rows = arena_allocate(&patch->arena, (size_t)tables->stacks.count * sizeof(uint32_t));
    if (!plan->function_ends || !plan->frame_ends || !plan->stack_rows)
        return false;
    number_functions(plan);
    plan->symbols.first_row = column_count(capture_column(patch->capture, &tables->symbol_table, "name"));
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        const struct capture_frame *frame = &tables->frames.items[i];
        plan->frame_ends[i] = (i ? plan->frame_ends[i - 1] : 0) + capture_frame_copies(frame);
        for (uint32_t copy = 0; copy < frame->replacement_count; copy++) {
            if (!add_parts_of(patch, plan, frame, &patch->names->frames.items[frame->replacement[copy]]))
                return false;
        }
    }
    return number_stacks(plan);
}

static bool weigh_new_frames(const struct capture *capture, uint32_t index, uint64_t *frame_weights)
{
    const struct capture_tables *tables = &capture->tables.items[index];
    uint64_t *weights = capture_count_samples(capture, index);
    if (!weights)
        return false;
    firefox_add_up_stacks(&tables->stacks, weights);
    for (uint32_t i = 0; i < tables->stacks.count; i++) {
        const struct capture_frame *frame = &tables->frames.items[tables->stacks.items[i].frame];
        for (uint32_t copy = 0; copy < frame->replacement_count; copy++)
            frame_weights[frame->replacement[copy]] += weights[i];
    }
    free(weights);
    return true;
}

static uint32_t *choose_files(struct patch *patch)
{
    if (!firefox_has_included_lines(patch->names))
        return firefox_choose_files(patch->names, NULL, &patch->arena);
    uint64_t *weights = arena_allocate(&patch->arena, (size_t)patch->names->frames.count * sizeof *weights);
    bool ok = weights != NULL;
    for (uint32_t i = 0; ok && i < patch->capture->tables.count; i++)
        ok = weigh_new_frames(patch->capture, i, weights);
    return ok ? firefox_choose_files(patch->names, weights, &patch->arena) : NULL;
}

bool patch_plan(struct patch *patch)
{
    const struct capture *capture = patch->capture;
    patch->plans = arena_allocate(&patch->arena, capture->tables.count * sizeof *patch->plans);
    patch->strings = arena_allocate(&patch->arena, capture->strings.count * sizeof *patch->strings);
    patch->shown_files = choose_files(patch);
    if (!patch->plans || !patch->strings || !patch->shown_files)
        return false;
    for (int category = 0; category < CATEGORY_COUNT; category++)
        patch->category_rows[category] = NO_INDEX;
    patch->sources.first_row = capture->source_files.count;
    for (uint32_t i = 0; i < capture->strings.count; i++)
        patch->strings[i].first_row = capture->strings.items[i].values.count;
    for (uint32_t i = 0; i < capture->tables.count; i++) {
        patch->plans[i].tables = &capture->tables.items[i];
        if (!plan_tables(patch, &patch->plans[i]))
            return false;
    }
    return true;
}

static void free_additions(struct additions *additions)
{
    vector_free(&additions->rows);
    index_map_free(&additions->by_subject);
}

void patch_free(struct patch *patch)
{
    for (uint32_t i = 0; patch->plans && i < patch->capture->tables.count; i++) {
        free_additions(&patch->plans[i].functions);
        free_additions(&patch->plans[i].symbols);
    }
    for (uint32_t i = 0; patch->strings && i < patch->capture->strings.count; i++)
        free_additions(&patch->strings[i]);
    free_additions(&patch->sources);
    vector_free(&patch->edits);
    vector_free(&patch->slabs);
    vector_free(&patch->sizes);
    arena_free(&patch->arena);
}
