/* What the parts of the survey share. Their functions return false when memory runs out. */
#pragma once

#include "libsym/input/perf/recording.h"

struct obstacle_tally {
    uint64_t samples;
    uint64_t bits;
};

struct survey {
    struct recording *recording;
    uint64_t damaged_records;
    struct obstacle_tally obstacles[OBSTACLE_COUNT];
    uint64_t chains_of_build_ids;
    uint64_t partial_mapping_lists;
    uint64_t latest_time; /* given to records that have none */
    int32_t latest_pid;   /* likewise */
    struct index_map counter_by_id;
    struct index_map open_throttles;
};

/* Takes any record, and leaves it without its trailer. */
bool survey_record(struct survey *survey, struct perf_record *record);

/* Takes a record that is too short. Returns true. */
bool survey_skip_damaged(struct survey *survey);

bool survey_sample(struct survey *survey, const struct perf_record *record);
bool survey_deferred_chain(struct survey *survey, const struct perf_record *record,
                           const struct perf_stamp *stamp);

/* Sorts the samples, turns counter readings into periods, and counts each event's samples. */
bool survey_finish_samples(struct survey *survey);

/* An mmap event means a module, anonymous code, the announcement of a jitdump, or nothing. */
bool survey_mapping(struct survey *survey, const struct perf_record *record, uint64_t time);
bool survey_kernel_symbol(struct survey *survey, const struct perf_record *record, uint64_t time);

/* `is_timed` is false if the stamp's time is borrowed. */
bool survey_loss(struct survey *survey, const struct perf_record *record, const struct perf_stamp *stamp,
                 bool is_timed);
bool survey_throttle(struct survey *survey, const struct perf_record *record, struct perf_stamp stamp);
void survey_report_incidents(const struct survey *survey);

/* Says what of the files could not be read, after a whole pass. */
void survey_report_losses(const struct survey *survey);

/* What the samples have that is not known, and what became of them. */
const char *survey_describe_obstacle(const struct survey *survey, enum perf_obstacle obstacle);
