/* The records that say what processes did. Each reader takes a record whose trailer is already off, and
 * returns false if it is too short. Text points into the record. */
#pragma once

#include "formats/perf/sample.h"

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
