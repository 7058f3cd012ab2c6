/* An array's cells, whether it is JSON text or a typed slab. */
#pragma once

#include "formats/slabs/slabs.h"

/* Past its end, and for a value that is no array, every cell is absent. */
struct column {
    struct cursor in;
    enum slab_type type;
};

/* `text` is a JSON value, or for a typed array its item's bytes. It is empty if the cell is absent. */
struct cell {
    struct bytes text;
    enum slab_type type;
};

bool column_is_array(const struct document *document, struct bytes value);

struct column column_open(const struct document *document, struct bytes value);

uint32_t column_count(struct column column);

static inline struct cell column_next(struct column *column)
{
    if (column->type == SLAB_JSON)
        return (struct cell){json_take_item(&column->in), SLAB_JSON};
    return (struct cell){cursor_bytes(&column->in, slabs_item_size(column->type)), column->type};
}

/* These return `otherwise` for a cell of another kind. */
double column_number(struct cell cell, double otherwise);
uint64_t column_whole(struct cell cell, uint64_t otherwise);

/* Empty for a typed cell. */
static inline struct bytes column_json(struct cell cell)
{
    return cell.type == SLAB_JSON ? cell.text : bytes_of("", 0);
}

/* Writes an array a cell at a time. */
struct column_writer {
    struct sink *out;
    enum slab_type type;
    uint32_t count;
    bool has_misfit; /* a cell that the type cannot hold, so the array has to be written again as JSON */
};

void column_begin(struct column_writer *writer);
void column_put_integer(struct column_writer *writer, int64_t value);
void column_put_cell(struct column_writer *writer, struct cell cell);

/* Counts a cell that is not a number, which the caller then writes to `writer->out` as JSON. */
void column_start_text(struct column_writer *writer);

void column_end(struct column_writer *writer);
