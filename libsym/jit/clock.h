/* Works out how a jitdump's clock relates to the recording's. */
#pragma once

#include <sys/param.h>

#include "libsym/process/timeline.h"

#define FARTHEST_OFFSET (INT64_MAX / 2 - 1)

/* `left` less `right`, held within FARTHEST_OFFSET so that a sum of two cannot overflow. */
static inline int64_t time_difference(uint64_t left, uint64_t right)
{
    if (left >= right)
        return (int64_t)MIN(left - right, (uint64_t)FARTHEST_OFFSET);
    return -(int64_t)MIN(right - left, (uint64_t)FARTHEST_OFFSET);
}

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

/* For a dump whose header says that it counts the processor's ticks. Sets the clock's tick length and its
 * basis, and its offset where perf recorded the conversion. The length stays 0 if the times are nanoseconds
 * after all. */
void jit_clock_choose_tick(const struct jit_file *dump, const struct clock_evidence *evidence,
                           struct jit_clock *clock);

/* The nominal length of a tick in nanoseconds, from a processor's name such as "... @ 2.60GHz", or from this
 * machine if it is the one that recorded. 0 if neither tells. */
double jit_clock_nominal_tick(const char *processor, bool is_this_host);

/* Offsets from `low` to `high`, both included. */
struct offset_range {
    int64_t low;
    int64_t high;
};

struct vote_result {
    struct offset_range best; /* the range with the most votes; of equal ones, the first */
    uint64_t best_votes;
    uint64_t votes_for_zero;
};

/* Each sample votes for the offsets in `allowed` that put live code under its address. False when memory runs
 * out. */
bool jit_clock_count_votes(const struct jit_file *dump, const struct clock_evidence *evidence,
                           struct offset_range allowed, struct vote_result *result);
