/* How much stack a function takes. The unwind rules of one that keeps a frame pointer do not say. */
#pragma once

#include "libsym/native/binary.h"

/* A lower bound for the function at `address`, fit for advice and not for unwinding. It is that of an empty
 * frame if `binary` is NULL or not for x86-64, or if no symbol gives the function's start. */
uint32_t frame_size_at_least(struct binary *binary, uint64_t address);
