/* The text of one step of a collapsed stack. It holds no `;` and no control character. */
#pragma once

#include "formats/collapsed/collapsed.h"

/* These return NULL when memory runs out. */
const char *collapsed_frame_label(const struct profile *profile, const struct collapsed_style *style,
                                  const struct profile_frame *frame, struct arena *arena);
const char *collapsed_thread_label(const struct profile *profile, const struct collapsed_style *style,
                                   const struct profile_sample *sample, struct arena *arena);
