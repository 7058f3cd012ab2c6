/* The thread states of all a runtime's interpreters, as its lists have them. */
#pragma once

#include "libsym/python/threads.h"

struct listed_state {
    struct python_state state;
    uint64_t key; /* the same for the states of one thread */
    uint64_t pthread;
    int32_t own_id;
    uint64_t cframe;      /* its innermost, which is on a C stack; 0 if it has none, and from 3.13 */
    struct c_stack stack; /* of its thread, where that tells who runs a state */
    bool holds_gil;
    bool is_attached;
    bool is_collecting;
};

/* Replaces `table->listed` by the states in its snapshot, newest first. False if a list is broken: there are
 * then only those before the break, and some may be there twice. */
bool state_list_read(struct thread_table *table);

/* Sets each listed state's stack to that of the thread which it names. */
void state_list_find_stacks(struct thread_table *table);
