/* What the parts of the capture reader share. */
#pragma once

#include "formats/firefox/capture.h"

struct table {
    const char *name;
    const struct document *document;
    struct json_object object;
    uint32_t length;
};

/* Opens `owner`'s table of that name; one that is absent has no rows. Checks the length of each column. */
int read_open_table(struct capture *capture, const struct json_object *owner, const char *name,
                    struct table *table, struct error *err);

static inline struct column table_column(const struct table *table, const char *name)
{
    return column_open(table->document, json_get(&table->object, name));
}

/* NO_INDEX for null, -1 or no cell. Whatever else is not an index is past the end of any table. */
static inline uint32_t cell_index(struct cell cell)
{
    uint64_t index = column_whole(cell, NO_INDEX);
    if (index < NO_INDEX)
        return (uint32_t)index;
    bool is_absent = cell.text.size == 0 || json_is(column_json(cell), 'n') || column_number(cell, 0) == -1;
    return is_absent ? NO_INDEX : NO_INDEX - 1;
}

static inline uint32_t next_index(struct column *column)
{
    return cell_index(column_next(column));
}

/* An index is below `limit`, or else absent where that is allowed. */
int read_check_index(const struct table *table, uint32_t row, const char *column, uint32_t index,
                     uint32_t limit, bool may_be_absent, struct error *err);

/* Reads the tables that `owner` holds, and adds them to the capture. */
int read_tables(struct capture *capture, const struct json_object *owner, uint32_t strings,
                struct error *err);

/* Finds the stacks that a thread's samples, allocations and markers use. */
int read_uses(struct capture *capture, struct capture_thread *thread, struct error *err);
