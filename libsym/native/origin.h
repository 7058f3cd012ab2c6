/* The machine that made a recording, and whether it is this one. */
#pragma once

#include "formats/base/build_id.h"

/* What the recording does not give is NULL, empty or 0. */
struct origin {
    const char *host_name;
    const char *kernel_release;
    struct build_id kernel_build_id;
    /* The kernel's mapping starts at a named symbol, and ends at _etext. */
    const char *kernel_base_symbol;
    uint64_t kernel_base;
    uint64_t kernel_size;
    /* The first and the last sample, on the recording's clock. */
    uint64_t start_time;
    uint64_t end_time;
    int64_t wall_offset; /* added to those, gives nanoseconds since 1970 */
    uint64_t wall_offset_doubt;
};

enum likeness {
    LIKENESS_UNKNOWN,
    LIKENESS_SAME,
    LIKENESS_DIFFERENT,
};

bool origin_is_this_host(const struct origin *origin);

/* The build id of the kernel that runs here; empty if it shows none. */
struct build_id origin_running_kernel_id(void);

/* Whether the recorded kernel is the build that runs here. */
enum likeness origin_kernel_likeness(const struct origin *origin);

/* The vDSO of the kernel that runs here; empty if there is none. */
struct bytes origin_running_vdso(void);
