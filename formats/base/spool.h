/* Turns any input into one mapped file, since recordings are read twice and out of order. */
#pragma once

#include "formats/base/file.h"
#include "formats/base/unwrap.h"

/* An empty file without a name, in TMPDIR or else in memory. Returns its descriptor, or -1. */
int spool_open(struct error *err);

/* A regular file is mapped in place. A pipe is first copied to such a file, which goes away with the mapping.
 * `-` is stdin. Errors do not name the path. */
int spool_map(const char *path, struct mapped_file *file, struct error *err);

/* If `file` is gzip or zstd, maps a nameless file of what it holds instead. Its status stays that of the file
 * that the user has. */
int spool_unwrap(struct mapped_file *file, content_test *is_wanted, enum wrapping_fault *fault,
                 struct error *err);
