/* marker-PID.txt, in which a program notes its own spans of time. A line is `START END name`, in nanoseconds
 * of the monotonic clock. */
#pragma once

#include "formats/base/cursor.h"

struct marker_owner {
    int32_t pid; /* 0 if the path is not of a marker file */
    int32_t tid; /* from marker-PID-TID.txt; else the pid */
};

/* Its lines look like those of a perf map, so only its name tells that it is one. */
struct marker_owner markers_owner(struct bytes path);

struct marker_line {
    uint64_t start;
    uint64_t end;
    struct bytes name;
};

/* Moves to the next marker, and counts the lines before it that are neither one nor empty. False at the end.
 */
bool markers_next(struct cursor *in, struct marker_line *marker, uint64_t *skipped);
