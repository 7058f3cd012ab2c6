/* Writes a capture's table again, a column at a time. Each old row becomes any number of new ones, and added
 * rows follow. A cell that we have no value for keeps the old row's text, or is null, so columns that we do
 * not know come through. */
#include "formats/firefox/patch.h"
#include "formats/firefox/spelling.h"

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
    const struct patch *patch;
    const struct tables_plan *plan;
    uint32_t row; /* old; past the old rows for an added one */
    uint32_t copy;
    uint32_t new_row;
    struct arena *scratch;
};

struct column {
    const char *name; /* NULL ends a list */
    int64_t (*value)(const struct place *at);
};

struct layout {
    const struct json_object *object;
    uint32_t old_count;
    uint32_t added_count;
    uint32_t (*copies)(const struct place *at); /* of an old row; NULL for one each */
    const struct column *columns;
};

static int64_t or_null(uint32_t index)
{
    return index == NO_INDEX ? CELL_NULL : (int64_t)index;
}

static int64_t position_or_null(uint32_t position)
{
    return position ? (int64_t)position : CELL_NULL;
}

static int64_t string_or_null(const struct place *at, uint32_t string)
{
    return or_null(added_row(&at->patch->strings[at->plan->tables->strings], string));
}

/* Frames */

static const struct capture_frame *old_frame(const struct place *at)
{
    return &at->plan->tables->frames.items[at->row];
}

/* NULL for a frame that stays. */
static const struct profile_frame *new_frame(const struct place *at)
{
    return old_frame(at)->replacement ? &at->patch->names->frames.items[old_frame(at)->replacement[at->copy]]
                                      : NULL;
}

static bool is_generated_here(const struct place *at)
{
    return new_frame(at) && is_generated(at->patch->names, new_frame(at));
}

static uint32_t frame_copies(const struct place *at)
{
    return capture_frame_copies(old_frame(at));
}

static int64_t frame_function(const struct place *at)
{
    if (new_frame(at))
        return added_row(&at->plan->functions, new_frame(at)->function);
    return at->plan->function_ends[old_frame(at)->function] - 1;
}

static int64_t frame_address(const struct place *at)
{
    return is_generated_here(at) || old_frame(at)->address == NO_ADDRESS ? CELL_MINUS_ONE : CELL_KEEP;
}

static int64_t frame_library(const struct place *at)
{
    return is_generated_here(at) || old_frame(at)->library == NO_INDEX ? CELL_MINUS_ONE : CELL_KEEP;
}

static int64_t frame_depth(const struct place *at)
{
    return new_frame(at) ? new_frame(at)->inline_depth : old_frame(at)->inline_depth;
}

static int64_t frame_category(const struct place *at)
{
    if (!is_generated_here(at))
        return or_null(old_frame(at)->category);
    return at->patch->category_rows[at->patch->names->functions.items[new_frame(at)->function].category];
}

static int64_t frame_subcategory(const struct place *at)
{
    if (is_generated_here(at))
        return 0;
    return old_frame(at)->category == NO_INDEX ? CELL_KEEP : (int64_t)old_frame(at)->subcategory;
}

static int64_t frame_symbol(const struct place *at)
{
    return new_frame(at) ? or_null(added_row(&at->plan->symbols, new_frame(at)->symbol)) : CELL_KEEP;
}

static int64_t frame_line(const struct place *at)
{
    const struct profile_frame *frame = new_frame(at);
    if (!frame)
        return CELL_KEEP;
    return position_or_null(
        frame->file == at->patch->names->functions.items[frame->function].file ? frame->line : 0);
}

static const struct column frame_columns[] = {
    {"func", frame_function},     {"address", frame_address},     {"lib", frame_library},
    {"inlineDepth", frame_depth}, {"category", frame_category},   {"subcategory", frame_subcategory},
    {"line", frame_line},         {"nativeSymbol", frame_symbol}, {0},
};

/* Stacks */

static const struct profile_stack *old_stack(const struct place *at)
{
    return &at->plan->tables->stacks.items[at->row];
}

static struct place frame_of_stack(const struct place *at)
{
    return (struct place){at->patch, at->plan, old_stack(at)->frame, at->copy, 0, NULL};
}

static uint32_t stack_copies(const struct place *at)
{
    return capture_frame_copies(&at->plan->tables->frames.items[old_stack(at)->frame]);
}

static int64_t stack_frame(const struct place *at)
{
    return at->plan->frame_ends[old_stack(at)->frame] - stack_copies(at) + at->copy;
}

static int64_t stack_parent(const struct place *at)
{
    if (at->copy)
        return at->new_row - 1;
    return old_stack(at)->parent == NO_INDEX ? CELL_NULL
                                             : or_null(at->plan->stack_rows[old_stack(at)->parent]);
}

static int64_t stack_parent_distance(const struct place *at)
{
    return stack_parent(at) == CELL_NULL ? 0 : at->new_row - stack_parent(at);
}

/* Up to format 52, a stack repeats its frame's category, or its parent's if that has none. */
static int64_t stack_category(const struct place *at)
{
    struct place frame = frame_of_stack(at);
    return frame_category(&frame) == CELL_NULL ? CELL_KEEP : frame_category(&frame);
}

static int64_t stack_subcategory(const struct place *at)
{
    struct place frame = frame_of_stack(at);
    return frame_subcategory(&frame);
}

static const struct column stack_columns[] = {
    {"frame", stack_frame},       {"prefix", stack_parent},           {"prefixOffset", stack_parent_distance},
    {"category", stack_category}, {"subcategory", stack_subcategory}, {0},
};

/* Added rows. For these functions, `row` counts from the first that is added. */

