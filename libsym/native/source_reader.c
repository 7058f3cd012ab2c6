/* Follows entries to their functions' names and files, across units and into a dwz file. */
#include "libsym/native/source_reader.h"

enum {
    /* An instance, its abstract entry and a declaration make three, and LTO and dwz add a few. */
    LONGEST_ORIGIN_CHAIN = 16,
};

bool source_reader_open(struct source_reader *reader, const struct source_files *files)
{
    *reader = (struct source_reader){.files = files};
    if (!debug_handle_open(&reader->program, &files->program))
        return false;
    if (debug_handle_open(&reader->supplement, &files->supplement))
        dwarf_setalt(reader->program.dwarf, reader->supplement.dwarf);
    return true;
}

static const struct debug_sections *sections_of(const struct source_reader *reader, Dwarf_CU *unit)
{
    bool is_shared = dwarf_cu_getdwarf(unit) == reader->supplement.dwarf;
    return is_shared ? &reader->files->supplement : &reader->files->program;
}

static struct file_table *read_files(struct source_reader *reader, Dwarf_CU *unit)
{
    const struct debug_sections *sections = sections_of(reader, unit);
    Dwarf_Die entry;
    struct unit_root root;
    if (dwarf_cu_info(unit, NULL, NULL, &entry, NULL, NULL, NULL, NULL) ||
        !unit_root_read(&root, &entry, sections) || !root.lines.form)
        return NULL;
    struct file_table *table = arena_allocate(&reader->arena, sizeof *table);
    if (!table || !file_table_read(table, sections, root.lines.number, root.folder, &reader->arena))
        reader->out_of_memory = true;
    return table;
}

struct file_table *source_reader_files(struct source_reader *reader, Dwarf_CU *unit)
{
    uint32_t row = index_map_get(&reader->file_table_of_unit, (uintptr_t)unit, 0);
    if (row != NO_INDEX)
        return reader->file_tables.items[row];
    struct file_table *table = read_files(reader, unit);
    if (!vector_push(&reader->file_tables, table) ||
        !index_map_put(&reader->file_table_of_unit, (uintptr_t)unit, 0, reader->file_tables.count - 1))
        reader->out_of_memory = true;
    return table;
}

const char *source_reader_path(struct source_reader *reader, struct file_table *table, uint32_t index)
{
    const char *path = NULL;
    if (table && !file_table_path(table, index, &reader->arena, &path))
        reader->out_of_memory = true;
    return path;
}

struct function_facts {
    struct source_frame frame; /* with the linkage name only */
    const char *plain_name;
};

/* The nearest entry that has a fact gives it. */
static void add_facts(struct source_reader *reader, struct entry_attributes *attributes, Dwarf_CU *unit,
                      const struct split_view *split, struct function_facts *facts)
{
    const struct debug_sections *sections = split ? split->sections : sections_of(reader, unit);
    struct source_frame *frame = &facts->frame;
    if (!frame->function)
        frame->function = attribute_text(&attributes->linkage_name, sections);
    if (!facts->plain_name)
        facts->plain_name = attribute_text(&attributes->name, sections);
    if (!frame->function_line)
        frame->function_line = attribute_constant(&attributes->decl_line);
    if (!frame->function_file && attributes->decl_file.code)
        frame->function_file =
            source_reader_path(reader, split ? split->files : source_reader_files(reader, unit),
                               attribute_constant(&attributes->decl_file));
}

static bool follow_origin(struct entry_attributes *attributes, Dwarf_Die *origin)
{
    return attributes->origin.code && dwarf_formref_die(&attributes->origin, origin);
}

static struct source_frame read_function(struct source_reader *reader, Dwarf_Die entry,
                                         const struct split_view *split)
{
    struct function_facts facts = {0};
    for (int i = 0; i < LONGEST_ORIGIN_CHAIN; i++) {
        struct entry_attributes attributes;
        entry_read_attributes(&entry, &attributes);
        add_facts(reader, &attributes, entry.cu, split, &facts);
        if (!follow_origin(&attributes, &entry))
            break;
    }
    if (!facts.frame.function)
        facts.frame.function = facts.plain_name;
    return facts.frame;
}

struct source_frame source_reader_function(struct source_reader *reader, Dwarf_Die entry,
                                           struct entry_attributes *attributes,
                                           const struct split_view *split)
{
    /* Most instances say nothing of their own, and many share one origin. */
    bool has_facts = attributes->name.code || attributes->linkage_name.code || attributes->decl_file.code ||
                     attributes->decl_line.code;
    if (has_facts)
        return read_function(reader, entry, split);
    if (!follow_origin(attributes, &entry))
        return (struct source_frame){0};
    uint32_t row = index_map_get(&reader->function_of_entry, (uintptr_t)entry.addr, 0);
    if (row != NO_INDEX)
        return reader->functions.items[row];
    struct source_frame function = read_function(reader, entry, split);
    if (!vector_push(&reader->functions, function) ||
        !index_map_put(&reader->function_of_entry, (uintptr_t)entry.addr, 0, reader->functions.count - 1))
        reader->out_of_memory = true;
    return function;
}

void source_reader_close(struct source_reader *reader)
{
    debug_handle_close(&reader->program);
    debug_handle_close(&reader->supplement);
    arena_free(&reader->arena);
    vector_free(&reader->file_tables);
    index_map_free(&reader->file_table_of_unit);
    vector_free(&reader->functions);
    index_map_free(&reader->function_of_entry);
}
