/* Adds records word by word, for layouts that the builders of recording.h do not write. */
#pragma once

#include "tests/support/recording.h"

/* Newer than some systems' headers. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
enum {
    RECORD_CALLCHAIN_DEFERRED = 22,
};

/* In perf_event_attr. */
enum {
    SAMPLE_TYPE_OFFSET = 24,
    READ_FORMAT_OFFSET = 32,
    FLAGS_OFFSET = 40,
    BRANCH_TYPE_OFFSET = 72,
};

#define WORDS(...) CHAIN(__VA_ARGS__)
#define IDS(recording) ((uint64_t)(recording)->tid << 32 | (recording)->pid)

/* The address of a word of the stack in a `struct user_state`. */
#define STACK_WORD(index) (UINT64_C(0x7ffd00000000) + UINT64_C(8) * (index))

/* Of an x86-64 thread. */
struct user_state {
    uint64_t address;
    uint64_t frame_pointer;
    struct chain stack;
    uint64_t abi;                 /* 0 for PERF_SAMPLE_REGS_ABI_64 */
    struct chain after_registers; /* words that come before the stack */
};

void put_words(struct bytes *out, struct chain words);
void add_record(struct recording *recording, uint32_t type, uint16_t flags, const struct bytes *body);

/* Adds the trailer itself, to a record other than a sample. */
void add_words(struct recording *recording, uint32_t type, uint16_t flags, struct chain words);

/* For a recording of one event that copies stacks. Zeros fill the rest of the copy. */
void add_user_state(struct recording *recording, struct user_state state);

/* Changes one word of an event's attributes in a file that is written. */
void set_attribute(const char *path, unsigned event, long offset, uint64_t value);
