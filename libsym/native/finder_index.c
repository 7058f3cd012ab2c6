/* Lists the binaries below each --symbol-dir with their ids, when the folder is first needed. */
#include "libsym/native/finder_search.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "formats/macho/macho.h"
#include "libsym/native/macho_binary.h"
#include "libsym/native/verify.h"

struct indexed_file {
    const char *path;
    struct build_id build_id;
    struct build_id short_id;
};

struct folder_index {
    bool is_built;
    struct arena paths;
    VECTOR(struct indexed_file) files;
};

struct walk {
    struct folder_index *index;
    struct report *report;
    text_list folders;     /* in the order of their depth */
    struct index_map seen; /* by inode and device, since links can make loops */
    uint32_t entry_count;
};

static void add_image(struct walk *walk, const char *path, const struct build_id *id,
                      const struct elf_file *elf)
{
    struct indexed_file file = {arena_copy(&walk->index->paths, bytes_of_string(path)), *id,
                                short_id_of(id, elf)};
    if (!file.path || !vector_push(&walk->index->files, file))
        walk->report->out_of_memory = true;
}

static void add_images(struct walk *walk, const char *path, int descriptor, struct bytes contents)
{
    struct elf_file elf = {0};
    struct build_id ids[MACHO_MOST_IMAGES];
    struct error ignored;
    size_t count = macho_list_uuids(contents, ids, COUNT_OF(ids));
    for (size_t i = 0; i < count; i++)
        add_image(walk, path, &ids[i], &elf);
    if (elf_is_elf(contents) && elf_file_open(&elf, descriptor, &ignored) == 0)
        add_image(walk, path, &elf.build_id, &elf);
    elf_file_close(&elf);
}

/* Only binaries count as inputs, so that an output may be written into the folder. */
static void add_file(struct walk *walk, const char *path)
{
    struct mapped_file file;
    struct error ignored;
    int descriptor = file_open_regular(path, &file.status, &ignored);
    if (descriptor < 0)
        return;
    if (file_map_descriptor(descriptor, &file, &ignored) == 0 && binary_is_recognised(file.bytes)) {
        report_add_found_file(walk->report, &file.status);
        add_images(walk, path, descriptor, file.bytes);
    }
    file_unmap(&file);
    close(descriptor);
}

static void add_path(struct walk *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return;
    if (!S_ISDIR(status.st_mode)) {
        add_file(walk, path);
    } else if (index_map_get(&walk->seen, status.st_ino, (uint32_t)status.st_dev) == NO_INDEX) {
        const char *copy = arena_copy(&walk->index->paths, bytes_of_string(path));
        if (!copy || !index_map_put(&walk->seen, status.st_ino, (uint32_t)status.st_dev, 0) ||
            !vector_push(&walk->folders, copy))
            walk->report->out_of_memory = true;
    }
}

static void read_folder(struct walk *walk, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        report_trace(walk->report, "%s: cannot be listed", folder);
        return;
    }
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (++walk->entry_count > MOST_INDEXED_FILES)
            break;
        if (snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < (int)sizeof path)
            add_path(walk, path);
    }
    closedir(listing);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct indexed_file *)left)->path, ((const struct indexed_file *)right)->path);
}

static void build_index(struct folder_index *index, const char *folder, struct report *report)
{
    struct walk walk = {.index = index, .report = report};
    index->is_built = true;
    add_path(&walk, folder);
    for (uint32_t i = 0; i < walk.folders.count && walk.entry_count <= MOST_INDEXED_FILES; i++)
        read_folder(&walk, walk.folders.items[i]);
    if (walk.entry_count > MOST_INDEXED_FILES)
        report_warn(report, WARNING_SYMBOL_SEARCH_INCOMPLETE, "%s: only its first %d files were looked at",
                    folder, MOST_INDEXED_FILES);
    if (index->files.count)
        qsort(index->files.items, index->files.count, sizeof *index->files.items, compare_paths);
    report_trace(report, "%s: indexed, with %u binaries", folder, index->files.count);
    vector_free(&walk.folders);
    index_map_free(&walk.seen);
}

static bool has_wanted_id(const struct search *search, const struct indexed_file *file)
{
    if (search->build_id.size)
        return build_id_matches(&search->build_id, &file->build_id);
    return build_id_matches(&search->short_id, &file->short_id);
}

/* A file that has only the name is tried too, so that one of another build is reported. */
static bool search_index(struct search *search, const struct folder_index *index)
{
    for (uint32_t i = 0; i < index->files.count; i++) {
        const struct indexed_file *file = &index->files.items[i];
        bool has_name = search->file_name && strcmp(text_base_name(file->path), search->file_name) == 0;
        if ((has_name || has_wanted_id(search, file)) && search->try_path(search, file->path))
            return true;
    }
    return false;
}

bool search_symbol_folders(struct search *search)
{
    struct finder *finder = search->finder;
    const text_list *folders = &finder->options->symbol_folders;
    if (folders->count && !finder->indexes) {
        finder->indexes = calloc(folders->count, sizeof *finder->indexes);
        finder->index_count = finder->indexes ? folders->count : 0;
        finder->report->out_of_memory |= !finder->indexes;
    }
    for (uint32_t i = 0; finder->indexes && i < finder->index_count; i++) {
        if (!finder->indexes[i].is_built)
            build_index(&finder->indexes[i], folders->items[i], finder->report);
        if (search_index(search, &finder->indexes[i]))
            return true;
        report_trace(finder->report, "%s: %s: has nothing more for it", search->subject, folders->items[i]);
    }
    return false;
}

void folder_indexes_free(struct finder *finder)
{
    for (uint32_t i = 0; i < finder->index_count; i++) {
        vector_free(&finder->indexes[i].files);
        arena_free(&finder->indexes[i].paths);
    }
    free(finder->indexes);
    finder->indexes = NULL;
    finder->index_count = 0;
}
