/* Decodes a profile's functions, frames and stacks. */
#include "formats/firefox/read.h"

int read_open_table(struct capture *capture, const struct json_object *owner, const char *name,
                    struct table *table, struct error *err)
{
    *table = (struct table){.name = name};
    if (!json_open_object(json_get(owner, name), &capture->arena, &table->object))
        return error_memory(err);
    uint32_t length = json_to_index(json_get(&table->object, "length"));
    for (uint32_t i = 0; i < table->object.count; i++) {
        const struct json_member *column = &table->object.members[i];
        if (!json_is(column->value, '['))
            continue;
        table->length = json_count_items(column->value);
        if (table->length != length)
            return error_set(err, "%s.%.*s has %u rows, which is not its table's length", name,
                             (int)(column->key.size & 0xff), column->key.data, table->length);
    }
    return 0;
}

int read_check_index(const struct table *table, uint32_t row, const char *column, uint32_t index,
                     uint32_t limit, bool may_be_absent, struct error *err)
{
    if (index < limit || (index == NO_INDEX && may_be_absent))
        return 0;
    return error_set(err, "%s.%s refers to a row that is not there, in row %u", table->name, column, row);
}

static uint32_t next_position(struct cursor *column)
{
    uint32_t position = json_to_index(json_take_item(column));
    return position == NO_INDEX ? 0 : position;
}

static int read_functions(const struct capture *capture, const struct table *table, uint32_t resource_count,
                          struct capture_tables *tables, struct error *err)
{
    struct cursor names = table_column(table, "name");
    struct cursor files = table_column(table, "fileName");
    struct cursor sources = table_column(table, "source");
    struct cursor resources = table_column(table, "resource");
    struct cursor lines = table_column(table, "lineNumber");
    struct cursor columns = table_column(table, "columnNumber");
    struct cursor scripts = table_column(table, "isJS");
    struct cursor labels = table_column(table, "relevantForJS");
    struct cursor spellings = table_column(table, SPELLING_COLUMN);
    uint32_t string_count = capture->strings.items[tables->strings].values.count;
    for (uint32_t row = 0; row < table->length; row++) {
        struct capture_function function = {
            .name = next_index(&names),
            .file = next_index(&files),
            .resource = next_index(&resources),
            .line = next_position(&lines),
            .column = next_position(&columns),
            .is_script = json_is(json_take_item(&scripts), 't'),
            .is_label = json_is(json_take_item(&labels), 't'),
            .spelling = json_take_item(&spellings),
        };
        uint32_t source = next_index(&sources);
        if (read_check_index(table, row, "name", function.name, string_count, false, err) ||
            read_check_index(table, row, "fileName", function.file, string_count, true, err) ||
            read_check_index(table, row, "resource", function.resource, resource_count, true, err) ||
            read_check_index(table, row, "source", source, capture->source_files.count, true, err))
            return -1;
        if (source != NO_INDEX)
            function.file = capture->source_files.items[source];
        if (!vector_push(&tables->functions, function))
            return error_memory(err);
    }
    return 0;
}

/* A frame's library is its function's resource's, until format 70 puts it on the frame. */
static int read_frames(const struct capture *capture, const struct table *table,
                       const uint32_t *library_of_resource, struct capture_tables *tables, struct error *err)
{
    struct cursor addresses = table_column(table, "address");
    struct cursor functions = table_column(table, "func");
    struct cursor libraries = table_column(table, "lib");
    struct cursor categories = table_column(table, "category");
    struct cursor subcategories = table_column(table, "subcategory");
    struct cursor lines = table_column(table, "line");
    struct cursor other_files = table_column(table, OTHER_FILE_COLUMN);
    struct cursor other_lines = table_column(table, OTHER_LINE_COLUMN);
    uint32_t string_count = capture->strings.items[tables->strings].values.count;
    struct cursor depths = table_column(table, "inlineDepth");
    for (uint32_t row = 0; row < table->length; row++) {
        struct capture_frame frame = {
            .address = json_to_whole(json_take_item(&addresses), NO_ADDRESS),
            .function = next_index(&functions),
            .library = next_index(&libraries),
            .category = json_to_index(json_take_item(&categories)),
            .subcategory = next_position(&subcategories),
            .file = next_index(&other_files),
            .line = next_position(&lines),
            .inline_depth = next_position(&depths),
        };
        uint32_t other_line = next_position(&other_lines);
        if (frame.file != NO_INDEX)
            frame.line = other_line;
        if (read_check_index(table, row, "func", frame.function, tables->functions.count, false, err) ||
            read_check_index(table, row, OTHER_FILE_COLUMN, frame.file, string_count, true, err))
            return -1;
        uint32_t resource = tables->functions.items[frame.function].resource;
        if (frame.library == NO_INDEX && resource != NO_INDEX)
            frame.library = library_of_resource[resource];
        if (read_check_index(table, row, "lib", frame.library, capture->libraries.count, true, err))
            return -1;
        if (!vector_push(&tables->frames, frame))
            return error_memory(err);
    }
    return 0;
}

/* From format 66, a parent is given by its distance, with 0 for none. */
static int read_stacks(const struct table *table, struct capture_tables *tables, struct error *err)
{
    struct cursor frames = table_column(table, "frame");
    struct cursor parents = table_column(table, "prefix");
    struct cursor distances = table_column(table, "prefixOffset");
    if (!vector_reserve(&tables->stacks, table->length))
        return error_memory(err);
    for (uint32_t row = 0; row < table->length; row++) {
        struct profile_stack stack = {next_index(&parents), next_index(&frames)};
        struct bytes cell = json_take_item(&distances);
        uint32_t distance = cell.size ? json_to_index(cell) : 0;
        if (distance)
            stack.parent = distance <= row ? row - distance : row;
        if (read_check_index(table, row, "prefix", stack.parent, row, true, err) ||
            read_check_index(table, row, "frame", stack.frame, tables->frames.count, false, err))
            return -1;
        tables->stacks.items[tables->stacks.count++] = stack;
    }
    return 0;
}

int read_tables(struct capture *capture, const struct json_object *owner, uint32_t strings, struct error *err)
{
    struct table resources;
    struct table functions;
    struct table frames;
    struct table stacks;
    struct table symbols;
    if (read_open_table(capture, owner, "resourceTable", &resources, err) ||
        read_open_table(capture, owner, "funcTable", &functions, err) ||
        read_open_table(capture, owner, "frameTable", &frames, err) ||
        read_open_table(capture, owner, "stackTable", &stacks, err) ||
        read_open_table(capture, owner, "nativeSymbols", &symbols, err))
        return -1;
    struct capture_tables empty = {frames.object, functions.object, stacks.object, symbols.object,
                                   .strings = strings};
    uint32_t *library_of_resource =
        arena_allocate(&capture->arena, (size_t)resources.length * sizeof(uint32_t));
    if (!library_of_resource || !vector_push(&capture->tables, empty))
        return error_memory(err);
    struct cursor libraries = table_column(&resources, "lib");
    for (uint32_t row = 0; row < resources.length; row++)
        library_of_resource[row] = next_index(&libraries);
    struct capture_tables *tables = vector_last(&capture->tables);
    if (read_functions(capture, &functions, resources.length, tables, err) ||
        read_frames(capture, &frames, library_of_resource, tables, err))
        return -1;
    return read_stacks(&stacks, tables, err);
}
