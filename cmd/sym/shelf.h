/* The modules that a log or a sanitizer names by path or build id. Each is looked for once. */
#pragma once

#include "cmd/sym/answers.h"
#include "formats/base/string_table.h"

/* What the input says of a module. Any part may be empty. */
struct module_clue {
    struct bytes path;
    struct bytes architecture;
    struct build_id build_id;
};

struct shelved_module {
    const char *path;   /* as the input spells it */
    sym_module *module; /* NULL if there is no file that can be trusted */
    struct name_index names;
    enum warning_code problem;
    const char *problem_text; /* why there is no module */
    bool has_warned[WARNING_COUNT];
    /* Of the return addresses in its latest stack, how many follow a call in this file, and how many do not.
     */
    uint64_t judged_stack;
    uint32_t fitting_frames;
    uint32_t misfitting_frames;
    bool seems_other_build;
};

/* Set the first fields in a zeroed one. */
struct shelf {
    const struct catalog *catalog;
    const char *architecture; /* for fat files, where a clue has none; or NULL */
    bool follows_rebuilds;    /* a path whose file has changed is another module */

    struct string_table keys; /* string i + 1 is module i's */
    VECTOR(struct shelved_module *) modules;
    struct arena arena;
};

/* NULL only when memory runs out. */
struct shelved_module *shelf_find(struct shelf *shelf, const struct module_clue *clue);

/* Says the first problem of each kind in each module. */
PRINTF_LIKE(4)
void shelf_warn(struct shelf *shelf, struct shelved_module *entry, enum warning_code code, const char *format,
                ...);

/* Empties the shelf if it is past its limit. No module may be in use. */
void shelf_trim(struct shelf *shelf);

/* Leaves it empty, and fit for use. */
void shelf_clear(struct shelf *shelf);
