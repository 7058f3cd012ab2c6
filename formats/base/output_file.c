/* Where the file system allows, the data has no name until it is complete, so not even SIGKILL leaves a
 * partial file. */
#include "formats/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"

enum {
    NAME_ATTEMPTS = 100,
};

static int folder_length(const char *path)
{
    return (int)(path_base_name(path) - path);
}

static void name_folder(const char *path, char *folder, size_t size)
{
    snprintf(folder, size, "%.*s.", folder_length(path), path);
}

static void name_descriptor(int descriptor, char *path, size_t size)
{
    snprintf(path, size, "/proc/self/fd/%d", descriptor);
}

/* Gives the open data a hidden name beside the target, or creates a file with one if none is open. */
static int take_temporary_name(struct output_file *file)
{
    char source[32];
    name_descriptor(file->descriptor, source, sizeof source);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%.*s.jd2ff-%d-%d", folder_length(file->target), file->target, getpid(),
                 attempt);
        int result;
        if (file->descriptor >= 0)
            result = linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
        else
            result = file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (result >= 0) {
            memcpy(file->temporary, name, sizeof name);
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static void open_beside_target(struct output_file *file)
{
    char folder[PATH_MAX + 1];
    name_folder(file->target, folder, sizeof folder);
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        take_temporary_name(file);
}

/* Leaves the descriptor negative, and errno set, if it fails. */
static void open_descriptor(struct output_file *file, const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        file->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (stat(path, &status)) {
        if (errno != ENOENT || *path == '\0')
            return;
        snprintf(file->target, sizeof file->target, "%s", path);
        open_beside_target(file);
    } else if (!S_ISREG(status.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else if (realpath(path, file->target)) {
        open_beside_target(file);
        if (file->descriptor >= 0)
            fchmod(file->descriptor, status.st_mode & 0777);
    }
}

int output_file_open(struct output_file *file, const char *path, unsigned jobs, struct error *err)
{
    *file = (struct output_file){.descriptor = -1};
    open_descriptor(file, path);
    if (file->descriptor < 0)
        return error_system(err, "cannot write");
    return sink_open(&file->sink, file->descriptor, text_ends_with(path, ".gz"), jobs, err);
}

int output_file_commit(struct output_file *file, struct error *err)
{
    if (sink_finish(&file->sink, err))
        return -1;
    if (!file->target[0])
        return 0;
    if (!file->temporary[0] && take_temporary_name(file))
        return error_system(err, "cannot write");
    /* Network file systems report a full disk only now. */
    int closed = close(file->descriptor);
    file->descriptor = -1;
    if (closed || rename(file->temporary, file->target))
        return error_system(err, "cannot write");
    file->temporary[0] = '\0';
    return 0;
}

void output_file_close(struct output_file *file)
{
    sink_free(&file->sink);
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary[0])
        unlink(file->temporary);
    file->descriptor = -1;
    file->temporary[0] = '\0';
}

bool output_paths_collide(const char *left, const char *right)
{
    struct stat left_status;
    struct stat right_status;
    if (stat(left, &left_status) == 0 && stat(right, &right_status) == 0)
        return S_ISREG(left_status.st_mode) && is_same_file(&left_status, &right_status);
    char left_folder[PATH_MAX + 1];
    char right_folder[PATH_MAX + 1];
    name_folder(left, left_folder, sizeof left_folder);
    name_folder(right, right_folder, sizeof right_folder);
    return strcmp(path_base_name(left), path_base_name(right)) == 0 && stat(left_folder, &left_status) == 0 &&
           stat(right_folder, &right_status) == 0 && is_same_file(&left_status, &right_status);
}
