/* What the records of a synthetic perf.data and its header must agree on. */
#pragma once

#include <stdint.h>

/* All x86-64 registers but the data segments, as perf asks for. */
#define USER_REGISTER_MASK UINT64_C(0xff0fff)

enum {
    FIRST_EVENT_ID = 100,
    NAME_ALIGNMENT = 64,
};
