/* The columns of jdtop's table, which the text and Markdown forms share. */
#pragma once

#include "libsym/model/ranking.h"

enum {
    MOST_FIGURES = 5,
    FIGURE_SIZE = 16,
};

struct cells {
    unsigned figure_count;
    char figures[MOST_FIGURES][FIGURE_SIZE];
    const char *function;
    const char *place;
    const char *verdict; /* empty, or a word on the change */
};

/* The headings if `row` is NULL. False when memory runs out. */
bool cells_fill(struct cells *cells, const struct ranking *ranking, const struct ranking_row *row,
                struct arena *arena);
