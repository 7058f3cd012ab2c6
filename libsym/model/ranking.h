/* Each function's share of a profile, and how that differs from its share of a base. */
#pragma once

#include "formats/base/error.h"
#include "formats/profile/measure.h"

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
    uint32_t text;           /* of that line, where the profile has its file */
    double self[SIDE_COUNT]; /* weights */
    double total[SIDE_COUNT];
    uint32_t last_visit; /* so that a stack counts once, however often the row is in it */
    double inner_growth; /* for slowdown_find_causes */
    bool is_script;
    bool is_shown; /* it passes `only_file` */
    bool fails_gate;
    bool is_cause; /* of a slowdown that failed its gate */
};

/* A stack of rows, which all the runs share. It comes after its parent. */
struct ranking_path {
    uint32_t parent; /* or NO_INDEX */
    uint32_t row;
    double self[SIDE_COUNT];
    uint32_t suspect; /* for slowdown_find_causes */
};

enum ranking_order {
    ORDER_DEFAULT,
    ORDER_SELF,
    ORDER_TOTAL,
    ORDER_NAME,
};

/* Zero it, and set the first group. */
struct ranking {
    bool is_comparison;
    bool is_absolute; /* rows are compared by their amounts, and not by their shares */
    bool splits_lines;
    bool splits_unnamed;   /* by function where its bounds are known, and else by address */
    const char *callee;    /* if set, rows are its direct callers, and hold the weight of their calls to it */
    const char *caller;    /* likewise for the functions that it calls */
    const char *only_file; /* or NULL */
    enum ranking_order order;

    VECTOR(struct measure) runs[SIDE_COUNT];
    struct measure mean[SIDE_COUNT]; /* whose samples are those of all the side's runs */
    struct string_table strings;
    VECTOR(struct ranking_row) rows;
    struct index_map row_index;
    VECTOR(struct ranking_path) paths; /* only where amounts are compared, and until the rows are sorted */
    struct index_map path_index;
    double weight[SIDE_COUNT];
    uint32_t visits;
};

/* Adds one run of a side. */
int ranking_add(struct ranking *ranking, const struct profile *profile, enum side side, struct error *err);

/* Marks the rows whose self share grew by more than `points` and by more than noise, and counts them. */
uint32_t ranking_apply_gate(struct ranking *ranking, double points);

/* Drops rows without weight, and puts the hottest or most changed first. Nothing may be added afterwards. */
void ranking_sort(struct ranking *ranking);

/* In percent, and in percentage points. */
double ranking_share(const struct ranking *ranking, const double *weights, enum side side);
double ranking_change(const struct ranking *ranking, const double *weights);

/* For an average run, in the side's unit. */
double ranking_amount(const struct ranking *ranking, const double *weights, enum side side);
double ranking_growth(const struct ranking *ranking, const double *weights);

/* Fails unless all the runs have one unit, so that amounts can be compared. */
int ranking_check_units(const struct ranking *ranking, struct error *err);

/* The change in a row's self share, in points, that sampling alone may give: three standard errors of the
 * difference of two proportions. */
double ranking_noise(const struct ranking *ranking, const struct ranking_row *row);
bool ranking_grew_by_more(const struct ranking *ranking, const struct ranking_row *row, double points);

static inline bool ranking_follows_calls(const struct ranking *ranking)
{
    return ranking->callee || ranking->caller;
}

static inline const char *ranking_text(const struct ranking *ranking, uint32_t string)
{
    return string_text(&ranking->strings, string);
}

void ranking_free(struct ranking *ranking);
