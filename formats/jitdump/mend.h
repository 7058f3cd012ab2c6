/* Undoes what a fork does to a jitdump, which history.h describes. For the reader's own use. */
#pragma once

#include "formats/jitdump/copies.h"
#include "formats/jitdump/reader.h"

/* What a block boundary inside a record in doubt turned out to hold. */
enum seam {
    SEAM_CLEAN,    /* no copy */
    SEAM_MENDED,   /* the record is whole, and the reader has passed it */
    SEAM_PASSED,   /* the reader has passed the copies, with no record to give yet */
    SEAM_UNPROVEN, /* a copy, but not the rest of the record */
};

void jitdump_count_gap(struct jitdump_contents *contents, uint64_t offset, uint64_t size);

/* Of size 0 if no copy starts at `offset`. */
struct jitdump_run jitdump_copy_at(struct jitdump_reader *reader, uint64_t offset);

/* Passes the copies that lie between two records. False if there are none. */
bool jitdump_skip_copies(struct jitdump_reader *reader);

/* Tries each block boundary that the record at the reader's offset may cross. `end` is where the next new
 * record starts. */
enum seam jitdump_mend(struct jitdump_reader *reader, uint64_t end, struct jitdump_record *record);
