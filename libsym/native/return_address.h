/* Whether an address can be one that a call returns to. In another build of a file, few are. */
#pragma once

#include "libsym/native/binary.h"

enum return_kind {
    RETURN_UNKNOWN, /* the code is not at hand, or is not for x86-64 or aarch64 */
    RETURN_AFTER_CALL,
    RETURN_FROM_SIGNAL, /* a signal handler returns there, so the next frame was interrupted */
    RETURN_NOT_AFTER_CALL,
};

/* `address` is the file's own. Running out of memory is noted in the arena. */
enum return_kind return_address_kind(struct binary *binary, uint64_t address, struct arena *arena);

/* Whether the call before `address` is known to go straight to a function of the same binary. */
bool return_address_calls_own_function(struct binary *binary, uint64_t address);
