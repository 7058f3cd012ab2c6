/* Finds and checks split DWARF. */
#include "libsym/native/dwarf_parts.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "formats/dwarf/sections.h"

static bool load_file(const char *path, unsigned jobs, struct elf_file *file, struct dwarf_sections *sections,
                      bool *out_of_memory)
{
    struct stat status;
    struct error err = {0};
    int descriptor = file_open_regular(path, &status, &err);
    if (descriptor < 0)
        return false;
    bool is_open = elf_file_open(file, descriptor, &err) == 0;
    close(descriptor);
    /* A file with a damaged section has no unit with the right id, or has one with damaged entries. */
    struct stored_dwarf stored = elf_stored_dwarf(file, ".dwo");
    dwarf_sections_load(sections, &stored, jobs, &err);
    *out_of_memory |= err.code == ERROR_MEMORY;
    return is_open;
}

void split_package_open(struct source_files *files, unsigned jobs, bool *out_of_memory)
{
    char path[PATH_MAX];
    if (files->path && snprintf(path, sizeof path, "%s.dwp", files->path) < (int)sizeof path)
        load_file(path, jobs, &files->package_file, &files->package, out_of_memory);
}

struct search {
    struct split_unit *split;
    uint64_t id;
    bool saw_another;
    bool out_of_memory;
};

/* Closes the split unit unless the sections that it has loaded hold the wanted one. */
static bool find_root(struct search *search)
{
    struct split_unit *split = search->split;
    search->out_of_memory |= !dwarf_file_list_units(&split->entries);
    split->reader.file = &split->entries;
    for (uint32_t i = 0; i < split->entries.units.count; i++) {
        const struct unit_header *header = &split->entries.units.items[i];
        struct unit_root root;
        if (!header->holds_type && dwarf_reader_root(&split->reader, header, &root) &&
            root.split_id == search->id) {
            split->root = root.entry;
            return true;
        }
    }
    search->saw_another = true;
    search->out_of_memory |= split->reader.store.out_of_memory;
    split_unit_close(split);
    return false;
}

static bool try_file(struct search *search, struct bytes folder, const char *name)
{
    struct split_unit *split = search->split;
    char path[PATH_MAX];
    if (name[0] == '/')
        folder.size = 0;
    return folder.size < sizeof path &&
           snprintf(path, sizeof path, "%.*s%s%s", (int)folder.size, (const char *)folder.data,
                    folder.size ? "/" : "", name) < (int)sizeof path &&
           load_file(path, 1, &split->file, &split->entries.sections, &search->out_of_memory) &&
           find_root(search);
}

static bool try_beside(struct search *search, const char *path, const char *name)
{
    struct bytes folder = bytes_of(path, (size_t)(text_base_name(path) - path));
    return try_file(search, folder, name) || try_file(search, folder, text_base_name(name));
}

int split_unit_open(struct split_unit *split, const struct source_files *files,
                    const struct unit_root *skeleton, struct error *err)
{
    struct search search = {.split = split, .id = skeleton->split_id};
    const char *name = skeleton->split_name;
    bool is_found =
        (dwarf_package_find(&files->package, search.id, &split->entries.sections) && find_root(&search)) ||
        (files->path && try_beside(&search, files->path, name)) ||
        try_file(&search, bytes_of_string(skeleton->folder ? skeleton->folder : ""), name);
    if (search.out_of_memory) {
        split_unit_close(split);
        return error_memory(err);
    }
    if (is_found)
        return 0;
    return error_set(
        err, "the split DWARF file %s %s, so its inline frames are missing; put %s beside the binary", name,
        search.saw_another ? "is damaged or from another build" : "was not found",
        files->package_file.handle ? "it, or a .dwp file that holds it," : "it, or a .dwp file,");
}

void split_unit_close(struct split_unit *split)
{
    dwarf_reader_free(&split->reader);
    dwarf_file_free(&split->entries);
    elf_file_close(&split->file);
    *split = (struct split_unit){0};
}
