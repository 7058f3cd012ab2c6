/* An output that appears whole or not at all: it is written beside its place, then renamed. */
#pragma once

#include "formats/base/audience.h"
#include "formats/base/output_path.h"
#include "formats/base/sink.h"

struct output_file {
    struct sink sink;
    int descriptor;
    char target[PATH_MAX];    /* empty for a descriptor, a pipe or a device, which are written directly */
    char temporary[PATH_MAX]; /* empty while the data has no name; a signal handler should unlink it */
    struct timespec modified; /* to give a file in place of the present, or 0 */
};

/* `-` is stdout, and a name that ends in .gz is compressed. A file that is there must be writable, and passes
 * on its owner, group and mode as far as the user may set them. Errors do not name the path. */
int output_file_open(struct output_file *file, const char *path, unsigned jobs, struct error *err);

/* Keeps the file from all but the user and `audience`. Call it before the first write. A file behind a
 * descriptor has its mode changed, and keeps its owner. */
int output_file_restrict(struct output_file *file, const struct audience *audience, struct error *err);

/* Puts the file in place, if all of it could be written. */
int output_file_commit(struct output_file *file, struct error *err);

/* Discards whatever was not committed. Call it after any output_file_open, also one that failed. */
void output_file_close(struct output_file *file);
