/* What the parts of the capture reader share. */
#pragma once

#include "formats/firefox/capture.h"

struct table {
    const char *name;
    struct json_object object;
    uint32_t length;
};

/* Opens `owner`'s table of that name; one that is absent has no rows. Checks the length of each column. */
int read_open_table(struct capture *capture, const struct json_object *owner, const char *name,
                    struct table *table, struct error *err);

static inline struct cursor table_column(const struct table *table, const char *name)
{
    return json_enter(json_get(&table->object, name), '[');
}

/* NO_INDEX for null, -1 or no cell. Whatever else is not an index is past the end of any table. */
static inline uint32_t next_index(struct cursor *column)
{
    struct bytes cell = json_take_item(column);
    uint32_t index = json_to_index(cell);
    if (index != NO_INDEX || cell.size == 0 || json_is(cell, 'n') || bytes_equal(cell, bytes_of_string("-1")))
        return index;
    return NO_INDEX - 1;
}

/* An index is below `limit`, or else absent where that is allowed. */
int read_check_index(const struct table *table, uint32_t row, const char *column, uint32_t index,
                     uint32_t limit, bool may_be_absent, struct error *err);

/* Reads the tables that `owner` holds, and adds them to the capture. */
int read_tables(struct capture *capture, const struct json_object *owner, uint32_t strings,
                struct error *err);

/* Finds the stacks that a thread's samples, allocations and markers use. */
int read_uses(struct capture *capture, struct capture_thread *thread, struct error *err);
