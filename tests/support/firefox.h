/* Reads Firefox profiles of processed format 60, more strictly than the profiler does. */
#pragma once

#include "tests/support/json.h"

/* Fails the test unless every column is whole, every index is in range and times never go back. */
const cJSON *firefox_read(const char *file);

/* Lines of `thread;root;...;leaf WEIGHT`. */
const char *firefox_stacks(const cJSON *profile);

/* These fail the test unless there is exactly one match. */
int firefox_function(const cJSON *profile, const char *name);
const cJSON *firefox_thread(const cJSON *profile, unsigned tid);

/* The category of the function's first frame. */
const char *firefox_category(const cJSON *profile, int function);
const char *firefox_source(const cJSON *profile, int function);

/* In milliseconds from the profile's start. */
double firefox_sample_time(const cJSON *thread, int sample);
