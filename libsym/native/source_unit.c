/* Indexes a unit's functions, and the inlined calls of each function that an address falls in. */
#include <inttypes.h>

#include "formats/base/sort.h"
#include "libsym/native/dwarf_parts.h"

struct function {
    uint64_t offset;
    bool is_indexed;
    VECTOR(struct source_scope *) scopes; /* callers first */
    struct range_table ranges;
};

/* Nearly all functions are outside types and other functions, and those are far quicker to list. */
enum search_depth {
    IN_NAMESPACES,
    EVERYWHERE,
    SEARCH_DEPTH_COUNT,
};

struct function_list {
    bool is_read;
    struct range_table ranges;
};

struct source_unit {
    const struct unit_header *header;
    bool is_readable;
    struct address_bases bases;
    struct split_unit *split; /* NULL unless its entries are in another file */
    struct file_table files;
    struct line_table lines;
    VECTOR(struct function) functions;
    struct function_list lists[SEARCH_DEPTH_COUNT];
    const char *problem;
};

static void note_damage(struct source_unit *unit, struct source_reader *reader, const char *part)
{
    if (!unit->problem)
        unit->problem =
            arena_format(&reader->arena, "the DWARF unit at 0x%" PRIx64 " has %s that cannot be read",
                         unit->header->offset, part);
    reader->out_of_memory |= !unit->problem;
}

static bool open_split(struct source_unit *unit, struct source_reader *reader, const struct unit_root *root)
{
    struct error err;
    struct split_unit *split = arena_allocate(&reader->arena, sizeof *split);
    if (!split)
        return false;
    if (split_unit_open(split, reader->files, root, &err)) {
        unit->problem = arena_format(&reader->arena, "%s", err.message);
        return unit->problem && err.code != ERROR_MEMORY;
    }
    unit->split = split;
    unit->bases = dwarf_split_bases(root, &split->entries.sections);
    split->root.unit->files = &unit->files;
    return true;
}

static bool read_lines(struct source_unit *unit, struct source_reader *reader, const struct unit_root *root)
{
    const struct dwarf_sections *sections = root->bases.program;
    if (!line_table_read(&unit->lines, sections, root->lines.number))
        return false;
    if (unit->lines.is_damaged)
        note_damage(unit, reader, "a line table");
    return file_table_read(&unit->files, sections, root->lines.number, root->folder, &reader->arena);
}

struct source_unit *source_unit_open(struct source_reader *reader, const struct unit_header *header)
{
    struct source_unit *unit = arena_allocate(&reader->arena, sizeof *unit);
    if (!unit)
        return NULL;
    unit->header = header;
    struct unit_root root;
    unit->is_readable = dwarf_reader_root(&reader->program, header, &root);
    if (!unit->is_readable || root.is_damaged)
        note_damage(unit, reader, "a header");
    if (!unit->is_readable)
        return unit;
    unit->bases = root.bases;
    if ((root.split_name && !open_split(unit, reader, &root)) ||
        (root.lines.form && !read_lines(unit, reader, &root)))
        reader->out_of_memory = true;
    return unit;
}

static bool find_entry(const struct source_unit *unit, struct source_reader *reader, uint64_t offset,
                       struct entry *entry)
{
    return dwarf_reader_entry(unit->split ? &unit->split->reader : &reader->program, offset, entry);
}

/* False if the entry has no code. The walk finds any damage to its attributes. */
static bool add_ranges(struct source_unit *unit, struct source_reader *reader, const struct entry *entry,
                       struct range_table *table, uint32_t owner)
{
    struct entry_attributes attributes;
    if (!entry->shape->has_code || !entry_read_attributes(entry, &attributes))
        return false;
    uint32_t before = table->rows.count;
    struct code_extent extent = attribute_extent(&attributes);
    if (!dwarf_add_extent(table, owner, &unit->bases, &extent, &entry->unit->reader->list_bytes_read))
        note_damage(unit, reader, "addresses");
    return table->rows.count > before;
}

