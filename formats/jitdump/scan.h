/* Judges whether a record starts at some place in a jitdump. For the reader's own use. */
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
