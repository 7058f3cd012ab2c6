/* The frames of a log that follow one another. They are judged together, since most logs have no build id,
 * and only return addresses that fit the file show that it is the build that ran. */
#pragma once

#include "cmd/sym/lines.h"
#include "cmd/sym/shelf.h"
#include "formats/backtrace/backtrace.h"

enum frame_fit {
    FIT_NO_FILE,
    FIT_UNCHECKED,
    FIT_CALL,
    FIT_SIGNAL,      /* what a signal handler returns to */
    FIT_INTERRUPTED, /* it follows no call, and need not */
    FIT_STRAY,       /* the junk that ends a walk through code without frame pointers */
    FIT_WRONG,
};

struct log_frame {
    struct input_line line;
    struct backtrace_frame read;
    struct shelved_module *entry;
    enum frame_fit fit;
    uint64_t address; /* to look up */
};

/* Set `shelf` in a zeroed one. */
struct log_stack {
    struct shelf *shelf;
    VECTOR(struct log_frame) frames;
    struct arena arena;
    uint64_t number; /* of the stacks that have ended */
};

/* Whether the frame can be the next of this stack. */
bool log_stack_takes(const struct log_stack *stack, const struct backtrace_frame *frame);

/* Adds a copy of the line, unless it proves to be ordinary text. False when memory runs out. */
bool log_stack_add(struct log_stack *stack, const struct input_line *line, bool *is_frame);

static inline bool log_frame_may_be_named(const struct log_frame *frame)
{
    return frame->fit != FIT_NO_FILE && frame->fit != FIT_STRAY && frame->fit != FIT_WRONG;
}

/* Sets each frame's fit and address, and warns of those that may not be named. */
void log_stack_judge(struct log_stack *stack);

/* Starts the next stack. */
void log_stack_clear(struct log_stack *stack);