static uint32_t function_copies(const struct place *at)
{
    return at->plan->function_ends[at->row] - (at->row ? at->plan->function_ends[at->row - 1] : 0);
}

static const struct profile_function *added_function(const struct place *at)
{
    return &at->patch->names->functions.items[at->plan->functions.subjects.items[at->row]];
}

static int64_t function_name(const struct place *at)
{
    return string_or_null(at, added_function(at)->name);
}

static int64_t function_is_script(const struct place *at)
{
    return added_function(at)->is_script ? CELL_TRUE : CELL_FALSE;
}

static int64_t function_is_label(const struct place *at)
{
    return added_function(at)->is_label ? CELL_TRUE : CELL_FALSE;
}

static int64_t function_resource(const struct place *at)
{
    uint32_t resource = at->plan->functions.details.items[at->row];
    return resource == NO_INDEX ? CELL_MINUS_ONE : (int64_t)resource;
}

static int64_t function_file(const struct place *at)
{
    return added_function(at)->file ? string_or_null(at, added_function(at)->file) : CELL_NULL;
}

static int64_t function_source(const struct place *at)
{
    return or_null(added_row(&at->patch->sources, added_function(at)->file));
}

static int64_t function_line(const struct place *at)
{
    return position_or_null(added_function(at)->line);
}

static int64_t function_column(const struct place *at)
{
    return position_or_null(added_function(at)->column);
}

static int64_t function_spelling(const struct place *at)
{
    (void)at;
    return CELL_SPELLING;
}

static const struct column function_columns[] = {
    {"name", function_name},
    {"isJS", function_is_script},
    {"relevantForJS", function_is_label},
    {"resource", function_resource},
    {"fileName", function_file},
    {"source", function_source},
    {"lineNumber", function_line},
    {"columnNumber", function_column},
    {SPELLING_COLUMN, function_spelling},
    {0},
};

static const struct profile_symbol *added_symbol(const struct place *at)
{
    return &at->patch->names->symbols.items[at->plan->symbols.subjects.items[at->row]];
}

static int64_t symbol_library(const struct place *at)
{
    return at->plan->symbols.details.items[at->row];
}

static int64_t symbol_address(const struct place *at)
{
    return (int64_t)(added_symbol(at)->address & INT64_MAX);
}

static int64_t symbol_name(const struct place *at)
{
    return string_or_null(at, added_symbol(at)->name);
}

static int64_t symbol_size(const struct place *at)
{
    return (int64_t)(added_symbol(at)->size & INT64_MAX);
}

static const struct column symbol_columns[] = {
    {"libIndex", symbol_library},
    {"address", symbol_address},
    {"name", symbol_name},
    {"functionSize", symbol_size},
    {0},
};

static int64_t source_file(const struct place *at)
{
    return string_or_null(at, at->patch->sources.subjects.items[at->row]);
}

static int64_t source_start(const struct place *at)
{
    (void)at;
    return 1;
}

static const struct column source_columns[] = {
    {"filename", source_file},
    {"startLine", source_start},
    {"startColumn", source_start},
    {0},
};

/* Writing */

static struct layout layout_of(const struct patch *patch, const struct tables_plan *plan,
                               enum patched_table table)
{
    const struct capture_tables *tables = plan->tables;
    switch (table) {
    case PATCHED_FRAMES:
        return (struct layout){&tables->frame_table, tables->frames.count, 0, frame_copies, frame_columns};
    case PATCHED_STACKS:
        return (struct layout){&tables->stack_table, tables->stacks.count, 0, stack_copies, stack_columns};
    case PATCHED_FUNCTIONS:
        return (struct layout){&tables->function_table, tables->functions.count,
                               plan->functions.subjects.count, function_copies, function_columns};
    case PATCHED_SYMBOLS:
        return (struct layout){&tables->symbol_table, plan->symbols.first_row, plan->symbols.subjects.count,
                               NULL, symbol_columns};
    case PATCHED_SOURCES:
        break;
    }
    return (struct layout){&patch->capture->sources, patch->sources.first_row, patch->sources.subjects.count,
                           NULL, source_columns};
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
    const struct column *column = layout->columns;
    while (column->name && !bytes_equal(member->key, bytes_of_string(column->name)))
        column++;
    bool edits_old_rows =
        column->name && (layout->columns == frame_columns || layout->columns == stack_columns);
    struct cursor cells = json_enter(member->value, '[');
    sink_character(out, '[');
    for (at.row = 0; at.row < layout->old_count; at.row++) {
        struct bytes old;
        json_next_item(&cells, &old);
        uint32_t copies = layout->copies ? layout->copies(&at) : 1;
        for (at.copy = 0; at.copy < copies; at.copy++)
            write_cell(out, &at, edits_old_rows ? column->value(&at) : CELL_KEEP, old);
    }
    for (at.row = 0; at.row < layout->added_count; at.row++)
        write_cell(out, &at, column->name ? column->value(&at) : CELL_NULL, (struct bytes){0});
    sink_character(out, ']');
    return at.new_row;
}

static bool needs_column_of_spellings(struct place at, const struct layout *layout)
{
    if (layout->columns != function_columns || json_get(layout->object, SPELLING_COLUMN).size)
        return false;
    for (at.row = 0; at.row < layout->added_count; at.row++) {
        if (firefox_must_keep_spelling(at.patch->names, added_function(&at), at.scratch))
            return true;
    }
    return false;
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
    if (needs_column_of_spellings(start, &layout)) {
        sink_text(out, "\"" SPELLING_COLUMN "\":");
        write_column(start, &layout, &(struct json_member){.key = bytes_of_string(SPELLING_COLUMN)}, out);
        sink_character(out, ',');
    }
    arena_free(&scratch);
    sink_format(out, "\"length\":%u}", length);
}
