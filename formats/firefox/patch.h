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

enum patched_table {
    PATCHED_FRAMES,
    PATCHED_FUNCTIONS,
    PATCHED_STACKS,
    PATCHED_SYMBOLS,
    PATCHED_SOURCES,
};

enum edit_kind {
    EDIT_TABLE,
    EDIT_STACKS,
    EDIT_STRINGS,
    EDIT_CATEGORIES,
    EDIT_SYMBOLICATED,
    EDIT_FACTS,
};

struct edit {
    uint64_t order; /* where `old` is in memory */
    struct bytes old;
    enum edit_kind kind;
    uint32_t owner; /* the tables, the thread or the strings. All tables share the sources */
    uint32_t part;  /* which table, or which of the thread's places */
};

/* An array, or a placeholder, which may be written as a slab of its own. */
struct piece {
    struct bytes old;
    const struct edit *edit; /* NULL if it is only copied */
    enum column_name column; /* of a table */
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
    VECTOR(struct edit) edits;
    /* For writing JSLB. */
    bool keeps_slabs;
    VECTOR(struct piece) slabs;
    VECTOR(struct slab_size) sizes; /* beside those */
    uint32_t slabs_met;
};

/* False when memory runs out. */
bool patch_plan(struct patch *patch);

void patch_free(struct patch *patch);

/* Writes a value of the capture, with its edits. */
void patch_copy(struct patch *patch, struct bytes text, struct sink *out);

/* Writes it as JSON, or writes a placeholder and leaves the piece for later. */
void patch_write_piece(struct patch *patch, struct piece piece, struct sink *out);

void patch_write_table(struct patch *patch, const struct edit *edit, struct sink *out);

/* Writes the cells of one of a table's columns. */
void patch_put_column(struct patch *patch, const struct piece *piece, struct column_writer *cells);
