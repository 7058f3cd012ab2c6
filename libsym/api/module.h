/* What is behind a sym_module, and the ways to open one that share a tool's options and report. */
#pragma once

#include "libsym/include/sym.h"
#include "libsym/jit/lines.h"
#include "libsym/native/modules.h"

struct sym_module {
    struct arena arena;
    const char *path;
    const char *id;
    unsigned jobs;
    bool skips_dwarf;
    struct report *report; /* a tool's, or `own_report` */
    struct report own_report;

    struct binary binary;      /* closed for a JIT file */
    struct module_table alone; /* has only this module, for look-ups outside a process */
    bool has_warned_of_dwarf;
    bool has_warned_of_breakpad;

    struct jit_file jit;
    struct jit_line_cache jit_lines;
    struct string_table jit_strings;
    bool has_warned_of_reuse;
};

/* The finder's report must outlive the module. Errors name the path. */
sym_module *module_open(struct finder *finder, const char *path, struct image_choice choice, unsigned jobs,
                        struct error *err);

/* Takes over an open binary, also on failure, and adds its debug files. */
sym_module *module_of_binary(struct finder *finder, struct binary *binary, unsigned jobs, struct error *err);

static inline bool module_is_jit(const sym_module *module)
{
    return !binary_is_open(&module->binary);
}

/* The row of `table` that borrows the module's binary, added if need be. NO_INDEX when memory runs out. */
uint32_t module_lend(sym_module *module, struct module_table *table);

static inline sym_module *module_lender(const struct module_table *table, uint32_t row)
{
    return (sym_module *)((char *)table->modules.items[row].binary - offsetof(sym_module, binary));
}

/* Hands an error to a caller of the public interface. Returns -1. */
int api_publish_error(struct sym_error *error, const struct error *err);
int api_publish_message(struct sym_error *error, const char *message);
int api_publish_memory_error(struct sym_error *error);
