/* Works out how a jitdump's clock relates to the recording's. */
#pragma once

#include "libsym/process/timeline.h"

struct jit_file;

/* A sample whose first address lay in JIT code. */
struct sighting {
    uint64_t time;
    uint64_t address;
};

/* Lengths of a processor tick in nanoseconds; 0 if not known. */
struct tick_rates {
    double recorded_length;
    int64_t recorded_zero; /* perf's own clock at tick 0 */
    double nominal_length;
};

/* What the recording knows about the process that wrote a dump. Times that it does not know are 0. */
struct clock_evidence {
    bool is_monotonic;      /* the recording is on CLOCK_MONOTONIC, as dumps normally are */
    uint64_t mapped_time;   /* when the process mapped the dump, which comes just before its first record */
    uint64_t header_time;   /* the header's wall-clock time, on the recording's clock */
    uint64_t modified_time; /* the file's date, likewise */
    uint64_t process_start;
    uint64_t process_end;
    uint64_t process_samples;
    struct tick_rates ticks;
    VECTOR(struct sighting) sightings;
};

struct jit_clock {
    double tick_length; /* the dump's times are first multiplied by this; 0 if they are nanoseconds */
    const char *tick_basis;
    int64_t offset;    /* added to the dump's times */
    const char *basis; /* what that rests on, as a phrase */
    uint64_t doubt;    /* the width of the range of offsets that the evidence allows, if it was estimated */
};

/* False when memory runs out. */
bool jit_clock_solve(const struct jit_file *dump, const struct clock_evidence *evidence,
                     struct jit_clock *clock);

/* A time of the dump's, on the recording's clock. */
uint64_t jit_clock_convert(const struct jit_clock *clock, uint64_t time);

/* Converts each of its times. */
void jit_clock_apply(const struct jit_clock *clock, struct timeline *timeline);
