/* What was sampled and how: a perf_event_attr, with its name. */
#pragma once

#include "formats/base/arena.h"

/* The fields that a sample may have. The system's header may be older than the file, so these are ours. */
enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDRESS = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALL_CHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_USER_REGISTERS = 1 << 12,
    SAMPLE_USER_STACK = 1 << 13,
    SAMPLE_IDENTIFIER = 1 << 16,
    /* The others, up to PERF_SAMPLE_WEIGHT_STRUCT, follow the stack copy and are of no use to a profile. */
    KNOWN_SAMPLE_FIELDS = (1 << 25) - 1,
};

enum {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
    KNOWN_READ_FIELDS = (1 << 5) - 1,
};

enum {
    BRANCH_CALL_STACK = 1 << 11,
    BRANCH_HARDWARE_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    KNOWN_BRANCH_FIELDS = (1 << 20) - 1,
};

enum {
    EVENT_TYPE_HARDWARE = 0,
    EVENT_TYPE_SOFTWARE = 1,
    EVENT_TYPE_TRACEPOINT = 2,
};

enum {
    SOFTWARE_CPU_CLOCK = 0,
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_CONTEXT_SWITCHES = 3,
    UNWOUND_CHAIN_LIMIT = 0xffff,
};

struct perf_event {
    const char *name;        /* NULL if the file gives none */
    struct bytes attributes; /* these two as the file has them */
    struct bytes ids;
    uint32_t type;
    uint64_t config;
    uint64_t period_or_frequency;
    uint64_t sample_fields;
    uint64_t read_fields;
    uint64_t branch_fields;
    uint64_t user_register_mask;
    uint64_t unknown_flags; /* of the attributes, counted from `disabled` */
    uint32_t user_stack_size;
    uint32_t call_chain_limit; /* 0 for the kernel's own */
    int32_t clock_id;
    bool has_clock_id; /* else times are on perf's own clock */
    bool has_frequency;
    bool is_inherited;
    bool has_trailers; /* other records end in a pid, a time and an id */
    bool excludes_user;
    bool excludes_kernel;
    bool writes_backward;
    bool wraps_samples; /* the true sample is in the raw data */
    bool is_unwound;    /* its call chains were made from stack copies; see unwound.h */
};

/* Reads attributes of any size: fields that the writer did not know are 0, and newer ones are passed. */
void perf_read_event(struct cursor attributes, struct perf_event *event);

/* cpu-clock and task-clock, whose periods are nanoseconds. */
bool perf_event_counts_time(const struct perf_event *event);

/* The nominal time between two samples, in nanoseconds. */
uint64_t perf_event_interval(const struct perf_event *event);

/* Finds a hardware or software event by the name that perf gives it. False if there is none. */
bool perf_event_named(struct bytes name, uint32_t *type, uint64_t *config);
