/* Names the code that a program generated, such as numba's, from its perf map or its jitdump. */
#pragma once

#include "libsym/resolve/session.h"

/* Turns the session's anonymous locations into JIT ones. No stack may be unwound afterwards. The files of a
 * process in a container are found only for `pid`, and only while it runs. */
int generated_code_name(struct session *session, int32_t pid, struct error *err);
