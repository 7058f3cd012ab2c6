/* Sample records, and the trailers that give other records a time. */
#pragma once

#include "formats/perf/stream.h"

/* Entries of a call chain from this value up are not addresses: they say whose addresses follow. */
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)
#define CHAIN_HYPERVISOR ((uint64_t)-32)
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_USER_DEFERRED ((uint64_t)-640) /* a cookie follows */
#define CHAIN_GUEST ((uint64_t)-2048)
#define CHAIN_GUEST_KERNEL ((uint64_t)-2176)
#define CHAIN_GUEST_USER ((uint64_t)-2560)

enum cpu_mode {
    CPU_MODE_UNKNOWN,
    CPU_MODE_KERNEL,
    CPU_MODE_USER,
    CPU_MODE_HYPERVISOR,
    CPU_MODE_GUEST_KERNEL,
    CPU_MODE_GUEST_USER,
};

/* Fields that the event does not record are 0 or empty, and absent ids are -1. */
struct perf_stamp {
    uint32_t event;
    int32_t pid;
    int32_t tid;
    uint64_t time;
};

/* The part of a sample whose layout is not known. No field says how long it is, so reading stops there. */
enum perf_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SAMPLE_FIELDS, /* a new field may lie anywhere, so nothing is read */
    OBSTACLE_READ_FIELDS,
    OBSTACLE_BRANCH_FIELDS,
    OBSTACLE_REGISTER_FLAGS,
    OBSTACLE_SIMD_BLOCK,
    OBSTACLE_COUNT,
};

/* The cursors and bytes point into the record. */
struct perf_sample {
    struct perf_stamp stamp;
    enum cpu_mode mode;
    uint64_t address;
    uint64_t period;
    struct cursor counters;   /* for perf_next_counter */
    struct cursor call_chain; /* 64-bit entries, innermost first */
    struct bytes raw;
    struct cursor branches; /* from, to and flags, 64 bits each */
    struct cursor user_registers;
    bool is_32_bit_process;
    struct bytes user_stack;
    struct bytes chain_field;    /* with its count; empty, and in its place, if the event has none */
    struct bytes user_fields;    /* likewise, the registers and the stack copy */
    bool is_stack_copy_full;     /* the stack went on past the copy */
    enum perf_obstacle obstacle; /* the fields from there on are empty */
    uint64_t unknown_bits;       /* that make the obstacle */
};

static inline enum cpu_mode perf_mode_of_flags(uint16_t flags)
{
    return (enum cpu_mode)(flags & 7);
}

static inline bool perf_is_guest_mode(enum cpu_mode mode)
{
    return mode == CPU_MODE_GUEST_KERNEL || mode == CPU_MODE_GUEST_USER;
}

/* False if the record is too short for its fields, belongs to no event of the file, or has
 * OBSTACLE_SAMPLE_FIELDS. The obstacle is set either way. */
bool perf_read_sample(const struct perf_file *file, const struct perf_record *record,
                      struct perf_sample *sample);

/* Takes the trailer off the end of a record that the kernel wrote, other than a sample. False if that has no
 * time. */
bool perf_read_trailer(const struct perf_file *file, struct perf_record *record, struct perf_stamp *stamp);

struct perf_counter {
    uint64_t value;
    uint64_t id;
};

/* False at the end. */
bool perf_next_counter(struct cursor *counters, uint64_t read_fields, struct perf_counter *counter);

enum switch_sign {
    NOT_A_SWITCH,
    SIGN_OF_BLOCKING,
    SIGN_OF_PREEMPTION,
};

/* What a tracepoint's data says, if it has the layout of sched:sched_switch. */
enum switch_sign perf_switch_sign(const struct perf_sample *sample);
