/* The forms in which jdtop shows a sorted ranking. */
#pragma once

#include "cmd/top/gates.h"

struct view {
    const struct ranking *ranking;
    const struct gates *gates;
    uint32_t row_count; /* the first so many are shown */
    unsigned width;     /* 0 for any */
    bool has_colour;
};

enum {
    MOST_FIGURES = 5,
    FIGURE_SIZE = 32,
};

/* One line of the table, which the text and Markdown forms share. */
struct cells {
    unsigned figure_count;
    char figures[MOST_FIGURES][FIGURE_SIZE];
    const char *function;
    const char *place;
    bool has_line;       /* `place` ends in a colon and a number */
    const char *text;    /* of a source line, or empty */
    const char *verdict; /* empty, or a word on the change */
};

/* The headings, and then a line for each row that is shown. NULL when memory runs out. */
const struct cells *cells_of_view(const struct view *view, struct arena *arena);

/* The line with which a comparison, or a table of amounts, starts. It does not end the line. False if there
 * is none. */
bool view_write_totals(const struct view *view, struct sink *out);

/* Whether any row has the text of its line. */
bool view_has_text(const struct view *view);

void view_write_text(const struct view *view, const struct cells *lines, struct sink *out);
void view_write_markdown(const struct view *view, const struct cells *lines, struct sink *out);
int view_write_json(const struct view *view, struct sink *out, struct error *err);
