/* The text that `perf script` prints. A sample is one line, or a line with its call chain below it and then
 * an empty line. Which fields the line has depends on -F and on perf's version. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/vector.h"

/* What the line does not give is empty, or 0. */
struct perfscript_head {
    struct bytes thread_name;
    struct bytes event;
    struct bytes frame; /* the sampled address and what follows it, if the line has that */
    uint64_t time;      /* nanoseconds */
    uint64_t period;
    int32_t pid;
    int32_t tid; /* a lone id is taken for the thread's, as it is by default */
    bool has_pid;
    bool has_tid;
    bool has_time;
};

/* False unless the line has a time, an event after an id, or an address, which few other lines do. `head` is
 * filled either way. */
bool perfscript_read_head(struct bytes line, struct perfscript_head *head);

struct perfscript_frame {
    uint64_t address;
    struct bytes symbol; /* without its offset; empty if it is unknown */
    struct bytes module; /* likewise */
    bool is_inlined;
};

/* False if the line does not start with an address. A second line marks it as inlined. */
bool perfscript_read_frame(struct bytes line, struct perfscript_frame *frame);

/* Set `in` in a zeroed one. */
struct perfscript_reader {
    struct cursor in;
    uint64_t line_number;
    /* The sample in hand. */
    struct perfscript_head head;
    VECTOR(struct bytes) frames; /* lines for perfscript_read_frame, innermost first */
    uint64_t first_line;
    /* Of the text so far. */
    uint64_t samples;
    bool has_times;
    bool has_chains;
    uint64_t skipped; /* samples with a line that cannot be read, and such lines between samples */
    uint64_t first_skipped_line;
    bool is_cut; /* within its last sample, which is left out */
    uint64_t lost_records;
    bool out_of_memory;
};

bool perfscript_is_text(struct bytes contents);

/* Moves to the next whole sample. False at the end, and when memory runs out. */
bool perfscript_next(struct perfscript_reader *reader);

/* Counts the sample in hand as skipped. */
void perfscript_skip(struct perfscript_reader *reader);

/* The value of a line such as `# cmdline : perf record` in the header, or nothing. */
struct bytes perfscript_fact(struct bytes contents, const char *name);
