/* Says which ancestor of a forked process is worth asking about an address, however long its line is. */
#pragma once

#include "libsym/process/timeline.h"

struct process_table;

struct lineage_node {
    uint32_t halves[2];
};

/* Both trees give the nearest process that held each address. */
struct lineage_row {
    uint32_t inherited;  /* from its ancestors */
    uint32_t bequeathed; /* that, and its own spans up to the fork of a child */
    uint32_t spans_taken;
    bool has_inherited;
};

/* A zeroed one is empty. */
struct lineage {
    VECTOR(struct lineage_row) rows; /* beside the table's processes */
    VECTOR(struct lineage_node) nodes;
    uint32_t shared_nodes; /* the first ones, which are copied and not changed */
    bool ignores_time;     /* a parent's spans count even if they came after the fork */
    bool out_of_memory;
};

/* A process's own spans, indexed; or NULL. */
typedef const struct timeline *lineage_source(const void *context, uint32_t process);

/* Takes in the processes that are new since the last call. False when memory runs out. */
bool lineage_extend(struct lineage *lineage, const struct process_table *table, lineage_source *source,
                    const void *context);

/* For when the parent of `heir` has nothing at `address`. Returns the nearest ancestor whose own parent may
 * have had something there at their fork. If there is none it returns process 0, which has no parent. */
uint32_t lineage_next_heir(const struct lineage *lineage, const struct process_table *table, uint32_t heir,
                           uint64_t address);

void lineage_free(struct lineage *lineage);
