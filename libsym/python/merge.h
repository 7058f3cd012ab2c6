/* Interleaves a thread's Python frames with its C frames. */
#pragma once

#include "libsym/python/frames.h"
#include "libsym/python/native.h"

enum merged_kind {
    MERGED_PYTHON, /* `row` is a site */
    MERGED_NATIVE, /* `row` is a location */
    MERGED_GAP,    /* C frames are missing from here outwards */
};

struct merged_frame {
    enum merged_kind kind;
    uint32_t row;
};

/* Innermost first. */
typedef VECTOR(struct merged_frame) merged_list;

/* Replaces `merged` by all the Python frames, and the C frames whose place among them is known, less the
 * evaluation loop's. `native` may be NULL. Sets the anchors that `python` lacks. False when memory runs out.
 */
bool merge_stacks(python_frame_list *python, const struct native_stack *native, merged_list *merged);
