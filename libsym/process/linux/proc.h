/* What /proc says of processes. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"
#include "formats/base/index_map.h"

enum {
    PROC_PATH_SIZE = 96,
    PROC_NAME_SIZE = 64,
};

struct proc_stat {
    char name[PROC_NAME_SIZE];
    char state;
    int32_t parent;
};

/* Opens /proc/PID/task/TID/NAME. -1 with errno set if it fails. */
int proc_open(int32_t pid, int32_t tid, const char *name);

/* Reads from the start, so a descriptor can be kept and read again. False if the thread is gone. */
bool proc_read_text(int descriptor, char *text, size_t size);

bool proc_parse_stat(const char *text, struct proc_stat *stat);

/* False unless the process is there and has not ended. */
bool proc_stat_of(int32_t pid, struct proc_stat *stat);

/* The process's first thread, or another if that has ended. 0 if none is left. */
int32_t proc_live_thread(int32_t pid);

/* The last number on the line of a thread's status file that starts with `key`, or -1. */
int64_t proc_status_number(int32_t pid, int32_t tid, const char *key);

typedef VECTOR(int32_t) pid_list;

/* These replace `ids`: by the numbered entries of a folder, or by a process's threads. */
bool proc_list_ids(const char *folder, pid_list *ids);
bool proc_list_threads(int32_t pid, pid_list *ids);

struct proc_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    uint64_t major;
    uint64_t minor;
    uint64_t inode;
    struct bytes path; /* valid during the visit; empty for anonymous memory */
    bool is_executable;
    bool is_shared;
};

/* False when memory runs out. */
typedef bool proc_mapping_visitor(void *context, const struct proc_mapping *mapping);

int proc_visit_mappings(int32_t pid, proc_mapping_visitor *visit, void *context, struct error *err);

/* The number in a file below /proc/sys/kernel, or `fallback` if there is none. */
long proc_kernel_setting(const char *name, long fallback);

static inline bool proc_has_ended(const struct proc_stat *stat)
{
    return stat->state == 'Z' || stat->state == 'X';
}

/* In clock ticks. */
struct processor_time {
    uint64_t own;
    uint64_t of_children; /* those that it has waited for */
};

/* It can be read until the process has been waited for. */
bool proc_processor_time(int32_t pid, struct processor_time *time);

/* The descendants of a process, found as they appear. Set `root` in a zeroed one, and free the map. */
struct family {
    int32_t root;
    struct index_map is_member; /* of every process at the last look */
};

/* Adds the descendants that are new since the last call to `born`. One whose parent ends before a look is
 * missed. False when memory runs out. */
bool family_look(struct family *family, pid_list *born);

/* One look: adds the descendants that `root` has now to `members`. False when memory runs out. */
bool family_list(int32_t root, pid_list *members);

/* As proc_processor_time, but `of_children` also counts the descendants that are still running. */
bool family_processor_time(int32_t root, struct processor_time *time);
