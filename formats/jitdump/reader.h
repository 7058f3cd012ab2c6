/* Passes over the whole records of a jitdump, and notes what else it met. */
#pragma once

#include "formats/jitdump/record.h"

struct jitdump_contents {
    uint64_t counts[JITDUMP_TYPE_COUNT];
    uint64_t unknown_records;
    enum jit_layout layouts;
    uint64_t cut_bytes; /* at the end, of a record that was never finished */
};

struct jitdump_reader {
    struct bytes input;
    struct jitdump_header header;
    enum jit_layout layout;
    uint64_t offset;
    struct jitdump_contents contents; /* so far */
};

/* Records point into `input`. */
int jitdump_reader_open(struct jitdump_reader *reader, struct bytes input, enum jit_layout layout,
                        struct error *err);

/* False at the end. */
bool jitdump_reader_next(struct jitdump_reader *reader, struct jitdump_record *record);
