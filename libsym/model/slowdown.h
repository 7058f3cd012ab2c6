/* Whether a program takes longer than its base, and where. */
#pragma once

#include "libsym/model/ranking.h"

/* Both are in percent of the base's total. */
struct slowdown {
    double growth;
    double noise; /* the growth that chance may give */
};

/* The ranking has runs of both sides, in one unit, and the base's have some weight. */
struct slowdown slowdown_measure(const struct ranking *ranking);

/* The change in a row's own amount that chance may give. */
double slowdown_row_noise(const struct ranking *ranking, const struct ranking_row *row);

struct slowdown_causes {
    /* The innermost function that holds most of the growth, and that both sides have. A script's function
     * goes before native code. */
    struct ranking_row *known;
    /* A new or native function inside that, which holds most of the growth too; or NULL. */
    struct ranking_row *innermost;
};

/* The ranking compares amounts, and is not sorted yet. `known` is NULL only if no function grew. */
struct slowdown_causes slowdown_find_causes(struct ranking *ranking);
