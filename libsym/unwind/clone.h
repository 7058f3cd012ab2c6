/* The rule for the few instructions that glibc's clone and clone3 leave without one on x86-64. */
#pragma once

#include "libsym/unwind/rule.h"

/* Numbers of system calls. */
enum {
    X86_64_CLONE = 56,
    X86_64_CLONE3 = 435,
};

enum {
    CLONE_CODE_SIZE = 19, /* at most */
};

/* The rule at `offset` in `code`, if that is in such a place; else NULL. */
const struct unwind_rule *unwind_rule_clone(enum architecture architecture, struct bytes code, size_t offset);
