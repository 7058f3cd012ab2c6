/* Follows links one at a time. realpath would fail on a dangling one, and would pass through a descriptor to
 * the file behind it. */
#include "formats/base/output_path.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "formats/base/vector.h"

enum {
    MOST_LINKS = 40, /* as in the kernel */
    MOST_DESCRIPTOR_DIGITS = 9,
};

static int fail_with(int code)
{
    errno = code;
    return -1;
}

void output_path_folder(const char *path, char folder[PATH_MAX + 1])
{
    snprintf(folder, PATH_MAX + 1, "%.*s.", (int)(text_base_name(path) - path), path);
}

/* The usual spellings need no /proc. */
static bool lists_own_descriptors(const char *folder)
{
    static const char *const lists[] = {"/dev/fd/.", "/proc/self/fd/.", "/proc/thread-self/fd/."};
    char real[PATH_MAX];
    char real_list[PATH_MAX];
    bool exists = realpath(folder, real) != NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (strcmp(folder, lists[i]) == 0 ||
            (exists && realpath(lists[i], real_list) && strcmp(real, real_list) == 0))
            return true;
    }
    return false;
}

static int descriptor_named(const char *path, const char *folder)
{
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    const char *name = text_base_name(path);
    size_t digits = strspn(name, "0123456789");
    bool is_number = digits > 0 && digits <= MOST_DESCRIPTOR_DIGITS && name[digits] == '\0';
    return is_number && lists_own_descriptors(folder) ? (int)strtol(name, NULL, 10) : -1;
}

/* The kernel's rule under fs.protected_symlinks, which it cannot apply to links that we read ourselves. */
static bool may_follow(const struct stat *link, const struct stat *folder)
{
    bool is_shared = (folder->st_mode & S_ISVTX) && (folder->st_mode & S_IWOTH);
    return !is_shared || link->st_uid == geteuid() || link->st_uid == folder->st_uid;
}

static int follow_link(char path[PATH_MAX])
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    if (length <= 0)
        return length ? -1 : fail_with(ENOENT);
    size_t kept = target[0] == '/' ? 0 : (size_t)(text_base_name(path) - path);
    if (kept + (size_t)length >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    memcpy(path + kept, target, (size_t)length);
    path[kept + (size_t)length] = '\0';
    return 0;
}

static bool is_in_proc(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

int output_path_resolve(const char *path, struct output_place *place)
{
    *place = (struct output_place){.descriptor = -1};
    if (*path == '\0' || strlen(path) >= sizeof place->path)
        return fail_with(*path ? ENAMETOOLONG : ENOENT);
    snprintf(place->path, sizeof place->path, "%s", strcmp(path, "-") == 0 ? "/dev/stdout" : path);
    for (int links = 0; links <= MOST_LINKS; links++) {
        char folder[PATH_MAX + 1];
        struct stat status;
        output_path_folder(place->path, folder);
        place->descriptor = descriptor_named(place->path, folder);
        if (place->descriptor >= 0)
            return 0;
        if (stat(folder, &place->folder))
            return -1;
        if (lstat(place->path, &status))
            return errno == ENOENT ? 0 : -1;
        place->is_open_file = S_ISLNK(status.st_mode) && is_in_proc(folder);
        if (!S_ISLNK(status.st_mode) || place->is_open_file)
            return 0;
        if (!may_follow(&status, &place->folder))
            return fail_with(EACCES);
        if (follow_link(place->path))
            return -1;
    }
    return fail_with(ELOOP);
}

int output_path_descriptor(const char *path)
{
    struct output_place place;
    return output_path_resolve(path, &place) ? -1 : place.descriptor;
}

static bool is_written_in_place(const struct output_place *place)
{
    return place->descriptor >= 0 || place->is_open_file;
}

static bool has_file(const struct output_place *place, struct stat *status)
{
    return (place->descriptor >= 0 ? fstat(place->descriptor, status) : stat(place->path, status)) == 0;
}

bool output_paths_collide(const char *left_path, const char *right_path)
{
    struct output_place left;
    struct output_place right;
    if (output_path_resolve(left_path, &left) || output_path_resolve(right_path, &right))
        return false;
    /* Two descriptors may lead to one log, which then gets both outputs in turn. */
    if (is_written_in_place(&left) && is_written_in_place(&right))
        return strcmp(left_path, "-") == 0 && strcmp(right_path, "-") == 0;
    struct stat left_status;
    struct stat right_status;
    if (has_file(&left, &left_status) && has_file(&right, &right_status))
        return S_ISREG(left_status.st_mode) && is_same_file(&left_status, &right_status);
    return !is_written_in_place(&left) && !is_written_in_place(&right) &&
           is_same_file(&left.folder, &right.folder) &&
           strcmp(text_base_name(left.path), text_base_name(right.path)) == 0;
}
