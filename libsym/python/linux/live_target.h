/* A running Linux process as a target. */
#pragma once

#include "libsym/python/target.h"

/* `is_refused` says whether a failure was for want of permission. */
struct target *live_target_open(int32_t pid, bool *is_refused, struct error *err);
