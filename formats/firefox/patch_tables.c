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

/* The columns that we have values for, in any table. */
enum column {
    COLUMN_ADDRESS,
    COLUMN_CATEGORY,
    COLUMN_COLUMN_NUMBER,
    COLUMN_FILE,
    COLUMN_FRAME,
    COLUMN_FUNCTION,
    COLUMN_INLINE_DEPTH,
    COLUMN_IS_LABEL,
    COLUMN_IS_SCRIPT,
    COLUMN_LIBRARY,
    COLUMN_LINE,
    COLUMN_LINE_NUMBER,
    COLUMN_NAME,
    COLUMN_OTHER_FILE,
    COLUMN_OTHER_LINE,
    COLUMN_PARENT,
    COLUMN_PARENT_DISTANCE,
    COLUMN_RESOURCE,
    COLUMN_SIZE,
    COLUMN_SOURCE,
    COLUMN_SOURCE_FILE,
    COLUMN_SPELLING,
    COLUMN_START_COLUMN,
    COLUMN_START_LINE,
    COLUMN_SUBCATEGORY,
    COLUMN_SYMBOL,
    COLUMN_SYMBOL_LIBRARY,
    COLUMN_UNKNOWN,
};

static const char *const column_keys[COLUMN_UNKNOWN] = {
    [COLUMN_ADDRESS] = "address",
    [COLUMN_CATEGORY] = "category",
    [COLUMN_COLUMN_NUMBER] = "columnNumber",
    [COLUMN_FILE] = "fileName",
    [COLUMN_FRAME] = "frame",
    [COLUMN_FUNCTION] = "func",
    [COLUMN_INLINE_DEPTH] = "inlineDepth",
    [COLUMN_IS_LABEL] = "relevantForJS",
    [COLUMN_IS_SCRIPT] = "isJS",
    [COLUMN_LIBRARY] = "lib",
    [COLUMN_LINE] = "line",
    [COLUMN_LINE_NUMBER] = "lineNumber",
    [COLUMN_NAME] = "name",
    [COLUMN_OTHER_FILE] = OTHER_FILE_COLUMN,
    [COLUMN_OTHER_LINE] = OTHER_LINE_COLUMN,
    [COLUMN_PARENT] = "prefix",
    [COLUMN_PARENT_DISTANCE] = "prefixOffset",
    [COLUMN_RESOURCE] = "resource",
    [COLUMN_SIZE] = "functionSize",
    [COLUMN_SOURCE] = "source",
    [COLUMN_SOURCE_FILE] = "filename",
    [COLUMN_SPELLING] = SPELLING_COLUMN,
    [COLUMN_START_COLUMN] = "startColumn",
    [COLUMN_START_LINE] = "startLine",
    [COLUMN_SUBCATEGORY] = "subcategory",
    [COLUMN_SYMBOL] = "nativeSymbol",
    [COLUMN_SYMBOL_LIBRARY] = "libIndex",
};

struct place {
    const struct patch *patch;
    const struct tables_plan *plan;
    uint32_t row; /* counts the old rows, and then the added ones from 0 again */
    uint32_t copy;
    uint32_t new_row;
    struct arena *scratch;
};

