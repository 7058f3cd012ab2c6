/* Applies the checks, and words their results. */
#include "cmd/top/gates.h"

#include <math.h>

/* In percent. Rounding must not push a growth that equals the limit over it. */
#define ROUNDING 1e-9

static const char *describe_growth(const struct ranking *ranking, const double *weights,
                                   struct report *report)
{
    const struct measure *measure = &ranking->mean[SIDE_NEW];
    int decimals = measure_decimals(measure);
    return report_format(report, "from %.*f to %.*f %s", decimals,
                         ranking_amount(ranking, weights, SIDE_BASE), decimals,
                         ranking_amount(ranking, weights, SIDE_NEW), measure_unit_name(measure));
}

static const char *describe_causes(struct ranking *ranking, struct report *report)
{
    struct slowdown_causes causes = slowdown_find_causes(ranking);
    if (!causes.known)
        return "";
    causes.known->is_cause = true;
    double part =
        100 * ranking_growth(ranking, causes.known->total) / ranking_growth(ranking, ranking->weight);
    const char *text = report_format(report, ". %.0f%% of that is in %s, which with its callees grew %s",
                                     fmin(part, 100), ranking_text(ranking, causes.known->name),
                                     describe_growth(ranking, causes.known->total, report));
    if (!causes.innermost)
        return text;
    return report_format(report, "%s, mostly in %s", text, ranking_text(ranking, causes.innermost->name));
}

bool gates_apply(struct gates *gates, struct ranking *ranking, struct report *report)
{
    if (gates->max_increase >= 0)
        gates->grown_shares = ranking_apply_gate(ranking, gates->max_increase);
    if (gates->max_slowdown >= 0) {
        gates->slowdown = slowdown_measure(ranking);
        gates->is_too_slow =
            gates->slowdown.growth > fmax(gates->max_slowdown, gates->slowdown.noise) + ROUNDING;
    }
    if (gates->is_too_slow)
        gates->causes = describe_causes(ranking, report);
    return !gates->grown_shares && !gates->is_too_slow;
}

/* With few samples nothing can fail, and a pass must not then look like good news. */
static void report_doubt(struct run *run, const struct gates *gates, const struct ranking *ranking)
{
    for (uint32_t i = 0; i < ranking->rows.count; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        if (!ranking_grew_by_more(ranking, row, gates->max_increase))
            continue;
        console_say(&run->console, TONE_WARNING,
                    "%s grew from %.2f%% to %.2f%%, but passes: with sample counts of %.0f and %.0f the "
                    "noise is %.2f",
                    ranking_text(ranking, row->name), ranking_share(ranking, row->self, SIDE_BASE),
                    ranking_share(ranking, row->self, SIDE_NEW), ranking->mean[SIDE_BASE].samples,
                    ranking->mean[SIDE_NEW].samples, ranking_noise(ranking, row));
        return;
    }
}

static void report_slowdown(const struct gates *gates, const struct ranking *ranking, struct run *run)
{
    const char *growth = report_format(&run->report, "the total grew by %.1f%%, %s", gates->slowdown.growth,
                                       describe_growth(ranking, ranking->weight, &run->report));
    if (gates->is_too_slow)
        console_say(&run->console, TONE_ERROR,
                    "%s, which is more than --max-slowdown %g and the noise of %.1f%%%s", growth,
                    gates->max_slowdown, gates->slowdown.noise, gates->causes);
    else if (gates->slowdown.growth > gates->max_slowdown + ROUNDING)
        console_say(&run->console, TONE_WARNING,
                    "%s, but passes, since the noise is %.1f%%; more runs or longer ones would tell", growth,
                    gates->slowdown.noise);
}

void gates_report(const struct gates *gates, const struct ranking *ranking, struct run *run)
{
    if (gates->max_slowdown >= 0)
        report_slowdown(gates, ranking, run);
    if (gates->max_increase >= 0 && !gates->grown_shares)
        report_doubt(run, gates, ranking);
    for (uint32_t i = 0; i < gates->grown_shares; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        console_say(
            &run->console, TONE_ERROR,
            "%s grew from %.2f%% to %.2f%%, which is more than --max-increase %g and the noise of %.2f",
            ranking_text(ranking, row->name), ranking_share(ranking, row->self, SIDE_BASE),
            ranking_share(ranking, row->self, SIDE_NEW), gates->max_increase, ranking_noise(ranking, row));
    }
}