static void end_walk(struct source_unit *unit, struct source_reader *reader, const struct entry_walk *walk,
                     struct range_table *table)
{
    if (walk->is_damaged)
        note_damage(unit, reader, "entries");
    if (reader->out_of_memory || !range_table_finish(table)) {
        range_table_free(table);
        reader->out_of_memory = true;
    }
}

static void list_functions(struct source_unit *unit, struct source_reader *reader, enum search_depth depth)
{
    struct range_table *table = &unit->lists[depth].ranges;
    unit->lists[depth].is_read = true;
    struct entry_walk walk = {0};
    if (!find_entry(unit, reader, unit->split ? unit->split->root.offset : unit->header->root, &walk.entry))
        return;
    for (bool enters = true; entry_walk_next(&walk, enters);) {
        uint64_t tag = walk.entry.shape->tag;
        enters = depth == EVERYWHERE || tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (tag == DW_TAG_subprogram && add_ranges(unit, reader, &walk.entry, table, unit->functions.count) &&
            !vector_push(&unit->functions, (struct function){.offset = walk.entry.offset}))
            reader->out_of_memory = true;
    }
    end_walk(unit, reader, &walk, table);
}

static struct function *find_function(struct source_unit *unit, struct source_reader *reader,
                                      uint64_t address)
{
    for (int depth = 0; depth < SEARCH_DEPTH_COUNT; depth++) {
        if (!unit->lists[depth].is_read)
            list_functions(unit, reader, depth);
        uint32_t row = range_table_find(&unit->lists[depth].ranges, address, HIGHEST_OWNER);
        if (row != NO_INDEX)
            return &unit->functions.items[row];
    }
    return NULL;
}

static struct source_scope *add_scope(struct function *function, struct source_reader *reader,
                                      struct source_scope *caller, uint64_t offset)
{
    struct source_scope *scope = arena_allocate(&reader->arena, sizeof *scope);
    if (scope && vector_push(&function->scopes, scope))
        *scope = (struct source_scope){.caller = caller, .offset = offset};
    else
        reader->out_of_memory = true;
    return scope;
}

