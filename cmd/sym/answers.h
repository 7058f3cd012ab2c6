/* The kinds of question that jdsym answers: addresses in one module, a request across modules, and a log. */
#pragma once

#include <cJSON.h>

#include "cmd/cli/run.h"
#include "cmd/sym/printer.h"
#include "libsym/api/module.h"
#include "libsym/native/name_index.h"

/* sym_module_lookup, with the tools' kind of error. */
sym_results *answers_look_up(sym_module *module, const uint64_t *addresses, size_t count, uint32_t flags,
                             struct error *err);

struct address_query {
    sym_module *module;
    uint32_t flags;        /* for sym_module_lookup */
    uint64_t origin;       /* the address that the user's count from */
    uint64_t section_size; /* or 0 if they are not within a section */
    const struct answer_style *style;
};

/* Takes the run's operands, or else stdin. */
int addresses_answer(struct run *run, const struct address_query *query, struct error *err);

/* Finds the module that a debug name and a breakpad id stand for. */
struct catalog {
    struct finder *finder;
    const text_list *files; /* named by the user, and tried first */
    unsigned jobs;
    bool tries_files_by_name; /* so only those that have the module's own */
};

/* Fails unless each of the files is a binary. */
int catalog_check(const struct catalog *catalog, struct error *err);

/* Sets `*module` to one that the caller closes, or to NULL, with a warning, if no file has that id. */
int catalog_open(const struct catalog *catalog, const char *name, const char *breakpad_id,
                 sym_module **module, struct error *err);

/* Answers a request in the format of Mozilla's symbolication API, version 5. Nothing is
 * written unless the whole request is sound. Errors about it start with `name`. */
int request_answer(const char *name, struct bytes text, const struct catalog *catalog,
                   const struct answer_style *style, struct sink *out, struct error *err);

/* The JSON of a request of any kind, within the limits on one. The caller deletes it. */
int request_parse(struct bytes text, cJSON **root, struct error *err);

/* Copies the run's operands, or else stdin, and names the frames. `architecture` may be NULL. */
int log_name_frames(struct run *run, const struct catalog *catalog, const char *architecture,
                    const struct answer_style *style, struct error *err);
