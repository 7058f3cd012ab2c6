/* Applies the limits on what compressed input may turn into. */
#pragma once

#include "formats/base/error.h"
#include "formats/base/limits.h"

#define ZSTD_FRAME_START "\x28\xb5\x2f\xfd"

static inline int expansion_check(uint64_t bytes_in, uint64_t bytes_out, struct error *err)
{
    if (bytes_out <= FREE_EXPANSION + bytes_in * LARGEST_RATIO)
        return 0;
    return error_limit(err, "decompresses to more than %d times its size, which is the limit", LARGEST_RATIO);
}

static inline int expansion_refuse_window(struct error *err)
{
    return error_limit(err, "needs a zstd window of more than %d MiB, which is the limit",
                       1 << (LARGEST_WINDOW_LOG - 20));
}
