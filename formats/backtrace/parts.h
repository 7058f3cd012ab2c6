/* The reader of each producer's frames. */
#pragma once

#include "formats/backtrace/backtrace.h"

bool backtrace_find_sanitizer_frame(struct bytes line, struct backtrace_frame *frame);
bool backtrace_find_glibc_frame(struct bytes line, struct backtrace_frame *frame);

/* Passes blanks and a terminal's colour codes. False if there were none. */
bool backtrace_skip_gap(struct cursor *in);

/* Moves to just after the next `text`. False if there is none. */
bool backtrace_skip_past(struct cursor *in, const char *text);

static inline struct bytes backtrace_part(struct bytes line, size_t start, size_t end)
{
    return bytes_slice(line, start, end - start);
}
