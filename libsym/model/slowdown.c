/* Totals are compared by their logarithms, since a slower run varies more, in proportion. */
#include "libsym/model/slowdown.h"

#include <math.h>
#include <sys/param.h>

#define STANDARD_ERRORS 3.0
#define ROUNDING 1e-9

/* Student's t that chance passes one time in twenty, by degrees of freedom from 1. */
static const double critical_values[] = {6.31, 2.92, 2.35, 2.13, 2.02, 1.94,
                                         1.89, 1.86, 1.83, 1.81, 1.80, 1.78};

static double squared_deviations(const struct ranking *ranking, enum side side)
{
    double sum = 0;
    double squares = 0;
    for (uint32_t i = 0; i < ranking->runs[side].count; i++) {
        double deviation =
            log(fmax(ranking->runs[side].items[i].total / ranking->mean[side].total, ROUNDING));
        sum += deviation;
        squares += deviation * deviation;
    }
    return fmax(squares - sum * sum / ranking->runs[side].count, 0);
}

/* As a logarithm. 0 with one run a side. */
static double noise_between_runs(const struct ranking *ranking)
{
    uint32_t new_runs = ranking->runs[SIDE_NEW].count;
    uint32_t base_runs = ranking->runs[SIDE_BASE].count;
    uint32_t freedom = new_runs + base_runs - 2;
    if (freedom == 0)
        return 0;
    double variance =
        (squared_deviations(ranking, SIDE_NEW) + squared_deviations(ranking, SIDE_BASE)) / freedom;
    return critical_values[MIN(freedom, COUNT_OF(critical_values)) - 1] *
           sqrt(variance * (1.0 / new_runs + 1.0 / base_runs));
}

struct slowdown slowdown_measure(const struct ranking *ranking)
{
    const struct measure *now = &ranking->mean[SIDE_NEW];
    const struct measure *base = &ranking->mean[SIDE_BASE];
    double sampling = STANDARD_ERRORS * sqrt(1 / fmax(now->samples, 1) + 1 / fmax(base->samples, 1));
    return (struct slowdown){100 * (now->total / base->total - 1),
                             100 * expm1(fmax(sampling, noise_between_runs(ranking)))};
}

double slowdown_row_noise(const struct ranking *ranking, const struct ranking_row *row)
{
    double variance = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        variance += ranking_amount(ranking, row->self, side) * ranking->mean[side].total /
                    fmax(ranking->mean[side].samples, 1);
    return fmax(STANDARD_ERRORS * sqrt(variance),
                ranking_amount(ranking, row->self, SIDE_BASE) * expm1(noise_between_runs(ranking)));
}

/* What a function must be like to be named. */
struct suspicion {
    double least_growth;
    bool must_be_script;
    bool must_be_in_base;
};

static bool is_suspect(const struct ranking *ranking, const struct ranking_row *row,
                       struct suspicion suspicion)
{
    return ranking_growth(ranking, row->total) > suspicion.least_growth * (1 + ROUNDING) &&
           (row->is_script || !suspicion.must_be_script) &&
           (row->total[SIDE_BASE] > 0 || !suspicion.must_be_in_base);
}

/* Lays each stack's growth at the suspect nearest its leaf. Totals cannot tell which function is inside
 * which, since one with several callers may have more than any of them. */
static void share_out_growth(struct ranking *ranking, struct suspicion suspicion)
{
    struct ranking_row *rows = ranking->rows.items;
    struct ranking_path *paths = ranking->paths.items;
    for (uint32_t i = 0; i < ranking->rows.count; i++)
        rows[i].inner_growth = 0;
    for (uint32_t i = 0; i < ranking->paths.count; i++) {
        struct ranking_path *path = &paths[i];
        uint32_t outer = path->parent == NO_INDEX ? NO_INDEX : paths[path->parent].suspect;
        path->suspect = is_suspect(ranking, &rows[path->row], suspicion) ? path->row : outer;
        if (path->suspect != NO_INDEX)
            rows[path->suspect].inner_growth += ranking_growth(ranking, path->self);
    }
}

static struct ranking_row *find_innermost(struct ranking *ranking, struct suspicion suspicion)
{
    struct ranking_row *found = NULL;
    share_out_growth(ranking, suspicion);
    for (uint32_t i = 0; i < ranking->rows.count; i++) {
        struct ranking_row *row = &ranking->rows.items[i];
        if (is_suspect(ranking, row, suspicion) && (!found || row->inner_growth > found->inner_growth))
            found = row;
    }
    return found;
}

static struct ranking_row *find_most_grown(struct ranking *ranking)
{
    struct ranking_row *found = NULL;
    for (struct ranking_row *row = ranking->rows.items; row < ranking->rows.items + ranking->rows.count;
         row++) {
        if (ranking_growth(ranking, row->total) > (found ? ranking_growth(ranking, found->total) : 0))
            found = row;
    }
    return found;
}

struct slowdown_causes slowdown_find_causes(struct ranking *ranking)
{
    double half = (ranking->mean[SIDE_NEW].total - ranking->mean[SIDE_BASE].total) / 2;
    bool has_scripts = find_innermost(ranking, (struct suspicion){half, .must_be_script = true}) != NULL;
    struct ranking_row *innermost =
        find_innermost(ranking, (struct suspicion){half, .must_be_script = has_scripts});
    struct ranking_row *known =
        find_innermost(ranking, (struct suspicion){half, has_scripts, .must_be_in_base = true});
    if (!known)
        known = innermost ? innermost : find_most_grown(ranking);
    if (innermost == known)
        innermost = find_innermost(ranking, (struct suspicion){.least_growth = half});
    return (struct slowdown_causes){known, innermost == known ? NULL : innermost};
}
