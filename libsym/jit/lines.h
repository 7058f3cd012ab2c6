/* Source lines of JIT code, from a dump's debug records. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/jit/jit_file.h"

struct jit_line_row {
    int64_t offset; /* in the code; a table has 0 for any before its start */
    uint32_t line;  /* 0 where there is none, or it is in another file */
};

struct jit_line_table {
    uint32_t first_row;
    uint32_t row_count;
    struct bytes file;
};

/* Each record is decoded once, when a frame first needs it. A zeroed cache is empty. */
struct jit_line_cache {
    VECTOR(struct jit_line_row) rows;
    VECTOR(struct jit_line_table) tables;
    struct index_map table_by_record;
};

/* Given what jit_describe found, sets the line of a frame at `offset` in `code`, and the function's file if
 * its name held none. A record that does not add up gives no lines. False when memory runs out. */
bool jit_add_line(struct jit_line_cache *cache, struct string_table *strings, const struct jit_code *code,
                  uint64_t offset, struct profile_function *function, struct profile_frame *frame);

void jit_line_cache_free(struct jit_line_cache *cache);
