/* The figures that `jdpy top` shows, and their table. */
#pragma once

#include "formats/base/sink.h"
#include "libsym/model/ranking.h"

enum top_column {
    COLUMN_OWN_SHARE,
    COLUMN_TOTAL_SHARE,
    COLUMN_OWN_TIME,
    COLUMN_TOTAL_TIME,
    COLUMN_COUNT,
};

/* What the last period saw, beside its stacks. The first three are weights, of which a tick has 1. */
struct top_period {
    double ticks;
    double gil;
    double active;
    uint32_t threads;
};

/* Set the first group in a zeroed one. */
struct top_table {
    const char *subject; /* printable */
    double tick_seconds;
    enum top_column order;
    bool shows_lines;

    /* By function and by line. The weights of all periods are their new side, and those before the last
     * period are kept as their base. */
    struct ranking rankings[2];
    struct top_period period;
    uint64_t samples;
};

int top_table_add(struct top_table *table, const struct profile *samples, struct top_period period,
                  struct error *err);

enum {
    TOP_HEADING_LINES = 5,
};

/* `line_end` ends each line. With `has_style`, the column that orders the rows stands out. False when memory
 * runs out. */
bool top_table_write(const struct top_table *table, uint32_t most_rows, const char *line_end, bool has_style,
                     struct sink *out);

/* Leaves it ready for new periods. */
void top_table_clear(struct top_table *table);
