/* A runtime may keep its code in shared memory or in a file, and name it in a perf map. A map has no times,
 * and may be left from an earlier process, so it names nothing that may be a library's own code. */
#pragma once

#include "libsym/resolve/session.h"

/* Whether `code`, an entry of a map that covers `address`, may name it, although `mapping` is of a file. */
bool mapped_code_is_named_by(struct session *session, const struct mapping *mapping, uint64_t address,
                             const struct jit_code *code);
