/* The processes and threads of a recording, and each one's executable memory over time. Changes are
 * applied in time order. Once the table is indexed, it answers for any time, in any order. More changes may
 * follow, and then another index. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/process/lineage.h"

#define KERNEL_PID (-1)
#define KERNEL_SPACE NO_INDEX /* in place of a process, where mappings are added or sought */

struct mapping {
    uint64_t time;
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    uint32_t module; /* NO_INDEX for anonymous memory, where JIT code lives */
    bool is_shared;
    bool is_injected;    /* one JIT function, which `perf inject --jit` made into a file */
    bool is_whole_image; /* all the segments of a module, from its base */
    bool may_be_copy;    /* its memory is of a kind that loaders for huge pages move a file's code into */
    const struct mapping *original; /* the code that it is a copy of, or NULL */
};

static inline bool mapping_holds_jit_code(const struct mapping *mapping)
{
    return mapping->module == NO_INDEX || mapping->is_injected;
}

struct address_space {
    VECTOR(struct mapping) mappings;
    struct timeline timeline;
};

struct process {
    struct profile_process facts;
    uint32_t forked_from; /* NO_INDEX after an exec, or if it was already running */
    uint32_t generation;  /* the length of the chain of `forked_from` */
    uint32_t shortcut;    /* an ancestor, chosen so that any other is a logarithmic number of steps away */
    uint32_t replaced;    /* the program before its exec, or NO_INDEX */
    struct address_space space;
    bool has_forked;
    bool has_anonymous_code; /* of its own or inherited */
    bool maps_anonymous_code;
    bool has_unmapped_samples;     /* the recording may have lost the mapping of its JIT code */
    bool maps_python;              /* the interpreter is in its memory, which does not mean that it runs */
    bool is_python;                /* its program is the interpreter, or its stacks show that it runs one */
    unsigned python_minor_version; /* or 0 */
    const struct jit_runtime *runtime; /* or NULL */
    uint64_t loaded_time;              /* when its exec mapped the vDSO, which is the last step; or 0 */
    uint64_t first_user_time;          /* of a sample outside the kernel; or 0 */
    uint32_t live_threads;
    uint64_t samples;
    /* A runtime announces its jitdump by mapping it. */
    uint32_t dump_path; /* a string, or empty */
    uint64_t dump_time;
};

struct process_table {
    struct string_table *strings;
    VECTOR(struct process) processes;
    VECTOR(struct profile_thread) threads;
    struct address_space kernel;
    VECTOR(uint32_t) changed;        /* processes with mappings that are not indexed yet */
    struct index_map process_by_pid; /* the latest with each id */
    struct index_map thread_by_tid;
    struct index_map assumed_regions;
    struct lineage lineage; /* of mappings */
};

/* These make up a process or thread that was not announced. NO_INDEX when memory runs out. */
uint32_t processes_current(struct process_table *table, int32_t pid);
uint32_t processes_current_thread(struct process_table *table, int32_t pid, int32_t tid);

/* These return false when memory runs out. A fork at time 0 stands for a thread that was already running. */
bool processes_fork(struct process_table *table, uint64_t time, int32_t parent_pid, int32_t parent_tid,
                    int32_t pid, int32_t tid);
bool processes_exec(struct process_table *table, uint64_t time, int32_t pid, int32_t tid);
bool processes_rename(struct process_table *table, int32_t pid, int32_t tid, uint32_t name);
bool processes_exit(struct process_table *table, uint64_t time, int32_t pid, int32_t tid);
bool processes_add_mapping(struct process_table *table, uint32_t process, const struct mapping *mapping);

/* For an input without mappings: the memory around an address stands for one, when JIT files are matched. */
bool processes_assume_code(struct process_table *table, uint32_t process, uint64_t address);

/* Works only on the address spaces that changed since the last call. False when memory runs out. */
bool processes_index(struct process_table *table);

/* Also looks in what the process inherited. */
const struct mapping *processes_find_mapping(const struct process_table *table, uint32_t process,
                                             uint64_t address, struct moment *moment);

/* The child of `ancestor` that `process` is, or descends from. */
uint32_t processes_heir(const struct process_table *table, uint32_t process, uint32_t ancestor);

/* By forks alone; a process descends from itself. */
bool processes_descends_from(const struct process_table *table, uint32_t process, uint32_t ancestor);

/* Until an exec is done, a kernel sample's user registers are those of the program that is gone. */
bool processes_may_be_in_exec(const struct process_table *table, uint32_t process, uint64_t time);

/* False when memory runs out. */
bool processes_copy_to_profile(const struct process_table *table, struct profile *profile);

void processes_free(struct process_table *table);
