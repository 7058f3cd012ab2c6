/* Finds and checks split DWARF. */
#include "libsym/native/dwarf_parts.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "formats/dwarf/sections.h"

/* A file with a damaged section has no unit with the right id, or has one with damaged entries. False when
 * memory runs out. */
static bool load_sections(const struct elf_file *file, unsigned jobs, struct dwarf_sections *sections)
{
    struct error err;
    struct stored_dwarf stored = elf_stored_dwarf(file, ".dwo");
    return dwarf_sections_load(sections, &stored, jobs, &err) == 0 || err.code != ERROR_MEMORY;
}

/* Leaves the file closed if it cannot be read. False when memory runs out. */
static bool open_file(const char *path, struct elf_file *file)
{
    struct stat status;
    struct error err;
    int descriptor = file_open_regular(path, &status, &err);
    if (descriptor < 0)
        return true;
    bool ok = elf_file_open(file, descriptor, &err) == 0 || err.code != ERROR_MEMORY;
    close(descriptor);
    return ok;
}

/* Split units have no relocations. So where a linker has joined their sections, each refers to the first
 * one's abbreviations and strings, and would give wrong names. */
static bool load_package(struct split_package *package, const struct elf_file *file, unsigned jobs)
{
    if (!load_sections(file, jobs, &package->sections))
        return false;
    package->is_indexed = package->sections.of[DEBUG_CU_INDEX].size > 0;
    if (package->is_indexed)
        return true;
    struct dwarf_file all = {.sections = package->sections};
    bool ok = dwarf_file_list_units(&all);
    uint32_t count = 0;
    for (uint32_t i = 0; i < all.units.count; i++)
        count += !all.units.items[i].holds_type;
    package->is_jumbled = count > 1;
    vector_free(&all.units);
    return ok;
}

static bool open_package_beside(struct split_package *package, const char *home, unsigned jobs)
{
    char path[PATH_MAX];
    if (!home || snprintf(path, sizeof path, "%s.dwp", home) >= (int)sizeof path)
        return true;
    return open_file(path, &package->file) && load_package(package, &package->file, jobs);
}

bool split_packages_open(struct source_files *files, const struct binary *binary, unsigned jobs)
{
    bool ok = true;
    for (enum binary_role role = 0; ok && (int)role < SPLIT_HOMES; role++) {
        files->paths[role] = binary->files[role].path;
        ok = load_package(&files->inside[role], role == BINARY_OWN ? &binary->elf : &binary->debug, jobs) &&
             open_package_beside(&files->beside[role], files->paths[role], jobs);
    }
    return ok;
}

void split_packages_close(struct source_files *files)
{
    for (int i = 0; i < SPLIT_HOMES; i++) {
        dwarf_sections_free(&files->inside[i].sections);
        dwarf_sections_free(&files->beside[i].sections);
        elf_file_close(&files->beside[i].file);
    }
}

struct search {
    struct split_unit *split;
    uint64_t id;
    bool saw_another;
    bool saw_jumble;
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

/* The unit's sections stay the package's. */
static bool try_package(struct search *search, const struct split_package *package)
{
    struct dwarf_sections *sections = &search->split->entries.sections;
    if (package->is_indexed)
        return dwarf_package_find(&package->sections, search->id, sections) && find_root(search);
    search->saw_jumble |= package->is_jumbled;
    if (package->is_jumbled || package->sections.of[DEBUG_INFO].size == 0)
        return false;
    *sections = package->sections;
    memset((void *)sections->decompressed, 0, sizeof sections->decompressed);
    return find_root(search);
}

static bool try_packages(struct search *search, const struct split_package packages[SPLIT_HOMES])
{
    return try_package(search, &packages[BINARY_DEBUG]) || try_package(search, &packages[BINARY_OWN]);
}

static bool try_file(struct search *search, struct bytes folder, const char *name)
{
    struct split_unit *split = search->split;
    char path[PATH_MAX];
    if (name[0] == '/')
        folder.size = 0;
    if (folder.size >= sizeof path ||
        snprintf(path, sizeof path, "%.*s%s%s", (int)folder.size, (const char *)folder.data,
                 folder.size ? "/" : "", name) >= (int)sizeof path)
        return false;
    search->out_of_memory |=
        !open_file(path, &split->file) || !load_sections(&split->file, 1, &split->entries.sections);
    return split->file.handle && find_root(search);
}

static bool try_beside(struct search *search, const char *path, const char *name)
{
    if (!path)
        return false;
    struct bytes folder = bytes_of(path, (size_t)(text_base_name(path) - path));
    return try_file(search, folder, name) || try_file(search, folder, text_base_name(name));
}

bool split_unit_is_inside(const struct source_files *files, const struct unit_root *skeleton,
                          bool *out_of_memory)
{
    struct split_unit split = {0};
    struct search search = {.split = &split, .id = skeleton->split_id};
    bool is_inside = try_packages(&search, files->inside);
    split_unit_close(&split);
    *out_of_memory |= search.out_of_memory;
    return is_inside;
}

static int explain_absence(const struct search *search, const struct source_files *files, const char *name,
                           struct error *err)
{
    bool has_package = files->beside[BINARY_OWN].file.handle || files->beside[BINARY_DEBUG].file.handle;
    const char *cause = search->saw_jumble
                            ? "was not found, and units that were joined without an index cannot be read"
                        : search->saw_another ? "is damaged or from another build"
                                              : "was not found";
    return error_set(err,
                     "the split DWARF file %s %s, so its inline frames are missing; put %s beside the binary",
                     name, cause, has_package ? "it, or a .dwp file that holds it," : "it, or a .dwp file,");
}

int split_unit_open(struct split_unit *split, const struct source_files *files,
                    const struct unit_root *skeleton, struct error *err)
{
    struct search search = {.split = split, .id = skeleton->split_id};
    const char *name = skeleton->split_name;
    bool is_found = try_packages(&search, files->inside);
    search.saw_another = false; /* a unit inside may well be that of another skeleton */
    is_found = is_found || try_packages(&search, files->beside) ||
               try_beside(&search, files->paths[BINARY_DEBUG], name) ||
               try_beside(&search, files->paths[BINARY_OWN], name) ||
               try_file(&search, bytes_of_string(skeleton->folder ? skeleton->folder : ""), name);
    if (search.out_of_memory) {
        split_unit_close(split);
        return error_memory(err);
    }
    return is_found ? 0 : explain_absence(&search, files, name, err);
}

void split_unit_close(struct split_unit *split)
{
    dwarf_reader_free(&split->reader);
    dwarf_file_free(&split->entries);
    elf_file_close(&split->file);
    *split = (struct split_unit){0};
}
