/* Writes a capture's table again, a column at a time. Each old row becomes any number of new ones, and added
 * rows follow. A cell that we have no value for keeps the old row's text, or is null, so columns that we do
 * not know come through. */
#include "formats/firefox/patch.h"

/* Values that a cell function may return besides a whole number. */
enum {
    CELL_KEEP = -10,
    CELL_NULL,
    CELL_TRUE,
    CELL_FALSE,
    CELL_SPELLING,
    CELL_MINUS_ONE = -1,
};

struct place {
    struct patch *patch;
    const struct tables_plan *plan;
    uint32_t row; /* counts the old rows, and then the added ones from 0 again */
    uint32_t copy;
    uint32_t new_row;
    struct arena *scratch;
};

struct layout {
    const struct json_object *object;
    int64_t (*cell)(const struct place *at, enum column_name column);
    uint32_t old_count;
    uint32_t (*copies)(const struct place *at); /* of an old row; NULL for one each */
    uint32_t added_count;
    bool edits_old_rows;      /* or else `cell` is only for the added ones */
    const struct flag *flags; /* NULL unless the table has that column */
};

static int64_t or_null(uint32_t index)
{
    return index == NO_INDEX ? CELL_NULL : (int64_t)index;
}

static int64_t position_or_null(uint32_t position)
{
    return position ? (int64_t)position : CELL_NULL;
}

static int64_t added_row(const struct additions *additions, uint32_t subject)
{
    uint32_t index = index_map_get(&additions->by_subject, subject, 0);
    return index == NO_INDEX ? CELL_NULL : (int64_t)additions->first_row + index;
}

static int64_t added_string(const struct place *at, uint32_t string)
{
    return added_row(&at->patch->strings[at->plan->tables->strings], string);
}

static uint32_t frame_copies(const struct place *at)
{
    return capture_frame_copies(&at->plan->tables->frames.items[at->row]);
}

static int64_t kept_frame_cell(const struct place *at, const struct capture_frame *old,
                               enum column_name column)
{
    switch (column) {
    case COLUMN_FUNCTION:
        return at->plan->function_ends[old->function] - 1;
    case COLUMN_INLINE_DEPTH:
        return old->inline_depth;
    case COLUMN_ADDRESS:
        return old->address == NO_ADDRESS ? CELL_MINUS_ONE : CELL_KEEP;
    case COLUMN_LIBRARY:
        return old->library == NO_INDEX ? CELL_MINUS_ONE : CELL_KEEP;
    case COLUMN_CATEGORY:
        return or_null(old->category);
    case COLUMN_SUBCATEGORY:
        return old->category == NO_INDEX ? CELL_KEEP : (int64_t)old->subcategory;
    default:
        return CELL_KEEP;
    }
}

/* A new frame that is not in a library gets a category by its function, and loses its address. */
static int64_t frame_cell(const struct place *at, enum column_name column)
{
    const struct capture_frame *old = &at->plan->tables->frames.items[at->row];
    int64_t kept = kept_frame_cell(at, old, column);
    if (!old->replacement)
        return kept;
    const struct profile_frame *frame = &at->patch->names->frames.items[old->replacement[at->copy]];
    const struct profile_function *function = &at->patch->names->functions.items[frame->function];
    bool is_in_library = function->module != NO_INDEX;
    switch (column) {
    case COLUMN_FUNCTION:
        return added_row(&at->plan->functions, frame->function);
    case COLUMN_INLINE_DEPTH:
        return frame->inline_depth;
    case COLUMN_SYMBOL:
        return added_row(&at->plan->symbols, frame->symbol);
    case COLUMN_LINE:
        return position_or_null(frame->file == at->patch->shown_files[frame->function] ? frame->line : 0);
    case COLUMN_OTHER_FILE:
        return firefox_other_line(at->patch->shown_files, frame) ? added_string(at, frame->file) : CELL_NULL;
    case COLUMN_OTHER_LINE:
        return position_or_null(firefox_other_line(at->patch->shown_files, frame));
    case COLUMN_ADDRESS:
    case COLUMN_LIBRARY:
        return is_in_library ? kept : CELL_MINUS_ONE;
    case COLUMN_CATEGORY:
        return is_in_library ? kept : at->patch->category_rows[function->category];
    case COLUMN_SUBCATEGORY:
        return is_in_library ? kept : 0;
    default:
        return kept;
    }
}

static uint32_t stack_copies(const struct place *at)
{
    const struct capture_tables *tables = at->plan->tables;
    return capture_frame_copies(&tables->frames.items[tables->stacks.items[at->row].frame]);
}

static uint32_t new_parent(const struct place *at, const struct profile_stack *old)
{
    if (at->copy)
        return at->new_row - 1;
    return old->parent == NO_INDEX ? NO_INDEX : at->plan->stack_rows[old->parent];
}

