/* Ticks that are taken to be too short only load everything early, which no sample contradicts. Too long,
 * and code runs before it is loaded. So the evidence gives a longest length, and the truth is near it. */
#include "libsym/jit/jit_file.h"

#include <math.h>
#include <stdio.h>

#include "formats/base/text.h"

/* The first record may come well after the mapping, which skews a length that is taken over a short time. */
#define TOLERANCE 1.02
/* A longest length past this says only that the dump was written early in the run. */
#define LONGEST_TELLING_LENGTH 2.0
#define NEAR INT64_C(50000000)

struct bound {
    double length;
    bool is_from_samples;
};

static uint64_t anchor_of(const struct clock_evidence *evidence)
{
    if (evidence->mapped_time)
        return evidence->mapped_time;
    return evidence->header_time ? evidence->header_time : evidence->process_start;
}

/* The record at `ticks` was written by `time`. */
static bool tighten(const struct jit_file *dump, uint64_t anchor, uint64_t ticks, uint64_t time,
                    struct bound *bound)
{
    if (ticks <= dump->first_time || time <= anchor)
        return false;
    double length = (double)(time - anchor) / (double)(ticks - dump->first_time);
    if (length >= bound->length)
        return false;
    bound->length = length;
    return true;
}

static struct bound longest_length(const struct jit_file *dump, const struct clock_evidence *evidence)
{
    struct bound bound = {.length = INFINITY};
    uint64_t anchor = anchor_of(evidence);
    if (anchor == 0)
        return bound;
    tighten(dump, anchor, dump->last_time, evidence->process_end, &bound);
    for (uint32_t i = 0; i < evidence->sightings.count; i++) {
        const struct sighting *sighting = &evidence->sightings.items[i];
        struct moment start = moment_at(0);
        if (!timeline_find(&dump->timeline, sighting->address, &start) && start.until != UINT64_MAX)
            bound.is_from_samples |= tighten(dump, anchor, start.until, sighting->time, &bound);
    }
    return bound;
}

static bool starts_as_nanoseconds_would(const struct jit_file *dump, const struct clock_evidence *evidence)
{
    return anchor_of(evidence) && llabs(time_difference(dump->first_time, anchor_of(evidence))) < NEAR;
}

static void set_length(struct jit_clock *clock, double length, const char *basis)
{
    clock->tick_length = length;
    clock->tick_basis = basis;
}

void jit_clock_choose_tick(const struct jit_file *dump, const struct clock_evidence *evidence,
                           struct jit_clock *clock)
{
    const struct tick_rates *known = &evidence->ticks;
    struct bound bound = longest_length(dump, evidence);
    bool allows_nanoseconds = bound.length * TOLERANCE >= 1;
    bool knows_no_length = known->recorded_length == 0 && known->nominal_length == 0;
    if (allows_nanoseconds && (starts_as_nanoseconds_would(dump, evidence) || knows_no_length))
        return;
    bool looks_like_nanoseconds = allows_nanoseconds && bound.length < LONGEST_TELLING_LENGTH;
    struct jit_clock recorded = {.tick_length = known->recorded_length, .offset = known->recorded_zero};
    bool recorded_fits = llabs(time_difference(jit_clock_convert(&recorded, dump->first_time),
                                               anchor_of(evidence))) < 20 * NEAR;
    if (known->recorded_length > 0 && (recorded_fits || !looks_like_nanoseconds)) {
        clock->offset = known->recorded_zero;
        set_length(clock, known->recorded_length, "the recording's TIME_CONV record");
    } else if (looks_like_nanoseconds) {
        return;
    } else if (known->nominal_length > 0 && known->nominal_length <= bound.length * TOLERANCE) {
        set_length(clock, known->nominal_length, "the processor's nominal rate");
    } else {
        set_length(clock, bound.length,
                   bound.is_from_samples ? "the samples in its code" : "the length of the run");
        clock->doubt = bound.is_from_samples ? 0 : UINT64_MAX;
    }
}

/* On x86 the kernel derives BogoMIPS from the tick rate: it is twice the rate in MHz. */
static double this_machines_tick_length(void)
{
    static const char key[] = "bogomips\t: ";
    FILE *list = fopen("/proc/cpuinfo", "re");
    if (!list)
        return 0;
    double bogomips = 0;
    for (char line[256]; bogomips == 0 && fgets(line, sizeof line, list);)
        bogomips = text_starts_with(line, key) ? strtod(line + strlen(key), NULL) : 0;
    fclose(list);
    return bogomips > 0 ? 2e3 / bogomips : 0;
}

double jit_clock_nominal_tick(const char *processor, bool is_this_host)
{
    double length = is_this_host ? this_machines_tick_length() : 0;
    const char *rate = processor && text_ends_with(processor, "GHz") ? strrchr(processor, '@') : NULL;
    double gigahertz = rate ? strtod(rate + 1, NULL) : 0;
    return length == 0 && gigahertz > 0 ? 1 / gigahertz : length;
}
