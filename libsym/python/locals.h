/* The arguments and the local variables of frames. */
#pragma once

#include "libsym/python/codes.h"

struct python_local {
    uint32_t name; /* these two are strings */
    uint32_t value;
    bool is_argument;
};

typedef VECTOR(struct python_local) local_list;

/* Appends those that are bound, and notes in each frame where its own are. The frames' thread should be
 * stopped. False when memory runs out. */
bool locals_read(struct code_cache *codes, struct python_frame *frames, uint32_t count, local_list *locals);
