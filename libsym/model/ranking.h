/* Each function's share of a profile, and how that differs from its share of a base. */
#pragma once

#include "formats/base/error.h"
#include "formats/profile/profile.h"

enum side {
    SIDE_NEW,
    SIDE_BASE,
    SIDE_COUNT,
};

struct ranking_row {
    uint32_t name; /* strings of the ranking, all printable */
    uint32_t spelling;
    uint32_t module; /* or a script's file, without its folder */
    uint32_t file;   /* only when split by line */
    uint32_t line;
    double self[SIDE_COUNT]; /* weights */
    double total[SIDE_COUNT];
    uint32_t last_visit; /* so that a stack counts once, however often the row is in it */
    bool fails_gate;
};

/* Zero it, and set the first four. */
struct ranking {
    bool is_comparison;
    bool splits_lines;
    bool splits_unnamed; /* by function where its bounds are known, and else by address */
    const char *callee;  /* if set, rows are its direct callers, and hold the weight of their calls to it */

    struct string_table strings;
    VECTOR(struct ranking_row) rows;
    struct index_map row_index;
    double weight[SIDE_COUNT];
    double samples[SIDE_COUNT];
    uint32_t visits;
};

int ranking_add(struct ranking *ranking, const struct profile *profile, enum side side, struct error *err);

/* Marks the rows whose self share grew by more than `points` and by more than noise, and counts them. */
uint32_t ranking_apply_gate(struct ranking *ranking, double points);

/* Drops rows without weight, and puts the hottest or most changed first. Nothing may be added afterwards. */
void ranking_sort(struct ranking *ranking);

/* In percent, and in percentage points. */
double ranking_share(const struct ranking *ranking, const double *weights, enum side side);
double ranking_change(const struct ranking *ranking, const double *weights);

/* The change in a row's self share, in points, that sampling alone may give: three standard errors of the
 * difference of two proportions. */
double ranking_noise(const struct ranking *ranking, const struct ranking_row *row);
bool ranking_grew_by_more(const struct ranking *ranking, const struct ranking_row *row, double points);

static inline const char *ranking_text(const struct ranking *ranking, uint32_t string)
{
    return string_text(&ranking->strings, string);
}

void ranking_free(struct ranking *ranking);
