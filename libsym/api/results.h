/* What is behind sym_results, and the two kinds of module that fill them. The functions that return a bool
 * return false when memory runs out. */
#pragma once

#include "libsym/api/module.h"
#include "libsym/resolve/naming.h"

struct result {
    struct sym_answer answer;
    struct sym_frame *frames;
    sym_module *asked; /* whose answer is awaited from the naming step, or NULL */
};

struct sym_results {
    struct result *rows;
    size_t count;
    uint32_t flags;
    struct arena arena;
    /* Each name is copied and demangled once. */
    VECTOR(const char *) names;
    struct index_map name_by_source;
};

sym_results *results_new(size_t count, uint32_t flags, struct sym_error *error);

/* Returns `results` if they are complete, and otherwise frees them. */
sym_results *results_finish(sym_results *results, bool is_complete, struct sym_error *error);

struct asked_row {
    uint64_t address;
    uint32_t row;
};

/* Finishes and frees the naming, whose questions are those of the rows with `asked`: in `order`, or in their
 * own if that is NULL. */
bool results_take_names(sym_results *results, struct naming *naming, const struct asked_row *order);

/* What a JIT file had at an address. Without a time, that is the last function that was ever there. */
struct jit_match {
    const struct span *span; /* NULL for none */
    enum sym_status status;
    bool is_ambiguous;
};

/* `time` is on the file's own clock, or NULL. */
struct jit_match results_match_jit(const sym_module *module, uint64_t address, const uint64_t *time);

bool results_take_jit(sym_results *results, struct result *row, sym_module *module, uint64_t address,
                      struct jit_match match);
