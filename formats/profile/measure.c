/* Knows which events' samples stand for time. */
#include "formats/profile/measure.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#define CPU_TIME "CPU time"
#define WALL_TIME "wall-clock time"

static const struct {
    const char *event;
    const char *quantity;
} clocks[] = {
    {"cpu-clock", CPU_TIME},
    {"task-clock", CPU_TIME},
    {"cycles", CPU_TIME},
    {"cpu-cycles", CPU_TIME},
    {"ref-cycles", CPU_TIME},
    {"wall-clock", "the time of running threads"}, /* jdpy's, which has waits for a processor too */
    {"samples", ""},                               /* of a capture, which does not say */
};

/* Without modifiers and terms, as in cycles:u and cpu-clock/freq=99/. A tracepoint's colon stays. */
static void name_event(const char *name, char *text)
{
    const char *colon = strrchr(name, ':');
    bool has_modifiers = colon && colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] == '\0';
    size_t length = has_modifiers ? (size_t)(colon - name) : strlen(name);
    const char *terms = strstr(name, "/freq=") ? strstr(name, "/freq=") : strstr(name, "/period=");
    snprintf(text, MEASURE_TEXT_SIZE, "%.*s", (int)(terms ? (size_t)(terms - name) : length), name);
    for (; *text; text++)
        *text = isprint((unsigned char)*text) ? *text : '?';
}

static const char *clock_quantity(const char *event)
{
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (strcmp(event, clocks[i].event) == 0)
            return clocks[i].quantity;
    }
    return NULL;
}

static void add_blocked_time(char *quantity, bool is_time)
{
    size_t kept = is_time || !*quantity ? 0 : strlen(quantity);
    snprintf(quantity + kept, MEASURE_TEXT_SIZE - kept, "%s", kept ? " with blocked time" : WALL_TIME);
}

/* Returns what a weight of 1 stands for. */
static double choose_unit(const struct profile *profile, struct measure *measure)
{
    const struct profile_event *event = &profile->events.items[0];
    name_event(profile_text(profile, event->origin ? event->origin : event->name), measure->quantity);
    const char *clock = clock_quantity(measure->quantity);
    bool is_time = profile->weights_are_counts ? clock && event->interval : event->counts_nanoseconds;
    if (clock && (is_time || !*clock))
        snprintf(measure->quantity, sizeof measure->quantity, "%s", clock);
    if (event->has_blocked_time)
        add_blocked_time(measure->quantity, is_time);
    if (is_time) {
        measure->unit = MEASURE_SECONDS;
        return (profile->weights_are_counts ? (double)event->interval : 1) / 1e9;
    }
    if (profile->weights_are_counts ? event->period > 0 : *measure->quantity != '\0') {
        measure->unit = MEASURE_EVENTS;
        return profile->weights_are_counts ? (double)event->period : 1;
    }
    measure->has_steered_rate = event->interval > 0;
    return 1;
}

struct measure measure_profile(const struct profile *profile)
{
    struct measure measure = {0};
    double scale = choose_unit(profile, &measure);
    double weight = 0;
    double rows = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        weight += (double)profile->samples.items[i].weight;
        rows += 1.0 + profile->samples.items[i].extra_count;
    }
    weight *= pow(10, -(double)profile->weight_decimals);
    measure.total = weight * scale;
    measure.samples = profile->weights_are_counts ? weight : rows;
    return measure;
}

static const char *describe(const struct measure *measure)
{
    if (measure->unit == MEASURE_SAMPLES)
        return "samples of no known length";
    return *measure->quantity ? measure->quantity : "time";
}

int measure_check_alike(const struct measure *first, const struct measure *second, struct error *err)
{
    if (first->has_steered_rate || second->has_steered_rate)
        return error_set(err,
                         "the number of samples of %s does not follow the number of events; compare "
                         "recordings with --weight period",
                         (first->has_steered_rate ? first : second)->quantity);
    if (first->unit != second->unit)
        return error_set(err, "one has %s and the other %s", describe(first), describe(second));
    if (*first->quantity && *second->quantity && strcmp(first->quantity, second->quantity) != 0)
        return error_set(err, "one has %s and the other %s", first->quantity, second->quantity);
    return 0;
}

int measure_decimals(const struct measure *measure)
{
    if (measure->unit == MEASURE_SECONDS)
        return measure->total < 100 ? 3 : 1;
    return measure->total < 100 && measure->total != floor(measure->total) ? 2 : 0;
}

const char *measure_unit_name(const struct measure *measure)
{
    if (measure->unit == MEASURE_SECONDS)
        return "s";
    return measure->unit == MEASURE_EVENTS ? "events" : "samples";
}
