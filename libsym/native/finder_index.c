/* Lists the binaries below each --symbol-dir with their ids, when the folder is first needed. */
#include "libsym/native/search.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/base/text.h"
#include "libsym/native/symbol_source.h"
#include "libsym/native/verify.h"

enum {
    MOST_IMAGES = 64,
};

enum key_kind {
    BY_ID,
    BY_NAME,
    BY_NAME_WITHOUT_ID, /* of a file that has no build id */
    BY_ANY_NAME,        /* of a file of any kind */
    BY_BREAKPAD_ID,     /* of a Breakpad symbol file, without its age */
    BY_BREAKPAD_NAME,   /* of the module that such a file describes */
    BY_INDEX_ID,        /* of a GSYM file */
};

struct index_entry {
    uint64_t key;
    const char *path;
};

struct folder_index {
    struct arena paths;
    VECTOR(struct index_entry) entries; /* by key, and then by path */
    VECTOR(struct stat) binaries;
    bool is_cut_short;
};

struct walk {
    struct folder_index *index;
    struct report *report;
    text_list folders;     /* in the order of their depth */
    struct index_map seen; /* by inode and device, since links can make loops */
    uint32_t entry_count;
};

static uint64_t key_of(enum key_kind kind, struct bytes text)
{
    return hash_words(index_hash_bytes(text), kind);
}

/* A build id and the Breakpad id that is made from it give the same key. */
static uint64_t key_of_id(const struct build_id *id)
{
    return key_of(BY_ID, bytes_of(id->data, SHORT_ID_SIZE));
}

static void add_entry(struct walk *walk, uint64_t key, const char *path)
{
    walk->report->out_of_memory |= !vector_push(&walk->index->entries, (struct index_entry){key, path});
}

/* One whose first line cannot be read is known by its file's name, so that it is reported. */
static void add_breakpad_file(struct walk *walk, const char *path, struct bytes contents)
{
    struct breakpad_header header;
    struct error ignored;
    struct bytes name = bytes_of_string(text_base_name(path));
    if (breakpad_read_header(contents, &header, &ignored) == 0 && header.id.guid.size) {
        add_entry(walk, key_of(BY_BREAKPAD_ID, build_id_bytes(&header.id.guid)), path);
        add_entry(walk, key_of(BY_BREAKPAD_NAME, header.name), path);
    } else if (bytes_end_with(name, ".sym")) {
        add_entry(walk, key_of(BY_BREAKPAD_NAME, bytes_of(name.data, name.size - strlen(".sym"))), path);
    }
}

static uint64_t key_of_index(const struct build_id *id)
{
    return key_of(BY_INDEX_ID, bytes_of(id->data, SHORT_ID_SIZE));
}

/* One that is cut short has its id still, so that it is reported. */
static void add_index_file(struct walk *walk, const char *path, struct bytes contents)
{
    struct gsym gsym = {0};
    struct error ignored;
    gsym_open(&gsym, contents, &ignored);
    if (gsym.build_id.size)
        add_entry(walk, key_of_index(&gsym.build_id), path);
}

static void add_images(struct walk *walk, const char *path, int descriptor, struct bytes contents)
{
    const struct symbol_source *format = symbol_source_recognising(contents);
    struct build_id ids[MOST_IMAGES];
    struct binary binary;
    struct error err = {0};
    struct bytes name = bytes_of_string(text_base_name(path));
    size_t count = format->list_images ? format->list_images(contents, ids, COUNT_OF(ids)) : 0;
    if (!format->list_images && binary_open(&binary, descriptor, NULL, (struct image_choice){0}, &err) == 0) {
        ids[count++] = verify_short_id(&binary);
        if (binary.build_id.size == 0)
            add_entry(walk, key_of(BY_NAME_WITHOUT_ID, name), path);
        binary_close(&binary);
    }
    walk->report->out_of_memory |= err.code == ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (ids[i].size)
            add_entry(walk, key_of_id(&ids[i]), path);
    }
    if (count)
        add_entry(walk, key_of(BY_NAME, name), path);
}

