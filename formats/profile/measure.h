/* What a profile's weights add up to, in the most telling unit that its input gives. */
#pragma once

#include "formats/base/error.h"
#include "formats/profile/profile.h"

enum measure_unit {
    MEASURE_SAMPLES,
    MEASURE_SECONDS,
    MEASURE_EVENTS,
};

enum {
    MEASURE_TEXT_SIZE = 48,
};

struct measure {
    enum measure_unit unit;
    char quantity[MEASURE_TEXT_SIZE]; /* such as "CPU time" or an event's name, printable; empty if not known
                                       */
    bool has_steered_rate; /* the kernel kept the samples a second even, so their number says little */
    double total;
    double samples; /* that the total rests on */
};

/* Of a profile with one event. */
struct measure measure_profile(const struct profile *profile);

/* Fails, with the reason, unless the two totals can be compared. */
int measure_check_alike(const struct measure *first, const struct measure *second, struct error *err);

/* The decimals that suit amounts up to the total. */
int measure_decimals(const struct measure *measure);

/* The word for its unit, such as "s" or "samples". */
const char *measure_unit_name(const struct measure *measure);
