/* Follows a function's inline tree. Each row names a function that was inlined, and an instruction whose
 * file, line and row are those of the call. */
#include "formats/golang/golang.h"

enum {
    OLD_CALL_SIZE = 20,
    CALL_SIZE = 16,
    /* Enough that other data does not pass for the trees. */
    FUNCTIONS_TRIED = 32,
    MOST_FUNCTIONS_PASSED = 4096,
};

static const char *file_at(struct go_table *table, const struct go_function *function, uint64_t offset)
{
    struct go_value number;
    if (!go_value_at(table, function, GO_FILES, offset, &number) || number.value < 0)
        return NULL;
    struct cursor in = cursor_over(table->unit_files, table->swapped);
    cursor_array(&in, (uint64_t)function->first_unit_file + (uint32_t)number.value, sizeof(uint32_t));
    uint32_t place = cursor_u32(&in);
    return go_string_at(table, table->files, cursor_overran(&in) ? UINT32_MAX : place);
}

/* Moves `offset` to the call. */
static bool read_call(struct go_table *table, const struct go_function *function, uint32_t row,
                      struct go_frame *frame, uint64_t *offset)
{
    struct cursor in = cursor_over(function->inline_tree, table->swapped);
    cursor_array(&in, row, table->version >= GO_1_20 ? CALL_SIZE : OLD_CALL_SIZE);
    /* The function's kind, and before 1.20 the call's row, file and line once more. */
    cursor_skip(&in, (table->version >= GO_1_20 ? 1 : 3) * sizeof(uint32_t));
    frame->function = go_string_at(table, table->names, cursor_u32(&in));
    *offset = cursor_u32(&in);
    frame->function_line = table->version >= GO_1_20 ? cursor_u32(&in) : 0;
    return frame->function && !cursor_overran(&in);
}

uint32_t go_frames_at(struct go_table *table, const struct go_function *function, uint64_t offset,
                      struct go_frame *frames)
{
    int32_t inner_row = INT32_MAX;
    for (uint32_t depth = 0; depth < DEEPEST_GO_INLINING; depth++) {
        struct go_value line;
        struct go_value row = {.value = -1};
        if (!go_value_at(table, function, GO_LINES, offset, &line) ||
            (function->lists[GO_INLINED_CALLS] &&
             !go_value_at(table, function, GO_INLINED_CALLS, offset, &row))) {
            table->is_damaged |= depth > 0;
            return 0;
        }
        frames[depth] = (struct go_frame){function->name, file_at(table, function, offset),
                                          line.value > 0 ? (uint32_t)line.value : 0, function->line};
        if (row.value < 0)
            return depth + 1;
        /* A caller's row comes before those of its calls. */
        if (row.value >= inner_row ||
            !read_call(table, function, (uint32_t)row.value, &frames[depth], &offset))
            break;
        inner_row = row.value;
    }
    table->is_damaged = true;
    return 0;
}

/* The first row of a tree is a call in the function itself. */
static bool has_sound_first_call(struct go_table *table, const struct go_function *function)
{
    struct go_frame frame;
    struct go_value row;
    uint64_t offset;
    return read_call(table, function, 0, &frame, &offset) &&
           frame.function != (const char *)table->names.data &&
           go_value_at(table, function, GO_INLINED_CALLS, offset, &row) && row.value < 0;
}

bool go_frames_are_readable(struct go_table *table)
{
    bool was_damaged = table->is_damaged;
    unsigned tried = 0;
    unsigned sound = 0;
    for (uint32_t i = 0; i < table->function_count && i < MOST_FUNCTIONS_PASSED && tried < FUNCTIONS_TRIED;
         i++) {
        struct go_function function;
        if (go_function_read(table, i, &function) && function.lists[GO_INLINED_CALLS]) {
            tried++;
            sound += has_sound_first_call(table, &function);
        }
    }
    table->is_damaged = was_damaged;
    /* A few may be damaged. */
    return 4 * sound >= 3 * tried;
}
