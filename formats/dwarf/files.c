/* Reads the folder and file tables of a line program's header. */
#include "formats/dwarf/lines.h"

#include "formats/base/text.h"

typedef VECTOR(struct listed_file) growing_list;

static const char *read_inline_string(struct cursor *in)
{
    struct bytes text = cursor_string(in);
    return cursor_overran(in) ? NULL : (const char *)text.data;
}

/* Before DWARF 5, a list counts from 1 and ends with an empty name. */
static bool read_old_list(struct cursor *in, bool has_details, growing_list *list)
{
    struct listed_file file = {0};
    while (vector_push(list, file)) {
        file.name = read_inline_string(in);
        if (!file.name || !*file.name)
            return true;
        if (has_details) {
            file.folder = eh_read_unsigned(in);
            eh_read_unsigned(in); /* its time */
            eh_read_unsigned(in); /* its size */
        }
    }
    return false;
}

static void read_field(const struct line_header *header, struct cursor *in, uint64_t content, uint64_t form,
                       struct listed_file *file)
{
    const char *text = form == DW_FORM_string ? read_inline_string(in) : NULL;
    uint64_t number = form == DW_FORM_string ? 0 : dwarf_read_form(in, form, header->encoding);
    if (form == DW_FORM_strp || form == DW_FORM_line_strp)
        text = dwarf_string(header->sections, form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR, number);
    if (content == DW_LNCT_path)
        file->name = text;
    else if (content == DW_LNCT_directory_index)
        file->folder = number;
}

static bool read_new_list(const struct line_header *header, struct cursor *in, growing_list *list)
{
    uint8_t field_count = cursor_u8(in);
    struct cursor format = *in;
    for (int i = 0; i < 2 * field_count; i++)
        eh_read_unsigned(in);
    for (uint64_t left = eh_read_unsigned(in); left && field_count; left--) {
        struct listed_file file = {0};
        struct cursor fields = format;
        size_t start = cursor_offset(in);
        for (int i = 0; i < field_count; i++) {
            uint64_t content = eh_read_unsigned(&fields);
            read_field(header, in, content, eh_read_unsigned(&fields), &file);
        }
        if (cursor_overran(in) || cursor_offset(in) == start)
            break;
        if (!vector_push(list, file))
            return false;
    }
    return true;
}

static bool read_list(struct line_header *header, bool has_details, struct arena *arena,
                      struct file_list *list)
{
    growing_list read = {0};
    bool ok = header->encoding.version < 5 ? read_old_list(&header->tables, has_details, &read)
                                           : read_new_list(header, &header->tables, &read);
    list->items =
        ok ? (void *)arena_copy(arena, bytes_of(read.items, read.count * sizeof *read.items)) : NULL;
    list->count = list->items ? read.count : 0;
    vector_free(&read);
    return list->items != NULL;
}

bool file_table_read(struct file_table *table, const struct dwarf_sections *sections, uint64_t offset,
                     const char *unit_folder, struct arena *arena)
{
    *table = (struct file_table){.is_read = true, .unit_folder = unit_folder};
    struct line_header header;
    if (!line_header_read(&header, sections, offset))
        return true;
    table->first_index = header.encoding.version < 5;
    return read_list(&header, false, arena, &table->folders) &&
           read_list(&header, true, arena, &table->files);
}

static const char *listed_name(const struct file_list *list, uint64_t index)
{
    return index < list->count ? list->items[index].name : NULL;
}

bool file_table_has_lost(const struct file_table *table, uint64_t index)
{
    if (!listed_name(&table->files, index))
        return index >= table->first_index && table->is_read;
    uint64_t folder = table->files.items[index].folder;
    return folder >= table->first_index && !listed_name(&table->folders, folder);
}

static const char *separator_after(const char *folder)
{
    return !*folder || text_ends_with(folder, "/") ? "" : "/";
}

static const char *join_path(const struct file_table *table, const struct listed_file *file,
                             struct arena *arena)
{
    if (file->name[0] == '/')
        return file->name;
    const char *folder = listed_name(&table->folders, file->folder);
    folder = folder ? folder : "";
    const char *root = table->unit_folder && folder[0] != '/' ? table->unit_folder : "";
    return arena_format(arena, "%s%s%s%s%s", root, separator_after(root), folder, separator_after(folder),
                        file->name);
}

bool file_table_path(struct file_table *table, uint64_t index, struct arena *arena, const char **path)
{
    *path = NULL;
    if (!listed_name(&table->files, index))
        return true;
    struct listed_file *file = &table->files.items[index];
    if (!file->path)
        file->path = join_path(table, file, arena);
    *path = file->path;
    return *path != NULL;
}
