/* A line of llvm-symbolizer's protocol: `[CODE|DATA|FRAME] [MODULE] ADDRESS`. */
#pragma once

#include "formats/base/build_id.h"

enum symbolizer_question {
    SYMBOLIZER_CODE,
    SYMBOLIZER_DATA,
    SYMBOLIZER_FRAME,
};

struct symbolizer_command {
    enum symbolizer_question question;
    struct bytes module;      /* without quotes or a prefix */
    struct build_id build_id; /* if the module is BUILDID:HEX */
    uint64_t address;
};

/* `has_module` is false where the options name the module. On failure, `module` is what was read of it. */
bool symbolizer_read_command(struct bytes line, bool has_module, struct symbolizer_command *command);

/* Decimal, or hex, octal or binary with C's prefixes. */
bool symbolizer_read_number(struct bytes word, uint64_t *number);
