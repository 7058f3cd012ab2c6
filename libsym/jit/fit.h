/* Weighs whether a dump or a map can be a process's. A file's name alone never decides. */
#pragma once

#include "libsym/jit/jit_set.h"

/* File times are coarse, and the wall clock may be adjusted during a recording. */
#define DATE_SLACK INT64_C(2000000000)

struct fit {
    uint32_t inside;     /* entries in the process's anonymous code */
    uint32_t outside;    /* entries where it had no code at all */
    const char *refusal; /* why the file is not this process's; NULL if it may be */
};

struct fit jit_fit(const struct jit_set *set, const struct jit_file *file, uint32_t process);

/* The pid that the process saw itself as, which differs from perf's inside a pid namespace. */
int32_t jit_inner_pid(const struct jit_set *set, uint32_t process);
