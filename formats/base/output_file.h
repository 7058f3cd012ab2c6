/* An output that appears whole or not at all: it is written beside its place, then renamed. */
#pragma once

#include <limits.h>

#include "formats/base/sink.h"

struct output_file {
    struct sink sink;
    int descriptor;
    char target[PATH_MAX];    /* empty for stdout, a pipe or a device, which are written directly */
    char temporary[PATH_MAX]; /* empty while the data has no name; a signal handler should unlink it */
};

/* `-` is stdout, and a name that ends in .gz is compressed. Errors do not name the path. */
int output_file_open(struct output_file *file, const char *path, unsigned jobs, struct error *err);

/* Puts the file in place, if all of it could be written. */
int output_file_commit(struct output_file *file, struct error *err);

/* Discards whatever was not committed. Call it after any output_file_open, also one that failed. */
void output_file_close(struct output_file *file);

/* The two paths name one place, whether or not a file is there yet. */
bool output_paths_collide(const char *left, const char *right);
