/* The columns are py-spy's. A share is of one thread's time, so those of several threads add up to over 100%.
 */
#include "cmd/py/top_table.h"

#include <inttypes.h>

#include "formats/base/text.h"

struct top_row {
    double figures[COLUMN_COUNT];
    const struct ranking_row *named;
};

int top_table_add(struct top_table *table, const struct profile *samples, struct top_period period,
                  struct error *err)
{
    table->period = period;
    for (uint32_t i = 0; i < samples->samples.count; i++)
        table->samples += 1 + (uint64_t)samples->samples.items[i].extra_count;
    for (size_t i = 0; i < COUNT_OF(table->rankings); i++) {
        struct ranking *ranking = &table->rankings[i];
        ranking->splits_lines = i == 1;
        for (uint32_t at = 0; at < ranking->rows.count; at++) {
            struct ranking_row *row = &ranking->rows.items[at];
            row->self[SIDE_BASE] = row->self[SIDE_NEW];
            row->total[SIDE_BASE] = row->total[SIDE_NEW];
        }
        if (ranking_add(ranking, samples, SIDE_NEW, err))
            return -1;
    }
    return 0;
}

static double share_of(const struct top_table *table, double weight)
{
    return table->period.ticks > 0 ? 100 * weight / table->period.ticks : 0;
}

static int compare_rows(const void *left, const void *right, void *order)
{
    const struct top_row *first = left;
    const struct top_row *second = right;
    const enum top_column columns[] = {*(const enum top_column *)order, COLUMN_OWN_TIME, COLUMN_TOTAL_TIME};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (first->figures[columns[i]] != second->figures[columns[i]])
            return first->figures[columns[i]] > second->figures[columns[i]] ? -1 : 1;
    }
    return first->named < second->named ? -1 : 1;
}

static uint32_t list_rows(const struct top_table *table, struct top_row *rows)
{
    const struct ranking *ranking = &table->rankings[table->shows_lines];
    uint32_t count = 0;
    for (uint32_t i = 0; i < ranking->rows.count; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        if (row->total[SIDE_NEW] > 0)
            rows[count++] = (struct top_row){{share_of(table, row->self[SIDE_NEW] - row->self[SIDE_BASE]),
                                              share_of(table, row->total[SIDE_NEW] - row->total[SIDE_BASE]),
                                              row->self[SIDE_NEW] * table->tick_seconds,
                                              row->total[SIDE_NEW] * table->tick_seconds},
                                             row};
    }
    enum top_column order = table->order;
    qsort_r(rows, count, sizeof *rows, compare_rows, &order);
    return count;
}

static void write_headings(const struct top_table *table, const char *line_end, bool has_style,
                           struct sink *out)
{
    static const char *const headings[] = {"%Own", "%Total", "OwnTime", "TotalTime"};
    sink_format(out, "Collecting samples from %s%s", table->subject, line_end);
    sink_format(out, "Total Samples %" PRIu64 "%s", table->samples, line_end);
    sink_format(out, "GIL: %.2f%%, Active: %.2f%%, Threads: %u%s%s", share_of(table, table->period.gil),
                share_of(table, table->period.active), table->period.threads, line_end, line_end);
    for (enum top_column column = 0; column < COLUMN_COUNT; column++) {
        bool stands_out = has_style && column == table->order;
        sink_format(out, "%s%9s%s ", stands_out ? "\033[7m" : "", headings[column],
                    stands_out ? "\033[0m" : "");
    }
    sink_format(out, " Function (filename%s)%s", table->shows_lines ? ":line" : "", line_end);
}

static void write_row(const struct ranking *ranking, const struct top_row *row, struct sink *out)
{
    const struct ranking_row *named = row->named;
    const char *place = named->line ? text_base_name(ranking_text(ranking, named->file))
                                    : ranking_text(ranking, named->module);
    sink_format(out, "%8.2f%% %8.2f%% %8.2fs %8.2fs  %s", row->figures[COLUMN_OWN_SHARE],
                row->figures[COLUMN_TOTAL_SHARE], row->figures[COLUMN_OWN_TIME],
                row->figures[COLUMN_TOTAL_TIME], ranking_text(ranking, named->name));
    if (named->line)
        sink_format(out, " (%s:%u)", place, named->line);
    else if (*place)
        sink_format(out, " (%s)", place);
}

bool top_table_write(const struct top_table *table, uint32_t most_rows, const char *line_end, bool has_style,
                     struct sink *out)
{
    const struct ranking *ranking = &table->rankings[table->shows_lines];
    struct top_row *rows = calloc((size_t)ranking->rows.count + 1, sizeof *rows);
    if (!rows)
        return false;
    uint32_t count = list_rows(table, rows);
    write_headings(table, line_end, has_style, out);
    for (uint32_t i = 0; i < count && i < most_rows; i++) {
        write_row(ranking, &rows[i], out);
        sink_text(out, line_end);
    }
    free(rows);
    return true;
}

void top_table_clear(struct top_table *table)
{
    for (size_t i = 0; i < COUNT_OF(table->rankings); i++) {
        ranking_free(&table->rankings[i]);
        table->rankings[i] = (struct ranking){0};
    }
    table->samples = 0;
}
