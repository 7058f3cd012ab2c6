/* A cheap look at whether a running thread still has the stack that was last read from it. One copy is enough
 * for that, since the stack has already proved true. */
#pragma once

#include "libsym/python/frames.h"

struct expected_number {
    uint64_t value;
    uint64_t mask;
};

/* A zeroed one is empty. */
struct glance {
    struct gather gather; /* the expected numbers, and then the innermost instruction */
    VECTOR(struct expected_number) expected;
    python_frame_list frames;
};

/* `frames` have just been read from the thread, and were sound. False if they are not fit to be glanced at.
 */
bool glance_prepare(struct glance *glance, struct thread_table *table, struct python_thread *thread,
                    const python_frame_list *frames);

/* True if the thread is still attached and in the same calls, and its interpreter has no new thread. The
 * innermost of `glance->frames` is then at its present line. */
bool glance_take(struct glance *glance, struct code_cache *codes);

void glance_free(struct glance *glance);
