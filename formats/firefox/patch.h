/* What the parts of the capture writer share: the plan of the new rows, which is made before any is written.
 */
#pragma once

#include "formats/firefox/capture.h"

/* Rows that are appended to a table, each standing for one row of the profile of names. */
struct additions {
    uint32_t first_row;
    VECTOR(uint32_t) subjects;
    VECTOR(uint32_t) details; /* of a function, its resource; of a symbol, its library */
    struct index_map row_of_subject;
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
};

struct patch {
    const struct capture *capture;
    const struct profile *names;
    struct arena arena;
    struct tables_plan *plans; /* beside the capture's tables */
    struct additions *strings; /* and its strings */
    struct additions sources;
    uint32_t category_rows[CATEGORY_COUNT]; /* of JIT frames; those past the capture's own are added */
};

/* False when memory runs out. */
bool patch_plan(struct patch *patch);

void patch_free(struct patch *patch);

/* NO_INDEX if it was not added. */
static inline uint32_t added_row(const struct additions *additions, uint32_t subject)
{
    return index_map_get(&additions->row_of_subject, subject, 0);
}

/* A frame that is not in a library gets a category by its function, and loses its address. */
static inline bool is_generated(const struct profile *names, const struct profile_frame *frame)
{
    return names->functions.items[frame->function].module == NO_INDEX;
}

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
