/* perf-PID.map: lines of `START SIZE name`, in hex, with no times. */
#pragma once

#include "formats/base/sink.h"

struct perfmap_entry {
    uint64_t address;
    uint64_t size;
    struct bytes name;    /* may hold line breaks */
    bool is_unterminated; /* the file ends before the line does, so the name may be cut */
};

struct perfmap_reader {
    struct cursor in;
    uint8_t line_end; /* LF, or CR in a file that has no LF */
    uint64_t line_number;
    uint64_t skipped_lines;
    uint64_t first_skipped_line;
};

bool perfmap_is_map(struct bytes contents);

/* Entries point into `contents`. */
void perfmap_reader_open(struct perfmap_reader *reader, struct bytes contents);

/* False at the end. */
bool perfmap_reader_next(struct perfmap_reader *reader, struct perfmap_entry *entry);

/* Line breaks in the name become spaces. */
void perfmap_write_entry(struct sink *out, uint64_t address, uint64_t size, struct bytes name);
