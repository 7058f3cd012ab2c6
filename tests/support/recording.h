/* Builds synthetic perf.data files, from the specification and with none of the product's code.
 *
 * Each record takes its process, thread, time, event and period from the recording's fields, which a test
 * may set between records. Adding a record moves the time on by one tick. */
#pragma once

#include "tests/support/bytes.h"

#include <linux/perf_event.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define START_TIME (1000 * SECOND)

enum {
    /* Past the kernel's highest pid, so that no real process has left files of this name in /tmp. */
    FIRST_PID = 5000001,
    BUILD_ID_SIZE = 20,
    RECORDING_MAX_EVENTS = 4,
    /* The bytes of stack that each frame of add_stack_sample takes. */
    SYNTHETIC_FRAME_SIZE = 64,
};

struct recorded_event {
    const char *name;
    uint64_t config;
};

struct recording {
    /* To be settled before the first record. */
    struct recorded_event events[RECORDING_MAX_EVENTS];
    unsigned event_count;
    uint64_t sample_type;
    uint32_t stack_copy_size;

    const char *hostname;
    const char *architecture;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t tick;
    uint64_t period;
    unsigned event;

    struct bytes records;
    struct bytes build_ids;
    unsigned extra_feature; /* its number, if it has contents */
    struct bytes extra_contents;
};

struct recorded_mapping {
    const char *path;
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    uint64_t inode;
    uint64_t device;
};

/* Code addresses, leaf first. Kernel ones are told by their top bit. */
struct chain {
    const uint64_t *addresses;
    size_t count;
};

#define CHAIN(...)                                                                                           \
    ((struct chain){(const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)})

/* As `perf record -e cpu-clock -k 1 -F 1000 -g` on another machine. */
struct recording *recording_new(void);

/* As `--call-graph dwarf,SIZE`. */
void recording_copy_stacks(struct recording *recording, uint32_t size);
void recording_add_event(struct recording *recording, const char *name, uint64_t software_config);
void recording_switch_to(struct recording *recording, uint32_t pid, uint32_t tid);
void recording_write(const struct recording *recording, const char *path);

void add_exec(struct recording *recording, const char *name);
void add_rename(struct recording *recording, const char *name);
/* The current thread starts another, and stays current. */
void add_fork(struct recording *recording, uint32_t pid, uint32_t tid);
void add_exit(struct recording *recording);
void add_mapping(struct recording *recording, struct recorded_mapping mapping);
void add_anonymous_mapping(struct recording *recording, uint64_t start, uint64_t size);
/* `start` is the address of _text. */
void add_kernel_mapping(struct recording *recording, uint64_t start, uint64_t size);
void add_build_id(struct recording *recording, const char *path, const uint8_t id[BUILD_ID_SIZE]);
void add_round(struct recording *recording);
void add_sample(struct recording *recording, struct chain chain);
void add_samples(struct recording *recording, int count, struct chain chain);

/* A sample with the registers and stack of x86-64 functions that keep frame pointers, past their prologues.
 */
void add_stack_sample(struct recording *recording, struct chain chain);
