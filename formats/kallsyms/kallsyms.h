/* /proc/kallsyms and System.map: lines of `ADDRESS TYPE name [module]`. */
#pragma once

#include "formats/base/cursor.h"

struct kallsyms_entry {
    uint64_t address;
    bool is_code;
    struct bytes name;
    struct bytes module; /* empty for the kernel itself */
};

/* Skips lines of any other shape. False at the end. */
bool kallsyms_next(struct cursor *in, struct kallsyms_entry *entry);
