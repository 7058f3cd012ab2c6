/* Opens and maps input files. */
#pragma once

#include <sys/stat.h>

#include "formats/base/clock.h"
#include "formats/base/cursor.h"
#include "formats/base/error.h"

#define ACCESS_LIST_ATTRIBUTE "system.posix_acl_access"

/* Reading a page that was cut from the file since raises SIGBUS. A zeroed one is closed. */
struct mapped_file {
    struct bytes bytes;
    struct stat status;
};

/* fstat, but a file with an access list grants nothing to its group or to others, since its mode does not say
 * who may read it. Every status that this file gives is of this kind. */
int file_status(int descriptor, struct stat *status);

/* Opens a path that came from a recording. Anything but a regular file is refused before it is opened, so
 * a FIFO cannot block and a device is not disturbed. So is a file past the limits of limits.h. Returns a
 * descriptor, or -1. The errors of this file do not name the path. */
int file_open_regular(const char *path, struct stat *status, struct error *err);

/* Maps the whole of a regular file. The descriptor stays the caller's. */
int file_map_descriptor(int descriptor, struct mapped_file *file, struct error *err);

int file_map(const char *path, struct mapped_file *file, struct error *err);

/* For a library that asks for writable memory. The file itself never changes. */
int file_allow_writing(const struct mapped_file *file, struct error *err);

/* Lets the pages of `part`, a piece of a mapped file, leave memory. They come back when read again. */
void file_release_pages(struct bytes part);

void file_unmap(struct mapped_file *file);

/* Reads a file that cannot be mapped, such as one in /proc. The caller frees `contents->data`. */
int file_read(const char *path, size_t size_limit, struct bytes *contents, struct error *err);

/* -1 with errno set if it fails. */
int file_write_all(int descriptor, struct bytes data);

static inline bool is_same_file(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}
