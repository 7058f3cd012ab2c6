/* What the parts of the survey share. Their functions return false when memory runs out. */
#pragma once

#include "formats/perf/records.h"
#include "libsym/input/perf/losses.h"
#include "libsym/input/perf/recording.h"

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

/* Takes a record that is too short. Returns true. */
bool survey_skip_damaged(struct survey *survey);

bool survey_sample(struct survey *survey, const struct perf_record *record);
bool survey_deferred_chain(struct survey *survey, const struct perf_record *record,
                           const struct perf_stamp *stamp);

/* Sorts the samples, turns counter readings into periods, and counts each event's samples. */
bool survey_finish_samples(struct survey *survey);

/* LOST, LOST_SAMPLES, THROTTLE and UNTHROTTLE. `is_timed` is false if the stamp's time is borrowed. */
bool survey_incident(struct survey *survey, const struct perf_record *record, const struct perf_stamp *stamp,
                     bool is_timed);
void survey_report_incidents(const struct survey *survey);
