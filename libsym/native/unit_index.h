/* Which compilation unit holds an address. */
#pragma once

#include "libsym/native/source_unit.h"

struct indexed_unit {
    bool is_listed;           /* in .debug_aranges */
    struct source_unit *unit; /* NULL until an address falls in it */
};

/* A zeroed index is empty. */
struct unit_index {
    VECTOR(struct indexed_unit) units; /* in the rows of the file's units */
    struct range_table listed;
    struct range_table unlisted; /* from the units' own entries, which are read on the first miss */
    uint64_t line_bytes_read;
    bool has_read_unlisted;
    bool is_damaged;
};

/* Running out of memory is noted in the reader. */
void unit_index_read(struct unit_index *index, struct source_reader *reader);

/* A row of `units`, or NO_INDEX. */
uint32_t unit_index_find(struct unit_index *index, struct source_reader *reader, uint64_t address);

/* Closes the units too. */
void unit_index_free(struct unit_index *index);
