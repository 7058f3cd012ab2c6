/* Stands in for malloc and its kin in the whole program, so that the C library's own allocations, and those
 * of every other library, can be counted and failed too. */
#pragma once

#include <stdbool.h>

struct refusal {
    bool has_happened;
    int depth;
    void *callers[12];
};

/* Makes allocation `number` from now fail, counting from 1, and describes it in `refusal`. 0 fails none. */
void allocator_refuse(long number, struct refusal *refusal);

/* What is allocated and not freed: blocks, or bytes under ASan. */
long allocator_in_use(void);
