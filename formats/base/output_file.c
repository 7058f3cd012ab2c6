/* Where the file system allows, the data has no name until it is complete, so not even SIGKILL leaves a
 * partial file. */
#include "formats/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"

enum {
    NAME_ATTEMPTS = 100,
    USUAL_MODE = 0666,
    PRIVATE_MODE = 0600,
};

static int folder_length(const char *path)
{
    return (int)(text_base_name(path) - path);
}

static void name_descriptor(int descriptor, char *path, size_t size)
{
    snprintf(path, size, "/proc/self/fd/%d", descriptor);
}

/* Gives the open data a hidden name beside the target, or creates a file with one if none is open. */
static int take_temporary_name(struct output_file *file, mode_t mode)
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
            result = file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (result >= 0) {
            memcpy(file->temporary, name, sizeof name);
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int open_beside_target(struct output_file *file, mode_t mode)
{
    char folder[PATH_MAX + 1];
    output_path_folder(file->target, folder);
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    return file->descriptor < 0 ? take_temporary_name(file, mode) : 0;
}

/* Also drops a list that the folder gave to the new file. False if there is a list that cannot be copied. */
static bool copy_access_list(const char *path, int descriptor)
{
    char list[XATTR_SIZE_MAX];
    fremovexattr(descriptor, ACCESS_LIST_ATTRIBUTE);
    ssize_t size = path ? getxattr(path, ACCESS_LIST_ATTRIBUTE, list, sizeof list) : 0;
    return size <= 0 || fsetxattr(descriptor, ACCESS_LIST_ATTRIBUTE, list, (size_t)size, 0) == 0;
}

/* Gives a private file the group, mode and owner of `model`, and the access list of `model_path` unless that
 * is NULL, as far as the user may. A group that takes the place of the model's gets only what others have. */
static void imitate(int descriptor, const struct stat *model, const char *model_path)
{
    mode_t mode = model->st_mode & ACCESSPERMS;
    bool has_group = fchown(descriptor, (uid_t)-1, model->st_gid) == 0;
    if (!copy_access_list(has_group ? model_path : NULL, descriptor) || !has_group)
        mode &= S_IRWXU | (mode & S_IRWXO) << 3 | S_IRWXO;
    fchmod(descriptor, mode);
    if (fchown(descriptor, model->st_uid, (gid_t)-1))
        return; /* only root may give a file away */
}

/* A rename asks only for the right to the folder, and would refuse a sticky one only after the work. */
static int check_replaceable(const struct output_place *place, const struct stat *old)
{
    if (faccessat(AT_FDCWD, place->path, W_OK, AT_EACCESS))
        return -1;
    uid_t user = geteuid();
    if (!(place->folder.st_mode & S_ISVTX) || user == 0 || user == old->st_uid ||
        user == place->folder.st_uid)
        return 0;
    errno = EPERM;
    return -1;
}

/* Only a descriptor that the process was started with will do. Those that it opens itself close on exec. */
static int copy_inherited(int descriptor)
{
    if (fcntl(descriptor, F_GETFD) == 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    errno = EBADF;
    return -1;
}

/* Leaves the descriptor negative, and errno set, if it fails. */
static void open_place(struct output_file *file, const struct output_place *place)
{
    struct stat old;
    if (place->descriptor >= 0) {
        file->descriptor = copy_inherited(place->descriptor);
        return;
    }
    bool exists = stat(place->path, &old) == 0;
    if (place->is_open_file || (exists && !S_ISREG(old.st_mode))) {
        int position = exists && S_ISREG(old.st_mode) ? O_APPEND : 0;
        file->descriptor = open(place->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | position);
        return;
    }
    memcpy(file->target, place->path, sizeof file->target);
    if (!exists)
        open_beside_target(file, USUAL_MODE);
    else if (check_replaceable(place, &old) == 0 && open_beside_target(file, PRIVATE_MODE) == 0)
        imitate(file->descriptor, &old, place->path);
}

int output_file_open(struct output_file *file, const char *path, unsigned jobs, struct error *err)
{
    *file = (struct output_file){.descriptor = -1};
    struct output_place place;
    if (output_path_resolve(path, &place) == 0)
        open_place(file, &place);
    if (file->descriptor < 0)
        return error_system(err, "cannot write");
    return sink_open(&file->sink, file->descriptor, text_ends_with(path, ".gz"), jobs, err);
}

/* Somebody may have opened the empty file while its mode let them, so a new one takes its place. */
static int start_again(struct output_file *file, const struct stat *model, struct error *err)
{
    bool is_gzip = file->sink.is_gzip;
    unsigned jobs = file->sink.gzip.jobs;
    output_file_close(file);
    if (open_beside_target(file, PRIVATE_MODE))
        return error_system(err, "cannot write");
    imitate(file->descriptor, model, NULL);
    return sink_open(&file->sink, file->descriptor, is_gzip, jobs, err);
}

int output_file_restrict(struct output_file *file, const struct audience *audience, struct error *err)
{
    struct stat now;
    struct stat wanted;
    if (fstat(file->descriptor, &now) || file_status(file->descriptor, &wanted))
        return error_system(err, "cannot write");
    if (!audience->is_limited || !S_ISREG(now.st_mode))
        return 0;
    wanted.st_mode = audience_allowed_mode(audience, &wanted);
    if (!audience_has_user(audience, wanted.st_uid))
        wanted.st_uid = geteuid();
    if (file->target[0])
        return start_again(file, &wanted, err);
    if (wanted.st_mode != now.st_mode && fchmod(file->descriptor, wanted.st_mode & ACCESSPERMS))
        return error_system(err, "may be read by more users than the inputs, and its mode cannot be changed");
    return 0;
}

int output_file_commit(struct output_file *file, struct error *err)
{
    if (sink_finish(&file->sink, err))
        return -1;
    if (!file->target[0])
        return 0;
    if (!file->temporary[0] && take_temporary_name(file, PRIVATE_MODE))
        return error_system(err, "cannot write");
    if (file->modified.tv_sec)
        futimens(file->descriptor, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, file->modified});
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