static int64_t stack_cell(const struct place *at, enum column_name column)
{
    const struct profile_stack *old = &at->plan->tables->stacks.items[at->row];
    switch (column) {
    case COLUMN_FRAME:
        return at->plan->frame_ends[old->frame] - stack_copies(at) + at->copy;
    case COLUMN_PARENT:
        return or_null(new_parent(at, old));
    case COLUMN_PARENT_DISTANCE:
        return new_parent(at, old) == NO_INDEX ? 0 : at->new_row - new_parent(at, old);
    case COLUMN_CATEGORY:
    case COLUMN_SUBCATEGORY: {
        /* Up to format 52, a stack repeats its frame's category, or its parent's if that has none. */
        int64_t value =
            frame_cell(&(struct place){at->patch, at->plan, old->frame, .copy = at->copy}, column);
        return value == CELL_NULL ? CELL_KEEP : value;
    }
    default:
        return CELL_KEEP;
    }
}

static uint32_t function_copies(const struct place *at)
{
    return at->plan->function_ends[at->row] - (at->row ? at->plan->function_ends[at->row - 1] : 0);
}

static const struct profile_function *added_function(const struct place *at)
{
    return &at->patch->names->functions.items[at->plan->functions.rows.items[at->row].subject];
}

static int64_t function_cell(const struct place *at, enum column_name column)
{
    const struct profile_function *function = added_function(at);
    uint32_t file = at->patch->shown_files[at->plan->functions.rows.items[at->row].subject];
    uint32_t resource = at->plan->functions.rows.items[at->row].detail;
    switch (column) {
    case COLUMN_NAME:
        return added_string(at, function->name);
    case COLUMN_IS_SCRIPT:
        return function->is_script ? CELL_TRUE : CELL_FALSE;
    case COLUMN_IS_LABEL:
        return function->is_label ? CELL_TRUE : CELL_FALSE;
    case COLUMN_RESOURCE:
        return resource == NO_INDEX ? CELL_MINUS_ONE : (int64_t)resource;
    case COLUMN_FILE:
        return file ? added_string(at, file) : CELL_NULL;
    case COLUMN_SOURCE:
        return added_row(&at->patch->sources, file);
    case COLUMN_LINE_NUMBER:
        return position_or_null(file == function->file ? function->line : 0);
    case COLUMN_COLUMN_NUMBER:
        return position_or_null(function->column);
    case COLUMN_SPELLING:
        return CELL_SPELLING;
    default:
        return CELL_NULL;
    }
}

static int64_t symbol_cell(const struct place *at, enum column_name column)
{
    const struct addition *added = &at->plan->symbols.rows.items[at->row];
    const struct profile_symbol *symbol = &at->patch->names->symbols.items[added->subject];
    switch (column) {
    case COLUMN_SYMBOL_LIBRARY:
        return added->detail;
    case COLUMN_ADDRESS:
        return (int64_t)(symbol->address & INT64_MAX);
    case COLUMN_NAME:
        return added_string(at, symbol->name);
    case COLUMN_SIZE:
        return (int64_t)(symbol->size & INT64_MAX);
    default:
        return CELL_NULL;
    }
}

static int64_t source_cell(const struct place *at, enum column_name column)
{
    if (column == COLUMN_SOURCE_FILE)
        return added_string(at, at->patch->sources.rows.items[at->row].subject);
    return column == COLUMN_START_LINE || column == COLUMN_START_COLUMN ? 1 : CELL_NULL;
}

static const struct flag *flags_of(const struct json_object *table, const struct flag *flags)
{
    return json_get(table, versions_column_key(COLUMN_FLAGS)).size ? flags : NULL;
}

static struct layout layout_of(const struct patch *patch, const struct tables_plan *plan,
                               enum patched_table table)
{
    const struct capture_tables *tables = plan->tables;
    switch (table) {
    case PATCHED_FRAMES:
        return (struct layout){&tables->frame_table,
                               frame_cell,
                               tables->frames.count,
                               frame_copies,
                               0,
                               true,
                               flags_of(&tables->frame_table, versions_frame_flags)};
    case PATCHED_STACKS:
        return (struct layout){
            &tables->stack_table, stack_cell, tables->stacks.count, stack_copies, 0, true, NULL};
    case PATCHED_FUNCTIONS:
        return (struct layout){&tables->function_table,
                               function_cell,
                               tables->functions.count,
                               function_copies,
                               .added_count = plan->functions.rows.count,
                               .flags = flags_of(&tables->function_table, versions_function_flags)};
    case PATCHED_SYMBOLS:
        return (struct layout){&tables->symbol_table, symbol_cell, plan->symbols.first_row,
                               .added_count = plan->symbols.rows.count};
    case PATCHED_SOURCES:
        break;
    }
    return (struct layout){&patch->capture->sources, source_cell, patch->sources.first_row,
                           .added_count = patch->sources.rows.count};
}

/* A bit follows its column's new cell, and stays as it was where that is kept. */
static int64_t new_flags(const struct place *at, const struct layout *layout, struct cell old)
{
    int64_t flags = (int64_t)(column_whole(old, 0) & UINT32_MAX);
    for (const struct flag *flag = layout->flags; flag->bit; flag++) {
        int64_t value = flag->is_follower ? CELL_KEEP : layout->cell(at, flag->column);
        bool is_set = flag->is_only_bit ? value > 0 || value == CELL_TRUE : value >= 0;
        if (value != CELL_KEEP)
            flags = is_set ? flags | flag->bit : flags & ~(int64_t)flag->bit;
    }
    return flags;
}

