/* The protocol buffer that pprof reads, profile.proto. */
#pragma once

#include "formats/base/sink.h"
#include "formats/profile/profile.h"

/* The profile has one event. Failures to write are left in the sink. */
int pprof_write(const struct profile *profile, struct sink *out, struct error *err);
