/* The two kinds of question that jdsym answers: addresses in one module, and a request across modules. */
#pragma once

#include "cmd/cli/run.h"
#include "cmd/sym/printer.h"
#include "libsym/api/module.h"

/* A hex number, with or without 0x and blanks around it. */
bool address_parse(struct bytes text, uint64_t *address);

/* Takes the run's operands, or else stdin. `flags` are for sym_module_lookup. */
int addresses_answer(struct run *run, sym_module *module, uint32_t flags, const struct answer_style *style,
                     struct error *err);

/* Finds the module that a debug name and a breakpad id stand for. */
struct catalog {
    struct finder *finder;
    const text_list *files; /* named by the user, and tried first */
    unsigned jobs;
};

/* Fails unless each of the files is a binary. */
int catalog_check(const struct catalog *catalog, struct error *err);

/* Sets `*module` to one that the caller closes, or to NULL, with a warning, if no file has that id. */
int catalog_open(const struct catalog *catalog, const char *name, const char *breakpad_id,
                 sym_module **module, struct error *err);

/* Answers a request in the format of Mozilla's symbolication API, version 5. `path` may be `-`. Nothing is
 * written unless the whole request is sound. */
int request_answer(const char *path, const struct catalog *catalog, const struct answer_style *style,
                   struct sink *out, struct error *err);
