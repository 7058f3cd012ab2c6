/* The one step that names addresses in modules, for every kind of input and for sym.h. */
#pragma once

#include "libsym/native/modules.h"

/* Its pointers last as long as the modules, and the frames as long as the naming's `arena`. */
struct address_name {
    uint64_t address;
    const struct symbol *symbol; /* NULL if none covers the address */
    struct source_stack sources;
    uint32_t module;
};

/* Set the first four fields in a zeroed one. Ask, start, finish, and then read the answers. */
struct naming {
    struct module_table *modules;
    unsigned jobs;
    bool skips_sources; /* symbols are enough */
    bool wants_scopes;  /* as `struct binary` has it; addr2line gives none */

    VECTOR(struct naming_question) questions;
    VECTOR(struct naming_batch) batches; /* one for each binary, however many modules share it */
    struct index_map batch_of_binary;
    bool out_of_memory;
    bool was_started;
    struct background_task loader;
    struct arena arena;
};

/* Questions are numbered from 0. The address counts from the module's base. The first question about a module
 * looks for its files. */
void naming_ask(struct naming *naming, uint32_t module, uint64_t address);

/* Begins the work, on other threads if there are jobs for that. Until the finish, the caller must not use the
 * modules or the report. */
void naming_start(struct naming *naming);

/* Waits for the work, or does it if it was not started. False if memory ran out at any point. */
bool naming_finish(struct naming *naming);

struct address_name naming_answer(const struct naming *naming, uint32_t question);

void naming_free(struct naming *naming);
