/* Divides a dump among the processes that wrote to it, so that siblings do not share names. */
#pragma once

#include "libsym/jit/jit_set.h"

/* Adds a view for each writer of a file that has a process. False when memory runs out. */
bool jit_split_dump(struct jit_set *set, uint32_t whole);
