/* Finds and checks split DWARF. libdw would open any path that a binary names, even that of a FIFO. */
#include "libsym/native/split_unit.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "formats/dwarf/package.h"

static bool load_file(const char *path, unsigned jobs, struct elf_file *file, struct debug_sections *sections)
{
    struct stat status;
    struct error err;
    int descriptor = file_open_regular(path, &status, &err);
    if (descriptor < 0)
        return false;
    bool is_open = elf_file_open(file, descriptor, &err) == 0;
    close(descriptor);
    /* A file with a damaged section has no unit with the right id, or has one with damaged entries. */
    if (is_open)
        debug_sections_load(sections, file, ".dwo", jobs, &err);
    return is_open;
}

void split_package_open(struct source_files *files, unsigned jobs)
{
    char path[PATH_MAX];
    if (files->path && snprintf(path, sizeof path, "%s.dwp", files->path) < (int)sizeof path)
        load_file(path, jobs, &files->package_file, &files->package);
}

static bool find_root(struct split_unit *split, uint64_t wanted_id)
{
    if (!debug_handle_open(&split->handle, &split->sections))
        return false;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(split->handle.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        uint64_t id;
        if (dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 && id == wanted_id) {
            split->root_offset = dwarf_dieoffset(&root);
            return true;
        }
    }
    return false;
}

struct search {
    struct split_unit *split;
    uint64_t id;
    bool saw_another;
};

static bool try_file(struct search *search, struct bytes folder, const char *name)
{
    struct split_unit *split = search->split;
    char path[PATH_MAX];
    if (name[0] == '/')
        folder.size = 0;
    if (folder.size >= sizeof path ||
        snprintf(path, sizeof path, "%.*s%s%s", (int)folder.size, (const char *)folder.data,
                 folder.size ? "/" : "", name) >= (int)sizeof path ||
        !load_file(path, 1, &split->file, &split->sections))
        return false;
    if (find_root(split, search->id))
        return true;
    search->saw_another = true;
    split_unit_close(split);
    return false;
}

static bool try_beside(struct search *search, const char *path, const char *name)
{
    struct bytes folder = bytes_of(path, (size_t)(path_base_name(path) - path));
    return try_file(search, folder, name) || try_file(search, folder, path_base_name(name));
}

int split_unit_open(struct split_unit *split, const struct source_files *files,
                    const struct unit_root *skeleton, struct error *err)
{
    struct search search = {.split = split, .id = skeleton->split_id};
    const char *name = skeleton->split_name;
    if (debug_package_find(&files->package, search.id, &split->sections) && find_root(split, search.id))
        return 0;
    split_unit_close(split);
    if ((files->path && try_beside(&search, files->path, name)) ||
        try_file(&search, bytes_of_string(skeleton->folder ? skeleton->folder : ""), name))
        return 0;
    return error_set(
        err, "the split DWARF file %s %s, so its inline frames are missing; put %s beside the binary", name,
        search.saw_another ? "is damaged or from another build" : "was not found",
        files->package_file.handle ? "it, or a .dwp file that holds it," : "it, or a .dwp file,");
}

void split_unit_close(struct split_unit *split)
{
    debug_handle_close(&split->handle);
    debug_sections_free(&split->sections);
    elf_file_close(&split->file);
    *split = (struct split_unit){0};
}
