/* Turns any input into one mapped file, since recordings are read twice and out of order. */
#pragma once

#include "formats/base/file.h"

/* A regular file is mapped in place. A pipe is first copied to a file without a name, in TMPDIR or else
 * in memory, which goes away with the mapping. The descriptor stays the caller's. */
int spool_map(int descriptor, struct mapped_file *file, struct error *err);
