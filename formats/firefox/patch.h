/* What the parts of the capture writer share: the plan of the new rows, which is made before any is written.
 */
#pragma once

#include "formats/firefox/capture.h"

struct addition {
    uint32_t subject; /* a row of the profile of names */
    uint32_t detail;  /* of a function, its resource; of a symbol, its library */
};

/* Rows that are appended to a table. */
struct additions {
    uint32_t first_row;
    VECTOR(struct addition) rows;
    struct index_map by_subject;
};

struct tables_plan {
    const struct capture_tables *tables;
    /* For each old row, how many new rows it and those before it become. */
    uint32_t *function_ends;
    uint32_t *frame_ends;
    /* For each old stack, its new row; NO_INDEX for a root that is dropped. */
    uint32_t *stack_rows;
    uint32_t stack_count;
    struct additions functions;
    struct additions symbols;
    bool has_other_lines; /* see OTHER_LINE_COLUMN */
};

struct patch {
    const struct capture *capture;
    const struct profile *names;
    const uint32_t *shown_files; /* beside the functions of `names` */
    struct arena arena;
    struct tables_plan *plans; /* beside the capture's tables */
    struct additions *strings; /* and its strings */
    struct additions sources;
    uint32_t category_rows[CATEGORY_COUNT]; /* of JIT frames; those past the capture's own are added */
};

/* False when memory runs out. */
bool patch_plan(struct patch *patch);

void patch_free(struct patch *patch);

enum patched_table {
    PATCHED_FRAMES,
    PATCHED_FUNCTIONS,
    PATCHED_STACKS,
    PATCHED_SYMBOLS,
    PATCHED_SOURCES,
};

/* `plan` is any plan for the sources, which all share. */
void patch_write_table(const struct patch *patch, const struct tables_plan *plan, enum patched_table table,
                       struct sink *out);
