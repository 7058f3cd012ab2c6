/* Reads bytes as a run of copies, which history.h describes. For the reader's own use.
 *
 * A copy that holds a whole record is certain. One of only a record's last bytes is not: those may match by
 * chance, and several blocks may start with them. So a search follows up every length that fits. */
#pragma once

#include "formats/jitdump/history.h"

enum {
    JITDUMP_MOST_OPEN_RUNS = 16,
};

/* Any number of copies, one after another. */
struct jitdump_run {
    uint64_t size;
    uint64_t records; /* whole ones */
    uint64_t record_bytes;
};

struct jitdump_run_search {
    struct jitdump_history *history;
    struct bytes input;
    struct jitdump_run open_runs[JITDUMP_MOST_OPEN_RUNS]; /* yet to be given, the longest first */
    unsigned open_count;
};

struct jitdump_run_search jitdump_search_runs(struct jitdump_history *history, struct bytes input);

/* Gives the runs that the input starts with, from the empty one to the longest. The end of the input may cut
 * a run short. After the last, it returns false and leaves `run` alone. */
bool jitdump_next_run(struct jitdump_run_search *search, struct jitdump_run *run);

/* The shortest run that is not empty, or else the empty one. */
struct jitdump_run jitdump_first_copy(struct jitdump_history *history, struct bytes input);
