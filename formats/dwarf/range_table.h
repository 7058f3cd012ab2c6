/* Address ranges that may nest or overlap, each with the index of what it belongs to. */
#pragma once

#include "formats/base/vector.h"

struct owned_range {
    uint64_t start;
    uint64_t end;
    uint32_t owner;
    uint32_t outer; /* the nearest earlier row that was still open at `start` */
};

/* A zeroed table is empty. */
struct range_table {
    VECTOR(struct owned_range) rows;
    bool out_of_memory; /* stays set */
};

/* Which owner wins where several ranges hold an address. */
enum range_choice {
    LOWEST_OWNER,
    HIGHEST_OWNER,
};

/* Ignores an empty range, and one that wraps around. */
void range_table_add(struct range_table *table, uint64_t start, uint64_t end, uint32_t owner);

/* Call it between adding and finding. False if memory ran out, which leaves the table empty. */
bool range_table_finish(struct range_table *table);

/* NO_INDEX if no range holds the address. */
uint32_t range_table_find(const struct range_table *table, uint64_t address, enum range_choice choice);

void range_table_free(struct range_table *table);
