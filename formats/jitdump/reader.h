/* Passes over the whole records of a jitdump, and notes what else it met. */
#pragma once

#include "formats/base/arena.h"
#include "formats/jitdump/history.h"
#include "formats/jitdump/prefaces.h"

struct jitdump_contents {
    uint64_t counts[JITDUMP_TYPE_COUNT];
    uint64_t unknown_records;
    enum jit_layout layouts;
    uint64_t duplicate_records; /* dropped */
    uint64_t spliced_records;   /* put together from two pieces */
    uint64_t gaps;              /* stretches that were not records */
    uint64_t gap_bytes;
    uint64_t first_gap_offset;
    uint64_t fork_gaps; /* of those, how many only repeat earlier bytes, so that nothing was lost */
    uint64_t cut_bytes; /* at the end, of a record that was never finished */
};

struct jitdump_reader {
    struct bytes input;
    struct jitdump_header header;
    enum jit_layout layout;
    uint64_t offset;
    uint64_t written_size;     /* of the input, less any zeros at its end */
    uint64_t next_new_record;  /* as last found past damage */
    bool has_duplicates_ahead; /* before that record */
    bool is_after_gap;
    struct jitdump_history history;
    struct jitdump_prefaces waiting;
    struct jitdump_preface preface; /* of the last load that was returned */
    struct arena *arena;
    bool out_of_memory;               /* it stopped early for that reason */
    struct jitdump_contents contents; /* so far */
};

/* Records point into `input`, or into `arena` if they had to be put together. A failure leaves nothing to
 * free. */
int jitdump_reader_open(struct jitdump_reader *reader, struct bytes input, enum jit_layout layout,
                        struct arena *arena, struct error *err);

void jitdump_reader_free(struct jitdump_reader *reader);

/* False at the end. */
bool jitdump_reader_next(struct jitdump_reader *reader, struct jitdump_record *record);
