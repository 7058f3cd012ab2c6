/* Only files with the names of entries are counted or removed, so the folder may hold others too. */
#include "libsym/native/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/sort.h"
#include "formats/base/text.h"

enum {
    SECONDS_BETWEEN_MARKS = 3600,
    FEWEST_DIGITS = 16,
};

int cache_folder_make(const char *path, struct error *err)
{
    char part[PATH_MAX];
    for (size_t length = 0; path[length] && length + 1 < sizeof part;) {
        length += 1 + strcspn(path + length + 1, "/");
        snprintf(part, sizeof part, "%.*s", (int)length, path);
        if (mkdir(part, ACCESSPERMS) && errno != EEXIST && access(part, F_OK))
            return error_system(err, "%s: cannot make the folder", part);
    }
    snprintf(part, sizeof part, "%s/.", path);
    return access(part, R_OK | X_OK) ? error_system(err, "%s: cannot list", path) : 0;
}

static const char *path_of(const struct cache_folder *folder, const char *name, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%s", folder->path, name) < PATH_MAX ? path : "";
}

int cache_folder_map(const struct cache_folder *folder, const char *name, struct mapped_file *file,
                     struct error *err)
{
    char path[PATH_MAX];
    if (file_map(path_of(folder, name, path), file, err))
        return -1;
    if (time(NULL) - file->status.st_mtime > SECONDS_BETWEEN_MARKS)
        utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
    return 0;
}

/* What is there is of no use, and may be a link or have other rights than the entry should. */
int cache_folder_begin(const struct cache_folder *folder, const char *name, const struct audience *audience,
                       struct output_file *file, struct error *err)
{
    char path[PATH_MAX];
    *file = (struct output_file){.descriptor = -1};
    if (unlink(path_of(folder, name, path)) && errno != ENOENT)
        return error_system(err, "cannot replace its entry");
    return output_file_open(file, path, 1, err) || output_file_restrict(file, audience, err) ? -1 : 0;
}

static bool is_entry(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return digits >= FEWEST_DIGITS && name[digits] == '.' &&
           (text_ends_with(name, CACHED_INDEX_ENDING) || text_ends_with(name, CACHED_KERNEL_ENDING));
}

struct listed_entry {
    uint64_t used;
    uint64_t size;
    const char *name;
};

static void trim(const struct cache_folder *folder)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return;
    struct arena names = {0};
    VECTOR(struct listed_entry) entries = {0};
    uint64_t total = 0;
    struct stat status;
    for (const struct dirent *found; (found = readdir(listing));) {
        if (!is_entry(found->d_name) || fstatat(dirfd(listing), found->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        struct listed_entry entry = {nanoseconds_of(status.st_mtim), (uint64_t)status.st_size,
                                     arena_format(&names, "%s", found->d_name)};
        total += entry.name && vector_push(&entries, entry) ? entry.size : 0;
    }
    bool is_sorted = total > folder->limit && vector_sort_by_key(&entries);
    for (uint32_t i = 0; is_sorted && i < entries.count && total > folder->limit; i++) {
        if (unlinkat(dirfd(listing), entries.items[i].name, 0) == 0 || errno == ENOENT)
            total -= entries.items[i].size;
    }
    closedir(listing);
    vector_free(&entries);
    arena_free(&names);
}

int cache_folder_commit(const struct cache_folder *folder, struct output_file *file, struct error *err)
{
    if (sink_size(&file->sink) > folder->limit)
        return error_limit(err, "its entry would be larger than the cache's limit");
    if (output_file_commit(file, err))
        return -1;
    trim(folder);
    return 0;
}
