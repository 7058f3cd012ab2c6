/* One attempt at reading a thread's Python frames, with a verdict on whether they can be believed. */
#pragma once

#include "libsym/python/codes.h"
#include "libsym/python/threads.h"

struct python_frame {
    uint64_t address;
    /* An address within the C frame of the evaluation loop that runs it; 0 if that is not known, as
     * before 3.10. */
    uint64_t anchor;
    struct code_position position;
    uint32_t site;
    bool is_entry; /* the outermost that its call of the loop runs; set up to 3.11 */
    bool is_generator;
};

/* Innermost first. */
typedef VECTOR(struct python_frame) python_frame_list;

enum read_verdict {
    READ_SOUND,
    READ_DOUBTFUL,    /* it stood still, but looks as frames do that have just been left */
    READ_UNCONFIRMED, /* part of it had not been read before, so it is not of one moment */
    READ_TORN,        /* it changed, or makes no sense; the frames are those up to the break */
};

struct frame_request {
    bool is_still; /* the thread is not running, so one look is enough */
    bool wants_anchors;
};

/* Replaces `frames` by those that a traceback would show. */
enum read_verdict frames_read(struct code_cache *codes, const struct thread_table *table,
                              struct python_thread *thread, struct frame_request request,
                              python_frame_list *frames);

/* Judges the thread's snapshot as it was last taken, and names no frame. */
bool frames_were_changing(const struct thread_table *table, struct python_thread *thread,
                          python_frame_list *scratch);

/* What the frame at `address` holds. */
struct python_frame frames_read_one(const struct python_runtime *runtime, struct snapshot *snapshot,
                                    uint64_t address, bool is_innermost);
