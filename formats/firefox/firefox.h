/* The Firefox Profiler's processed format. */
#pragma once

#include "formats/base/sink.h"
#include "formats/profile/profile.h"

/* Our own field of a library, for one whose frames have offsets in its file as their addresses. */
#define FILE_OFFSETS_KEY "addressesAreFileOffsets"

enum {
    FIREFOX_FORMAT_VERSION = 60,
};

/* Writes a symbolicated profile with a track for each thread and event that has samples. Failures to
 * write are left in the sink. */
int firefox_write(const struct profile *profile, struct sink *out, struct error *err);
