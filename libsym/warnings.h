/* Every problem that a run can warn of. Scripts name the codes, so none is ever renamed or removed. */
#pragma once

#include <stdbool.h>

enum warning_code {
    WARNING_RECORDS_DAMAGED,
    WARNING_RECORDING_TRUNCATED,
    WARNING_COMPRESSION_DAMAGED,
    WARNING_SAMPLES_LOST,
    WARNING_MAPPINGS_MISSING,
    WARNING_PROFILE_TOO_LARGE,
    WARNING_STACK_COPY_TOO_SMALL,
    WARNING_CALL_CHAIN_TOO_DEEP,
    WARNING_NO_FRAME_POINTERS,
    WARNING_UNWIND_FAILED,
    WARNING_PYTHON_FRAMES_MISSING,
    WARNING_BINARY_MISSING,
    WARNING_BUILD_ID_MISMATCH,
    WARNING_BINARY_CHANGED,
    WARNING_BINARY_UNVERIFIED,
    WARNING_KERNEL_SYMBOLS_MISSING,
    WARNING_JIT_FILE_MISSING,
    WARNING_JIT_CODE_UNNAMED,
    WARNING_JIT_FILE_UNREADABLE,
    WARNING_JIT_FILE_UNMATCHED,
    WARNING_JIT_FILE_STALE,
    WARNING_JITDUMP_TRUNCATED,
    WARNING_JITDUMP_DAMAGED,
    WARNING_JIT_CLOCK_UNCERTAIN,
    WARNING_JIT_ADDRESS_AMBIGUOUS,
    WARNING_MAP_DAMAGED,
    WARNING_MAP_LOSES_TIMES,
    WARNING_NO_SAMPLES,
    WARNING_FORKS_TOO_DEEP,
    WARNING_COUNT,
};

const char *warning_name(enum warning_code code);

/* What to do about it, as a sentence. NULL where the warning's own text says. */
const char *warning_cure(enum warning_code code);

bool warning_from_name(const char *name, enum warning_code *code);
