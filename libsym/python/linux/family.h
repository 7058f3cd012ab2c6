/* Finds the descendants of a process as they appear. */
#pragma once

#include "formats/base/index_map.h"
#include "libsym/python/linux/proc.h"

/* Set `root` in a zeroed one. */
struct family {
    int32_t root;
    struct index_map is_member; /* of every process at the last look */
};

/* Adds the descendants that are new since the last call to `born`. One whose parent ends before a look is
 * missed. False when memory runs out. */
bool family_look(struct family *family, pid_list *born);

void family_free(struct family *family);
