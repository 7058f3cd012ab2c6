/* Follows entries to their functions' names and files, across units and into a dwz file. */
#include "libsym/native/dwarf_parts.h"

enum {
    /* An instance, its abstract entry and a declaration make three, and LTO and dwz add a few. */
    LONGEST_ORIGIN_CHAIN = 16,
};

void source_reader_open(struct source_reader *reader, const struct source_files *files)
{
    *reader = (struct source_reader){
        .files = files,
        .program = {.file = &files->program, .supplement = &reader->supplement},
        .supplement = {.file = &files->supplement},
    };
}

bool source_reader_ran_out(const struct source_reader *reader)
{
    return reader->out_of_memory || reader->program.store.out_of_memory ||
           reader->supplement.store.out_of_memory;
}

/* The table is empty if the unit has no line program. NULL when memory runs out. */
static struct file_table *files_of(struct source_reader *reader, struct dwarf_unit *unit)
{
    if (unit->files)
        return unit->files;
    struct unit_root root;
    unit->files = arena_allocate(&reader->arena, sizeof *unit->files);
    if (!unit->files ||
        (dwarf_reader_root(unit->reader, unit->header, &root) && root.lines.form &&
         !file_table_read(unit->files, root.bases.program, root.lines.number, root.folder, &reader->arena)))
        reader->out_of_memory = true;
    return unit->files;
}

const char *source_reader_path(struct source_reader *reader, struct file_table *table, uint64_t index)
{
    const char *path = NULL;
    if (!table || !file_table_path(table, index, &reader->arena, &path))
        reader->out_of_memory = true;
    else if (file_table_has_lost(table, index))
        reader->has_lost_text = true;
    return path;
}

static const char *read_text(struct source_reader *reader, const struct dwarf_unit *unit,
                             struct dwarf_value value)
{
    const char *text = dwarf_text(unit, value);
    reader->has_lost_text |= value.form && !text;
    return text;
}

/* The nearest entry that has a fact gives it. */
static void add_facts(struct source_reader *reader, struct dwarf_unit *unit,
                      const struct entry_attributes *attributes, struct declaration *facts)
{
    struct source_frame *frame = &facts->frame;
    if (!frame->function)
        frame->function = read_text(reader, unit, attribute_value(attributes, ATTRIBUTE_LINKAGE_NAME));
    if (!facts->plain_name)
        facts->plain_name = read_text(reader, unit, attribute_value(attributes, ATTRIBUTE_NAME));
    if (!frame->function_line)
        frame->function_line = (uint32_t)attribute_value(attributes, ATTRIBUTE_DECL_LINE).number;
    if (!frame->function_file && attributes->forms[ATTRIBUTE_DECL_FILE])
        frame->function_file =
            source_reader_path(reader, files_of(reader, unit), attributes->numbers[ATTRIBUTE_DECL_FILE]);
}

static bool follow_origin(struct source_reader *reader, struct dwarf_unit *unit,
                          const struct entry_attributes *attributes, struct entry *origin)
{
    struct dwarf_value reference = attribute_value(attributes, ATTRIBUTE_ORIGIN);
    bool is_found = reference.form && dwarf_follow(unit, reference, origin);
    reader->has_lost_text |= reference.form && !is_found;
    return is_found;
}

static struct declaration read_declaration(struct source_reader *reader, const struct entry *entry,
                                           const struct entry_attributes *first)
{
    struct declaration facts = {.entry = *entry};
    const struct entry_attributes *attributes = first;
    struct entry_attributes later;
    struct entry origin;
    add_facts(reader, entry->unit, attributes, &facts);
    for (int i = 0; i < LONGEST_ORIGIN_CHAIN && follow_origin(reader, facts.entry.unit, attributes, &origin);
         i++) {
        reader->has_lost_text |= !entry_read_attributes(&origin, &later);
        facts.entry = origin;
        attributes = &later;
        add_facts(reader, origin.unit, attributes, &facts);
    }
    return facts;
}

struct declaration source_reader_declaration(struct source_reader *reader, const struct entry *entry)
{
    struct entry_attributes attributes;
    reader->has_lost_text |= !entry_read_attributes(entry, &attributes);
    return read_declaration(reader, entry, &attributes);
}

static struct source_frame read_function(struct source_reader *reader, const struct entry *entry,
                                         const struct entry_attributes *attributes)
{
    struct declaration function = read_declaration(reader, entry, attributes);
    if (function.frame.function || !function.plain_name)
        return function.frame;
    function.frame.function = function.plain_name;
    if (reader->files->wants_scopes)
        source_scopes_qualify(reader, entry->unit, &function);
    return function.frame;
}

struct source_frame source_reader_function(struct source_reader *reader, const struct entry *entry,
                                           const struct entry_attributes *attributes)
{
    /* Most instances say nothing of their own, and many share one origin. */
    const uint16_t *forms = attributes->forms;
    struct entry origin;
    if (forms[ATTRIBUTE_NAME] || forms[ATTRIBUTE_LINKAGE_NAME] || forms[ATTRIBUTE_DECL_FILE] ||
        forms[ATTRIBUTE_DECL_LINE] || !follow_origin(reader, entry->unit, attributes, &origin))
        return read_function(reader, entry, attributes);
    uintptr_t key = (uintptr_t)origin.unit->entries.start + origin.offset;
    uint32_t row = index_map_get(&reader->function_of_entry, key, 0);
    if (row != NO_INDEX)
        return reader->functions.items[row];
    struct source_frame function = read_function(reader, entry, attributes);
    /* A damaged one is not kept, so that each unit finds the damage, whichever thread reads it. */
    if (!reader->has_lost_text &&
        index_map_intern(&reader->function_of_entry, key, 0, &reader->functions, function) == NO_INDEX)
        reader->out_of_memory = true;
    return function;
}

void source_reader_close(struct source_reader *reader)
{
    dwarf_reader_free(&reader->program);
    dwarf_reader_free(&reader->supplement);
    arena_free(&reader->arena);
    vector_free(&reader->functions);
    index_map_free(&reader->function_of_entry);
    parents_free(&reader->parents);
}
