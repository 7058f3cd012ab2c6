/* All that is asked of a process: its memory, its mapped files and its threads. A live Linux process and a
 * core file are the two back ends. None can write. */
#pragma once

#include "formats/base/architecture.h"
#include "formats/base/arena.h"
#include "formats/base/vector.h"
#include "libsym/process/linux/proc.h"

enum {
    TARGET_NAME_SIZE = 64,
    MOST_REGISTERS = 34,
};

struct target_read {
    uint64_t address;
    size_t size;
    void *buffer;
};

typedef VECTOR(struct target_read) read_list;

struct target_region {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    uint64_t inode;   /* 0 if it is not known */
    const char *path; /* as the target sees it; empty without a file */
    bool is_deleted;
};

/* In order of address. A zeroed one is empty. */
struct target_regions {
    VECTOR(struct target_region) list;
    struct arena paths;
};

/* The name and the two flags are as of the last poll. */
struct target_thread {
    int32_t id; /* as this machine's other programs see it */
    char name[TARGET_NAME_SIZE];
    bool is_running;
    bool may_have_run; /* since the poll before */
};

/* In the order of a core file's NT_PRSTATUS note. */
struct target_registers {
    uint64_t words[MOST_REGISTERS];
};

enum stop_result {
    STOP_DONE,
    STOP_MISSED,  /* the thread is ending, or did not stop in time */
    STOP_REFUSED, /* as when a debugger has it */
};

struct module_table;
struct target;

struct target_operations {
    /* Reads the pieces one after another, as close together in time as it can. False unless all are whole. */
    bool (*read)(struct target *target, const struct target_read *reads, size_t count);
    int (*list_regions)(struct target *target, struct target_regions *regions, struct error *err);
    /* A descriptor of the very file that is mapped there, or -1. Only a region with an inode is asked for,
     * and a core has none. */
    int (*open_file)(struct target *target, const struct target_region *region);

    /* `own_id` is the id that the thread itself sees, and `pthread` its pthread_t or 0. NULL if the process
     * has no such thread. */
    struct target_thread *(*open_thread)(struct target *target, int32_t own_id, uint64_t pthread);
    /* Replaces `ids` by those of all its threads, as this machine sees them. The second opens one. */
    bool (*list_threads)(struct target *target, pid_list *ids);
    struct target_thread *(*open_listed_thread)(struct target *target, int32_t id);
    /* False unless the thread is asleep. `futex` is the address that it waits on, or 0. A core lacks this. */
    bool (*read_wait)(struct target *target, struct target_thread *thread, uint64_t *futex);
    /* False once it has ended. A core, which is never sampled, lacks this. */
    bool (*poll_thread)(struct target *target, struct target_thread *thread);
    /* `registers` may be NULL. STOP_DONE is to be followed by `resume_thread`. */
    enum stop_result (*stop_thread)(struct target *target, struct target_thread *thread,
                                    struct target_registers *registers);
    void (*resume_thread)(struct target *target, struct target_thread *thread);
    void (*close_thread)(struct target_thread *thread);

    void (*close)(struct target *target);
};

struct target {
    const struct target_operations *operations;
    int32_t pid;
    char name[TARGET_NAME_SIZE];
    const char *subject; /* for messages: "process 812", or the core file's path */
    enum architecture architecture;
    bool is_live;
    /* The word here is another once the process runs another program; 0 if there is no such place. */
    uint64_t token_address;
    /* Its reader counts this up for each sample. A live target lists its threads at most once in a round. */
    uint32_t round;
    uint64_t longest_hold; /* the most nanoseconds for which one thread was stopped in this round */
};

static inline void target_start_round(struct target *target)
{
    target->round++;
    target->longest_hold = 0;
}

/* A running Linux process. `is_refused` says whether a failure was for want of permission. */
struct target *live_target_open(int32_t pid, bool *is_refused, struct error *err);

/* A core leaves out the memory that binaries hold, so those are looked for through `modules`. All three
 * arguments must outlive the target. The error names the file. */
struct target *core_target_open(const char *path, struct bytes contents, struct module_table *modules,
                                struct error *err);

static inline bool target_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    return target->operations->read(target, &(struct target_read){address, size, buffer}, 1);
}

/* An unsigned number of up to 8 bytes; 0 if it cannot be read. */
static inline uint64_t target_number(struct target *target, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return target_read(target, address, &value, size) ? value : 0;
}

static inline uint64_t target_word(struct target *target, uint64_t address)
{
    return target_number(target, address, sizeof(uint64_t));
}

/* The caller frees it. NULL if it cannot be read, or memory runs out. */
void *target_copy(struct target *target, uint64_t address, size_t size);

/* `path` is as the kernel prints it. False when memory runs out. */
bool target_regions_add(struct target_regions *regions, struct target_region region, struct bytes path);

void target_regions_free(struct target_regions *regions);
