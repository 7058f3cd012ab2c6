/* Unwinds the C stack of a stopped thread, and joins it to the Python frames. */
#pragma once

#include "libsym/python/codes.h"
#include "libsym/resolve/unwinder.h"

struct native_frame {
    uint32_t location;
    uint64_t bottom; /* its part of the stack; empty in the outermost */
    uint64_t top;
    bool is_loop;      /* the evaluation loop, or a piece of it */
    bool is_loop_call; /* one for each call of the loop */
    bool is_anonymous; /* in no file */
};

/* Innermost first. */
struct native_stack {
    VECTOR(struct native_frame) frames;
    bool is_whole;
};

/* Anonymous code that calls the loop is a trampoline of -X perf. */
static inline bool native_is_trampoline(const struct native_stack *stack, uint32_t index)
{
    return index && stack->frames.items[index].is_anonymous && stack->frames.items[index - 1].is_loop_call;
}

/* Set the first four fields in a zeroed one. */
struct native_unwinder {
    struct target *target;
    struct image_list *images;
    const struct python_runtime *runtime;
    struct session *session;

    struct unwinder unwinder; /* started on first use */
    uint64_t now;
    uint64_t listing_time; /* of the images */
    struct target_registers registers;
    VECTOR(uint8_t) copy;
    uint64_t copy_address;
    VECTOR(uint8_t) roles; /* beside the locations */
};

/* Copies the stack that `registers` point at. This is all that needs the thread to be stopped. */
void native_copy_stack(struct native_unwinder *unwinder, uint64_t now);

/* Replaces `stack` by the frames of that copy. False when memory runs out. */
bool native_unwind(struct native_unwinder *unwinder, uint64_t now, struct native_stack *stack);

void native_free(struct native_unwinder *unwinder);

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

/* Interleaves a thread's two stacks. Replaces `merged` by all the Python frames, and the C frames whose place
 * among them is known, less the evaluation loop's. `native` may be NULL. Sets the anchors that `python`
 * lacks. False when memory runs out.
 */
bool merge_stacks(python_frame_list *python, const struct native_stack *native, merged_list *merged);
