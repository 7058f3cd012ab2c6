/* Builds synthetic jitdumps, from the specification and with none of the product's code. */
#pragma once

#include "tests/support/bytes.h"

struct dump {
    uint32_t pid;
    bool wide_tid;       /* for the records that follow */
    int64_t clock_shift; /* added to each record's time */
    uint64_t code_index;
    struct bytes bytes;
};

struct dump *dump_new(uint32_t pid);
void dump_load(struct dump *dump, uint64_t time, uint64_t address, uint64_t size, const char *name);
/* A line record that gives all the code at `address` one line. */
void dump_line(struct dump *dump, uint64_t time, uint64_t address, const char *file, uint32_t line);
void dump_write(const struct dump *dump, const char *path);
