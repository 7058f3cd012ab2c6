/* Collapsed stacks, as flame graph tools read them: `comm;root;...;leaf COUNT`. */
#pragma once

#include "formats/base/sink.h"
#include "formats/profile/profile.h"

/* The options of stackcollapse-perf.pl. */
struct collapsed_style {
    bool with_pid;       /* comm-PID */
    bool with_tid;       /* comm-PID/TID */
    bool marks_kernel;   /* _[k] */
    bool marks_jit;      /* _[j] */
    bool with_addresses; /* [module <address>] */
    bool with_lines;     /* name (file:line), which that script does not have */
};

/* Writes each distinct line once, in byte order. Failures to write are left in the sink. */
int collapsed_write(const struct profile *profile, const struct collapsed_style *style, struct sink *out,
                    struct error *err);

/* The text of one step of a stack, which holds no `;` and no control character. NULL when memory runs out. */
const char *collapsed_frame_label(const struct profile *profile, const struct collapsed_style *style,
                                  const struct profile_frame *frame, struct arena *arena);
const char *collapsed_thread_label(const struct profile *profile, const struct collapsed_style *style,
                                   const struct profile_sample *sample, struct arena *arena);

/* The label with the frame's file and line after it, if it has a line. */
const char *collapsed_add_line(const struct profile *profile, const struct profile_frame *frame,
                               const char *label, struct arena *arena);
