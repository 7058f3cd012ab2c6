/* Decodes a profile's functions, frames and stacks. */
#include "formats/firefox/read.h"

#include <sys/param.h>

int read_open_table(struct capture *capture, const struct json_object *owner, const char *name,
                    struct table *table, struct error *err)
{
    *table = (struct table){.name = name, .document = &capture->document};
    if (!slabs_open_object(table->document, json_get(owner, name), &capture->arena, &table->object))
        return error_memory(err);
    uint32_t length = json_to_index(json_get(&table->object, "length"));
    for (uint32_t i = 0; i < table->object.count; i++) {
        const struct json_member *column = &table->object.members[i];
        if (!column_is_array(table->document, column->value))
            continue;
        table->length = column_count(column_open(table->document, column->value));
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

/* Some of a table's columns, a row at a time, as they would be in a version without flags. */
struct row_reader {
    const enum column_name *names; /* COLUMN_UNKNOWN ends them */
    struct column flags;
    const struct flag *meanings[COLUMN_UNKNOWN];
    struct column columns[COLUMN_UNKNOWN];
    struct cell cells[COLUMN_UNKNOWN];
};

static void start_rows(struct row_reader *reader, const struct table *table, const enum column_name *names,
                       const struct flag *flags)
{
    const char *flags_key = versions_column_key(COLUMN_FLAGS);
    reader->names = names;
    reader->flags = table_column(table, flags_key);
    for (; *names != COLUMN_UNKNOWN; names++) {
        reader->columns[*names] = table_column(table, versions_column_key(*names));
        reader->meanings[*names] =
            json_get(&table->object, flags_key).size ? versions_flag_of(flags, *names) : NULL;
    }
}

static void next_row(struct row_reader *reader)
{
    uint64_t flags = column_whole(column_next(&reader->flags), 0);
    for (const enum column_name *name = reader->names; *name != COLUMN_UNKNOWN; name++) {
        const struct flag *meaning = reader->meanings[*name];
        reader->cells[*name] = column_next(&reader->columns[*name]);
        if (meaning && !(flags & meaning->bit))
            reader->cells[*name].text.size = 0;
        else if (meaning && meaning->is_only_bit)
            reader->cells[*name] = (struct cell){bytes_of_string("1"), SLAB_JSON};
    }
}

static uint32_t position_in(struct cell cell)
{
    uint64_t position = column_whole(cell, 0);
    return position < NO_INDEX ? (uint32_t)position : 0;
}

static bool is_true(struct cell cell)
{
    return json_is(column_json(cell), 't') || column_whole(cell, 0);
}

static int read_functions(const struct capture *capture, const struct table *table, uint32_t resource_count,
                          struct capture_tables *tables, struct error *err)
{
    static const enum column_name names[] = {
        COLUMN_NAME,          COLUMN_FILE,      COLUMN_SOURCE,   COLUMN_RESOURCE, COLUMN_LINE_NUMBER,
        COLUMN_COLUMN_NUMBER, COLUMN_IS_SCRIPT, COLUMN_IS_LABEL, COLUMN_SPELLING, COLUMN_UNKNOWN,
    };
    struct row_reader reader = {0};
    const struct cell *cells = reader.cells;
    start_rows(&reader, table, names, versions_function_flags);
    uint32_t string_count = capture->strings.items[tables->strings].values.count;
    for (uint32_t row = 0; row < table->length; row++) {
        next_row(&reader);
        struct capture_function function = {
            .name = cell_index(cells[COLUMN_NAME]),
            .file = cell_index(cells[COLUMN_FILE]),
            .resource = cell_index(cells[COLUMN_RESOURCE]),
            .line = position_in(cells[COLUMN_LINE_NUMBER]),
            .column = position_in(cells[COLUMN_COLUMN_NUMBER]),
            .is_script = is_true(cells[COLUMN_IS_SCRIPT]),
            .is_label = is_true(cells[COLUMN_IS_LABEL]),
            .spelling = column_json(cells[COLUMN_SPELLING]),
        };
        uint32_t source = cell_index(cells[COLUMN_SOURCE]);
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
    static const enum column_name names[] = {
        COLUMN_ADDRESS, COLUMN_FUNCTION,   COLUMN_LIBRARY,    COLUMN_CATEGORY,     COLUMN_SUBCATEGORY,
        COLUMN_LINE,    COLUMN_OTHER_FILE, COLUMN_OTHER_LINE, COLUMN_INLINE_DEPTH, COLUMN_UNKNOWN,
    };
    struct row_reader reader = {0};
    const struct cell *cells = reader.cells;
    start_rows(&reader, table, names, versions_frame_flags);
    uint32_t string_count = capture->strings.items[tables->strings].values.count;
    for (uint32_t row = 0; row < table->length; row++) {
        next_row(&reader);
        struct capture_frame frame = {
            .address = column_whole(cells[COLUMN_ADDRESS], NO_ADDRESS),
            .function = cell_index(cells[COLUMN_FUNCTION]),
            .library = cell_index(cells[COLUMN_LIBRARY]),
            .category = (uint32_t)MIN(column_whole(cells[COLUMN_CATEGORY], NO_INDEX), NO_INDEX),
            .subcategory = position_in(cells[COLUMN_SUBCATEGORY]),
            .file = cell_index(cells[COLUMN_OTHER_FILE]),
            .inline_depth = position_in(cells[COLUMN_INLINE_DEPTH]),
        };
        frame.line = position_in(cells[frame.file == NO_INDEX ? COLUMN_LINE : COLUMN_OTHER_LINE]);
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
    struct column frames = table_column(table, "frame");
    struct column parents = table_column(table, "prefix");
    struct column distances = table_column(table, "prefixOffset");
    if (!vector_reserve(&tables->stacks, table->length))
        return error_memory(err);
    for (uint32_t row = 0; row < table->length; row++) {
        struct profile_stack stack = {next_index(&parents), next_index(&frames)};
        struct cell cell = column_next(&distances);
        uint64_t distance = cell.text.size ? column_whole(cell, NO_INDEX) : 0;
        if (distance)
            stack.parent = distance <= row ? row - (uint32_t)distance : row;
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
    struct column libraries = table_column(&resources, "lib");
    for (uint32_t row = 0; row < resources.length; row++)
        library_of_resource[row] = next_index(&libraries);
    struct capture_tables *tables = vector_last(&capture->tables);
    if (read_functions(capture, &functions, resources.length, tables, err) ||
        read_frames(capture, &frames, library_of_resource, tables, err))
        return -1;
    return read_stacks(&stacks, tables, err);
}