static bool may_hold_calls(uint64_t tag)
{
    return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
           tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

static void index_calls(struct source_unit *unit, struct source_reader *reader, struct function *function)
{
    function->is_indexed = true;
    struct entry_walk walk = {0};
    struct source_scope *scope = add_scope(function, reader, NULL, function->offset);
    if (!scope || !find_entry(unit, reader, function->offset, &walk.entry))
        return;
    VECTOR(struct source_scope *) open = {0}; /* the scope around the entries at each depth, from 1 */
    for (bool enters = true; !reader->out_of_memory;) {
        open.count = walk.depth;
        if (!vector_push(&open, scope))
            reader->out_of_memory = true;
        else if (!entry_walk_next(&walk, enters))
            break;
        else
            scope = open.items[walk.depth - 1];
        uint64_t tag = walk.entry.shape->tag;
        enters = may_hold_calls(tag);
        if (tag != DW_TAG_inlined_subroutine)
            continue;
        /* One without code of its own can still be the caller of one that has some. */
        add_ranges(unit, reader, &walk.entry, &function->ranges, function->scopes.count);
        scope = add_scope(function, reader, scope, walk.entry.offset);
    }
    vector_free(&open);
    end_walk(unit, reader, &walk, &function->ranges);
}

static const struct source_frame *read_call(struct source_unit *unit, struct source_reader *reader,
                                            uint64_t offset)
{
    struct source_frame *call = arena_allocate(&reader->arena, sizeof *call);
    struct entry entry;
    struct entry_attributes attributes;
    if (!call || !find_entry(unit, reader, offset, &entry) || !entry_read_attributes(&entry, &attributes))
        return call;
    *call = source_reader_function(reader, &entry, &attributes);
    if (attributes.forms[ATTRIBUTE_CALL_FILE])
        call->file = source_reader_path(reader, &unit->files, attributes.numbers[ATTRIBUTE_CALL_FILE]);
    call->line = (uint32_t)attribute_value(&attributes, ATTRIBUTE_CALL_LINE).number;
    call->column = (uint32_t)attribute_value(&attributes, ATTRIBUTE_CALL_COLUMN).number;
    call->discriminator = (uint32_t)attribute_value(&attributes, ATTRIBUTE_DISCRIMINATOR).number;
    return call;
}

static const struct source_scope *find_scope(struct source_unit *unit, struct source_reader *reader,
                                             uint64_t address)
{
    struct function *function = find_function(unit, reader, address);
    if (function && !function->is_indexed)
        index_calls(unit, reader, function);
    if (!function || reader->out_of_memory)
        return NULL;
    uint32_t row = range_table_find(&function->ranges, address, HIGHEST_OWNER);
    struct source_scope *innermost = function->scopes.items[row == NO_INDEX ? 0 : row];
    for (struct source_scope *scope = innermost; scope && !scope->call; scope = scope->caller) {
        scope->call = read_call(unit, reader, scope->offset);
        reader->out_of_memory |= !scope->call;
    }
    return innermost;
}

struct source_place source_unit_find(struct source_unit *unit, struct source_reader *reader, uint64_t address)
{
    if (!unit->is_readable)
        return (struct source_place){0};
    struct source_place place = {.scope = find_scope(unit, reader, address)};
    struct line_row row;
    if (line_table_find(&unit->lines, address, &row))
        place = (struct source_place){place.scope, source_reader_path(reader, &unit->files, row.file),
                                      row.line, row.column, row.discriminator};
    if (reader->has_lost_text)
        note_damage(unit, reader, "names or paths");
    reader->has_lost_text = false;
    reader->out_of_memory |= unit->split && unit->split->reader.store.out_of_memory;
    return place;
}

static bool add_change(void *context, uint64_t address)
{
    change_list *changes = context;
    return (changes->count && *vector_last(changes) == address) || vector_push(changes, address);
}

bool source_unit_list_bounds(const struct range_table *table, change_list *changes)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < table->rows.count; i++)
        ok = add_change(changes, table->rows.items[i].start) && add_change(changes, table->rows.items[i].end);
    return ok;
}

/* Whether the quicker list has the same range, so that no look-up reaches this one. */
static bool is_hidden(const struct source_unit *unit, enum search_depth depth,
                      const struct owned_range *range)
{
    const struct range_table *first = &unit->lists[IN_NAMESPACES].ranges;
    uint32_t count = depth == IN_NAMESPACES ? 0 : vector_count_up_to(&first->rows, range->start);
    return count && first->rows.items[count - 1].end >= range->end;
}

void source_unit_list_changes(struct source_unit *unit, struct source_reader *reader, change_list *changes)
{
    if (!unit->is_readable)
        return;
    bool ok = line_table_visit(&unit->lines, add_change, changes);
    for (int depth = 0; ok && depth < SEARCH_DEPTH_COUNT; depth++) {
        if (!unit->lists[depth].is_read)
            list_functions(unit, reader, depth);
        const struct range_table *list = &unit->lists[depth].ranges;
        ok = source_unit_list_bounds(list, changes);
        for (uint32_t i = 0; ok && i < list->rows.count; i++) {
            struct function *function = &unit->functions.items[list->rows.items[i].owner];
            if (is_hidden(unit, depth, &list->rows.items[i]))
                continue;
            if (!function->is_indexed)
                index_calls(unit, reader, function);
            ok = source_unit_list_bounds(&function->ranges, changes);
        }
    }
    reader->out_of_memory |= !ok;
}

const char *source_unit_problem(const struct source_unit *unit)
{
    return unit->problem;
}

void source_unit_close(struct source_unit *unit)
{
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        vector_free(&unit->functions.items[i].scopes);
        range_table_free(&unit->functions.items[i].ranges);
    }
    vector_free(&unit->functions);
    for (int depth = 0; depth < SEARCH_DEPTH_COUNT; depth++)
        range_table_free(&unit->lists[depth].ranges);
    line_table_free(&unit->lines);
    if (unit->split)
        split_unit_close(unit->split);
}
