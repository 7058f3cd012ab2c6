/* How the reader finds its way through damage, and through the copies that history.h describes. */
#pragma once

#include "formats/jitdump/reader.h"

/* The bytes from some place up to the next new record. */
struct jitdump_stretch {
    uint64_t end;          /* where that record starts, or the size of the file */
    uint64_t first_record; /* the first duplicate, or else `end` */
    uint64_t duplicates;
    uint64_t duplicate_bytes;
};

bool jitdump_read_at(const struct jitdump_reader *reader, uint64_t offset, struct jitdump_record *record);

/* `record` was read in place. */
bool jitdump_is_duplicate(struct jitdump_reader *reader, const struct jitdump_record *record);

/* The file ends at `offset`, or goes on there with a new record, which may be unfinished. `time` is that of
 * the record before. */
bool jitdump_continues_at(struct jitdump_reader *reader, uint64_t offset, uint64_t time);

/* Nothing but a part of one record, and perhaps zeros, lies between `offset` and the end. */
bool jitdump_is_cut_at(const struct jitdump_reader *reader, uint64_t offset);

/* Whether a record of a type that we do not know has a header that a runtime might write. */
bool jitdump_is_credible(const struct jitdump_record *record, uint64_t nearby_time);

/* Looks for the first new record after the one that should have been at `offset`. */
struct jitdump_stretch jitdump_scan(struct jitdump_reader *reader, uint64_t offset);

enum {
    JITDUMP_MOST_OPEN_RUNS = 16,
};

/* Any number of copies, one after another. */
struct jitdump_run {
    uint64_t size;
    uint64_t records; /* whole ones */
    uint64_t record_bytes;
};

/* A copy that holds a whole record is certain. One of only a record's last bytes is not: those may match by
 * chance, and several blocks may start with them. So a search follows up every length that fits. */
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

/* The shortest run at `offset` that is not empty. Of size 0 if no copy starts there. */
struct jitdump_run jitdump_copy_at(struct jitdump_reader *reader, uint64_t offset);

/* What a block boundary inside a record in doubt turned out to hold. */
enum seam {
    SEAM_CLEAN,    /* no copy */
    SEAM_MENDED,   /* the record is whole, and the reader has passed it */
    SEAM_PASSED,   /* the reader has passed the copies, with no record to give yet */
    SEAM_UNPROVEN, /* a copy, but not the rest of the record */
};

void jitdump_count_gap(struct jitdump_contents *contents, uint64_t offset, uint64_t size);

/* Passes the copies that lie between two records. False if there are none. */
bool jitdump_skip_copies(struct jitdump_reader *reader);

/* Tries each block boundary that the record at the reader's offset may cross. `end` is where the next new
 * record starts. */
enum seam jitdump_mend(struct jitdump_reader *reader, uint64_t end, struct jitdump_record *record);
