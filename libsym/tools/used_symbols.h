/* An index of what a recording uses of one binary, which takes the binary's place in a compact bundle. */
#pragma once

#include "formats/base/file.h"
#include "libsym/resolve/raw_stacks.h"
#include "libsym/resolve/session.h"

/* Covers those of the locations that are in any module of that binary. The result has no name, and the caller
 * unmaps it. */
int used_symbols_index(const struct session *session, const struct raw_stacks *raw, struct binary *binary,
                       struct mapped_file *result, struct error *err);