static int64_t new_cell(const struct place *at, const struct layout *layout, enum column_name column,
                        struct cell old)
{
    if (!layout->flags)
        return layout->cell(at, column);
    if (column == COLUMN_FLAGS)
        return new_flags(at, layout, old);
    int64_t value = layout->cell(at, column);
    bool is_absent = value == CELL_NULL || value == CELL_MINUS_ONE || (value == CELL_KEEP && !old.text.size);
    return is_absent && (column == COLUMN_WINDOW || versions_flag_of(layout->flags, column)) ? 0 : value;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SLAB bounds it.
static void put_cell(struct column_writer *cells, struct place *at, int64_t value, struct cell old)
{
    struct bytes text = column_json(old);
    at->new_row++;
    if (value >= CELL_MINUS_ONE) {
        column_put_integer(cells, value);
    } else if (value == CELL_KEEP && !json_is(text, '{') && !json_is(text, '[')) {
        column_put_cell(cells, old);
    } else {
        column_start_text(cells);
        if (value == CELL_KEEP)
            patch_copy(at->patch, text, cells->out);
        else if (value == CELL_SPELLING)
            firefox_write_spelling(cells->out, at->patch->names, added_function(at), at->scratch);
        else
            sink_text(cells->out, value == CELL_TRUE ? "true" : value == CELL_FALSE ? "false" : "null");
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
void patch_put_column(struct patch *patch, const struct piece *piece, struct column_writer *cells)
{
    struct arena scratch = {0};
    struct place at = {.patch = patch, .plan = &patch->plans[piece->edit->owner], .scratch = &scratch};
    struct layout layout = layout_of(patch, at.plan, piece->edit->part);
    struct column old_cells = column_open(&patch->capture->document, piece->old);
    for (at.row = 0; at.row < layout.old_count; at.row++) {
        struct cell old = column_next(&old_cells);
        uint32_t copies = layout.copies ? layout.copies(&at) : 1;
        for (at.copy = 0; at.copy < copies; at.copy++)
            put_cell(cells, &at,
                     layout.edits_old_rows ? new_cell(&at, &layout, piece->column, old) : CELL_KEEP, old);
    }
    const struct cell none = {.type = SLAB_JSON};
    for (at.row = 0; at.row < layout.added_count; at.row++)
        put_cell(cells, &at, new_cell(&at, &layout, piece->column, none), none);
    if (scratch.out_of_memory)
        cells->out->failure = ENOMEM;
    arena_free(&scratch);
}

static uint32_t new_length(struct place at, const struct layout *layout)
{
    uint32_t length = layout->added_count;
    for (at.row = 0; at.row < layout->old_count; at.row++)
        length += layout->copies ? layout->copies(&at) : 1;
    return length;
}

static bool needs_column_of_spellings(struct place at, const struct layout *layout)
{
    if (layout->cell != function_cell)
        return false;
    for (at.row = 0; at.row < layout->added_count; at.row++) {
        if (firefox_must_keep_spelling(at.patch->names, added_function(&at), at.scratch))
            return true;
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void add_column(struct patch *patch, const struct edit *edit, const struct layout *layout,
                       enum column_name column, struct sink *out)
{
    if (json_get(layout->object, versions_column_key(column)).size)
        return;
    sink_format(out, "\"%s\":", versions_column_key(column));
    patch_write_piece(patch, (struct piece){bytes_of("", 0), edit, column}, out);
    sink_character(out, ',');
}

// NOLINTNEXTLINE(misc-no-recursion)
void patch_write_table(struct patch *patch, const struct edit *edit, struct sink *out)
{
    struct arena scratch = {0};
    struct place start = {.patch = patch, .plan = &patch->plans[edit->owner], .scratch = &scratch};
    struct layout layout = layout_of(patch, start.plan, edit->part);
    sink_character(out, '{');
    for (uint32_t i = 0; i < layout.object->count; i++) {
        const struct json_member *member = &layout.object->members[i];
        if (bytes_equal(member->key, bytes_of_string("length")))
            continue;
        sink_character(out, '"');
        sink_write(out, member->key);
        sink_text(out, "\":");
        if (column_is_array(&patch->capture->document, member->value))
            patch_write_piece(patch, (struct piece){member->value, edit, versions_column_named(member->key)},
                              out);
        else
            patch_copy(patch, member->value, out);
        sink_character(out, ',');
    }
    if (needs_column_of_spellings(start, &layout))
        add_column(patch, edit, &layout, COLUMN_SPELLING, out);
    if (edit->part == PATCHED_FRAMES && start.plan->has_other_lines) {
        add_column(patch, edit, &layout, COLUMN_OTHER_FILE, out);
        add_column(patch, edit, &layout, COLUMN_OTHER_LINE, out);
    }
    if (scratch.out_of_memory)
        out->failure = ENOMEM;
    arena_free(&scratch);
    sink_format(out, "\"length\":%u}", new_length(start, &layout));
}
