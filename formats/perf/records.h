/* The records that say what processes did. Each reader takes a record whose trailer is already off, and
 * returns false if it is too short. Text points into the record. */
#pragma once

#include "formats/perf/sample.h"

enum switch_kind {
    SWITCH_IN,
    SWITCH_BLOCKED,
    SWITCH_PREEMPTED,
};

struct perf_throttle {
    uint64_t time;
    uint64_t stream;
};

/* Code that the kernel generated, such as a BPF program. */
struct perf_kernel_symbol {
    uint64_t address;
    uint32_t size;
    bool is_removed;
    struct bytes name;
};

/* The user part of the call chains that end in its cookie. */
struct perf_deferred_chain {
    uint64_t cookie;
    struct bytes entries;
    bool has_build_ids; /* in place of addresses. That form is not read, and has no entries */
};

struct perf_mmap {
    int32_t pid;
    int32_t tid;
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    struct bytes path;
    /* A file is identified by one of a build id and an inode, or by neither in old recordings. */
    struct build_id build_id;
    uint64_t device;
    uint64_t inode;
    uint64_t inode_generation;
    bool is_executable;
    bool is_shared;
    bool ends_partial_list; /* perf gave up on the rest of the running process's mappings */
};

struct perf_comm {
    int32_t pid;
    int32_t tid;
    struct bytes name;
    bool is_exec;
};

/* A fork or an exit. */
struct perf_task {
    int32_t pid;
    int32_t parent_pid;
    int32_t tid;
    int32_t parent_tid;
    bool was_running; /* not a real fork: perf found the thread in /proc */
};

/* perf's clock reads `zero + (ticks * multiplier >> shift)`. */
struct perf_time_conversion {
    uint64_t shift;
    uint64_t multiplier;
    uint64_t zero;
};

bool perf_read_time_conversion(const struct perf_record *record, struct perf_time_conversion *conversion);
bool perf_read_mmap(const struct perf_record *record, struct perf_mmap *mmap);
bool perf_read_comm(const struct perf_record *record, struct perf_comm *comm);
bool perf_read_task(const struct perf_record *record, struct perf_task *task);
bool perf_read_throttle(const struct perf_record *record, struct perf_throttle *throttle);
bool perf_read_kernel_symbol(const struct perf_record *record, struct perf_kernel_symbol *symbol);
bool perf_read_deferred_chain(const struct perf_record *record, struct perf_deferred_chain *chain);

/* LOST or LOST_SAMPLES. Samples that a filter dropped on purpose count as 0. */
bool perf_read_loss(const struct perf_record *record, uint64_t *count);

/* Of the thread in the record's trailer. */
enum switch_kind perf_switch_kind(const struct perf_record *record);