static void add_file(struct walk *walk, const char *path)
{
    struct mapped_file file = {0};
    struct error ignored;
    int descriptor = file_open_regular(path, &file.status, &ignored);
    if (descriptor < 0)
        return;
    const char *copy = arena_copy(&walk->index->paths, bytes_of_string(path));
    walk->report->out_of_memory |= !copy;
    if (copy)
        add_entry(walk, key_of(BY_ANY_NAME, bytes_of_string(text_base_name(path))), copy);
    if (copy && file_map_descriptor(descriptor, &file, &ignored) == 0 && binary_is_recognised(file.bytes)) {
        walk->report->out_of_memory |= !vector_push(&walk->index->binaries, file.status);
        if (breakpad_is_symbol_file(file.bytes))
            add_breakpad_file(walk, copy, file.bytes);
        else if (gsym_is_index(file.bytes))
            add_index_file(walk, copy, file.bytes);
        else
            add_images(walk, copy, descriptor, file.bytes);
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
        walk->report->out_of_memory |= errno == ENOMEM;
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

static int compare_entries(const void *left, const void *right)
{
    const struct index_entry *one = left;
    const struct index_entry *other = right;
    return one->key == other->key ? strcmp(one->path, other->path) : one->key < other->key ? -1 : 1;
}

static void build_index(struct folder_index *index, const char *folder, struct report *report)
{
    struct walk walk = {.index = index, .report = report};
    add_path(&walk, folder);
    for (uint32_t i = 0; i < walk.folders.count && walk.entry_count <= MOST_INDEXED_FILES; i++)
        read_folder(&walk, walk.folders.items[i]);
    index->is_cut_short = walk.entry_count > MOST_INDEXED_FILES;
    if (index->entries.count)
        qsort(index->entries.items, index->entries.count, sizeof *index->entries.items, compare_entries);
    report_trace(report, "%s: indexed, with %u binaries", folder, index->binaries.count);
    vector_free(&walk.folders);
    index_map_free(&walk.seen);
}

/* Folders are asked for in order. Only binaries count as inputs, so that an output may be written into the
 * folder. NULL when memory runs out. */
static const struct folder_index *index_of(struct finder *finder, uint32_t number)
{
    struct binary_cache *cache = finder_cache(finder);
    const char *folder = finder->options->symbol_folders.items[number];
    if (number == cache->indexes.count) {
        struct folder_index *added = arena_allocate(&cache->arena, sizeof *added);
        if (!added || !vector_push(&cache->indexes, added))
            return NULL;
        build_index(added, folder, finder->report);
    }
    const struct folder_index *index = cache->indexes.items[number];
    if (number < finder->reported_indexes)
        return index;
    finder->reported_indexes++;
    for (uint32_t i = 0; i < index->binaries.count; i++)
        report_add_found_file(finder->report, &index->binaries.items[i]);
    if (index->is_cut_short)
        report_warn(finder->report, WARNING_SYMBOL_SEARCH_INCOMPLETE,
                    "%s: only its first %d files were looked at", folder, MOST_INDEXED_FILES);
    return index;
}

static bool search_key(struct search *search, const struct folder_index *index, uint64_t key, uint32_t most)
{
    for (uint32_t i = key ? vector_count_up_to(&index->entries, key - 1) : 0;
         i < index->entries.count && index->entries.items[i].key == key && most-- > 0; i++) {
        if (search->try_path(search, index->entries.items[i].path))
            return true;
    }
    return false;
}

/* A file without an id may be vouched for by a checksum. Of those with the name and another id, one is tried,
 * so that it is reported. */
static bool search_index(struct search *search, const struct folder_index *index)
{
    const struct build_id *id = search->build_id.size ? &search->build_id : &search->short_id;
    if (id->size && search_key(search, index, key_of_id(id), UINT32_MAX))
        return true;
    if (!search->file_name)
        return false;
    struct bytes name = bytes_of_string(search->file_name);
    return (id->size && search_key(search, index, key_of(BY_NAME_WITHOUT_ID, name), UINT32_MAX)) ||
           search_key(search, index, key_of(BY_NAME, name), id->size ? 1 : UINT32_MAX);
}

static bool search_each_index(struct search *search,
                              bool (*search_one)(struct search *, const struct folder_index *))
{
    struct finder *finder = search->finder;
    const text_list *folders = &finder->options->symbol_folders;
    for (uint32_t i = 0; i < folders->count; i++) {
        const struct folder_index *index = index_of(finder, i);
        finder->report->out_of_memory |= !index;
        if (!index || search_one(search, index))
            return index != NULL;
        report_trace(finder->report, "%s: %s: has nothing more for it", search->subject, folders->items[i]);
    }
    return false;
}

bool search_symbol_folders(struct search *search)
{
    return search_each_index(search, search_index);
}

static bool search_namesakes(struct search *search, const struct folder_index *index)
{
    return search_key(search, index, key_of(BY_ANY_NAME, bytes_of_string(search->file_name)), UINT32_MAX);
}

bool search_symbol_folders_by_name(struct search *search)
{
    return search_each_index(search, search_namesakes);
}

static bool search_breakpad_index(struct search *search, const struct folder_index *index)
{
    return search_key(search, index, key_of(BY_BREAKPAD_ID, build_id_bytes(&search->short_id)), UINT32_MAX) ||
           search_key(search, index, key_of(BY_BREAKPAD_NAME, bytes_of_string(search->file_name)), 1);
}

bool search_breakpad_files(struct search *search)
{
    return search_each_index(search, search_breakpad_index);
}

static bool search_gsym_files(struct search *search, const struct folder_index *index)
{
    return search_key(search, index,
                      key_of_index(search->build_id.size ? &search->build_id : &search->short_id),
                      UINT32_MAX);
}

bool search_index_files(struct search *search)
{
    return search_each_index(search, search_gsym_files);
}

void search_free_index(struct folder_index *index)
{
    vector_free(&index->entries);
    vector_free(&index->binaries);
    arena_free(&index->paths);
}
