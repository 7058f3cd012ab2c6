/* What a jitdump has held so far, for telling new bytes from repeated ones.
 *
 * A runtime writes one stream of records through a buffer, which it flushes in whole blocks. A forked child
 * flushes its copy of that buffer into the same file. So such a *copy* repeats the stream from the start of
 * a block to the end of a record. */
#pragma once

#include "formats/base/index_map.h"

enum {
    JITDUMP_BLOCK_SIZE = 4096,
};

struct jitdump_block {
    uint32_t record; /* that the block starts in */
    uint32_t offset; /* in that record */
};

/* A zeroed history is empty, and has no effort to spend. */
struct jitdump_history {
    VECTOR(struct bytes) records; /* the file's header comes first */
    VECTOR(struct jitdump_block) blocks;
    struct index_map by_hash; /* filled only when a record's time does not show that it is new */
    uint32_t hashed_records;
    uint64_t latest_time;
    uint64_t stream_size; /* the bytes so far, less the repeated ones */
    int64_t effort_left;  /* for finding copies; it keeps the time linear on any input */
    bool out_of_memory;
};

/* The record must outlive the history. */
void jitdump_history_add(struct jitdump_history *history, struct bytes record, uint64_t time);

bool jitdump_history_holds(struct jitdump_history *history, struct bytes record, uint64_t time);

void jitdump_history_free(struct jitdump_history *history);