struct layout {
    const struct json_object *object;
    int64_t (*cell)(const struct place *at, enum column column);
    uint32_t old_count;
    uint32_t (*copies)(const struct place *at); /* of an old row; NULL for one each */
    uint32_t added_count;
    bool edits_old_rows; /* or else `cell` is only for the added ones */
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

static int64_t kept_frame_cell(const struct place *at, const struct capture_frame *old, enum column column)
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
static int64_t frame_cell(const struct place *at, enum column column)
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

static int64_t stack_cell(const struct place *at, enum column column)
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

static int64_t function_cell(const struct place *at, enum column column)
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

static int64_t symbol_cell(const struct place *at, enum column column)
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

static int64_t source_cell(const struct place *at, enum column column)
{
    if (column == COLUMN_SOURCE_FILE)
        return added_string(at, at->patch->sources.rows.items[at->row].subject);
    return column == COLUMN_START_LINE || column == COLUMN_START_COLUMN ? 1 : CELL_NULL;
}

static struct layout layout_of(const struct patch *patch, const struct tables_plan *plan,
                               enum patched_table table)
{
    const struct capture_tables *tables = plan->tables;
    switch (table) {
    case PATCHED_FRAMES:
        return (struct layout){&tables->frame_table, frame_cell, tables->frames.count, frame_copies, 0, true};
    case PATCHED_STACKS:
        return (struct layout){&tables->stack_table, stack_cell, tables->stacks.count, stack_copies, 0, true};
    case PATCHED_FUNCTIONS:
        return (struct layout){&tables->function_table, function_cell, tables->functions.count,
                               function_copies, .added_count = plan->functions.rows.count};
    case PATCHED_SYMBOLS:
        return (struct layout){&tables->symbol_table, symbol_cell, plan->symbols.first_row,
                               .added_count = plan->symbols.rows.count};
    case PATCHED_SOURCES:
        break;
    }
    return (struct layout){&patch->capture->sources, source_cell, patch->sources.first_row,
                           .added_count = patch->sources.rows.count};
}

static void write_cell(struct sink *out, struct place *at, int64_t value, struct bytes old)
{
    if (at->new_row++)
        sink_character(out, ',');
    if (value >= 0)
        sink_decimal(out, (uint64_t)value);
    else if (value == CELL_KEEP && old.size)
        sink_write(out, old);
    else if (value == CELL_SPELLING)
        firefox_write_spelling(out, at->patch->names, added_function(at), at->scratch);
    else if (value == CELL_MINUS_ONE)
        sink_text(out, "-1");
    else if (value == CELL_TRUE || value == CELL_FALSE)
        sink_text(out, value == CELL_TRUE ? "true" : "false");
    else
        sink_text(out, "null");
}

/* Returns the number of rows. */
static uint32_t write_column(struct place at, const struct layout *layout, const struct json_member *member,
                             struct sink *out)
{
    enum column column = 0;
    while (column < COLUMN_UNKNOWN && !bytes_equal(member->key, bytes_of_string(column_keys[column])))
        column++;
    struct cursor cells = json_enter(member->value, '[');
    sink_character(out, '[');
    for (at.row = 0; at.row < layout->old_count; at.row++) {
        struct bytes old = json_take_item(&cells);
        uint32_t copies = layout->copies ? layout->copies(&at) : 1;
        for (at.copy = 0; at.copy < copies; at.copy++)
            write_cell(out, &at, layout->edits_old_rows ? layout->cell(&at, column) : CELL_KEEP, old);
    }
    for (at.row = 0; at.row < layout->added_count; at.row++)
        write_cell(out, &at, layout->cell(&at, column), (struct bytes){0});
    sink_character(out, ']');
    return at.new_row;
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

static void add_column(struct place start, const struct layout *layout, const char *key, struct sink *out)
{
    if (json_get(layout->object, key).size)
        return;
    sink_format(out, "\"%s\":", key);
    write_column(start, layout, &(struct json_member){.key = bytes_of_string(key)}, out);
    sink_character(out, ',');
}

void patch_write_table(const struct patch *patch, const struct tables_plan *plan, enum patched_table table,
                       struct sink *out)
{
    struct layout layout = layout_of(patch, plan, table);
    struct arena scratch = {0};
    struct place start = {.patch = patch, .plan = plan, .scratch = &scratch};
    uint32_t length = 0;
    sink_character(out, '{');
    for (uint32_t i = 0; i < layout.object->count; i++) {
        const struct json_member *member = &layout.object->members[i];
        if (bytes_equal(member->key, bytes_of_string("length")))
            continue;
        sink_character(out, '"');
        sink_write(out, member->key);
        sink_text(out, "\":");
        if (json_is(member->value, '['))
            length = write_column(start, &layout, member, out);
        else
            sink_write(out, member->value);
        sink_character(out, ',');
    }
    if (needs_column_of_spellings(start, &layout))
        add_column(start, &layout, SPELLING_COLUMN, out);
    if (table == PATCHED_FRAMES && plan->has_other_lines) {
        add_column(start, &layout, OTHER_FILE_COLUMN, out);
        add_column(start, &layout, OTHER_LINE_COLUMN, out);
    }
    if (scratch.out_of_memory)
        out->failure = ENOMEM;
    arena_free(&scratch);
    sink_format(out, "\"length\":%u}", length);
}
