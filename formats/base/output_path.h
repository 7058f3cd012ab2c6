/* What the name of an output stands for, once its links are followed. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

struct output_place {
    int descriptor;      /* of this process, which need not be open; or -1 */
    bool is_open_file;   /* `path` is another process's descriptor, in /proc */
    char path[PATH_MAX]; /* where the last link points; there need not be a file */
    struct stat folder;  /* that holds `path` */
};

/* `-` is stdout. Returns -1 with errno set if it fails. */
int output_path_resolve(const char *path, struct output_place *place);

/* The descriptor that a name such as `-`, /dev/stderr or /dev/fd/3 stands for, or -1. */
int output_path_descriptor(const char *path);

/* Writing to one path would replace what was written to the other, whether or not a file is there yet. */
bool output_paths_collide(const char *left, const char *right);

/* Fills `folder` with a name for the folder that holds `path`. */
void output_path_folder(const char *path, char folder[PATH_MAX + 1]);
