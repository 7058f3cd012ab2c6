/* Pairs line and unwind records with the loads that they describe. Most runtimes write them just before each
 * load. LLVM's JITLink writes one unwind record for a module, then all its line records, then all its loads.
 */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/index_map.h"
#include "formats/base/vector.h"
#include "formats/jitdump/record.h"

/* What came before one load, and describes it. */
struct jitdump_preface {
    const struct jitdump_lines *lines; /* or NULL */
    bool has_unwind;
    struct jitdump_unwind unwind; /* never a module's */
};

/* The records that wait for their loads. A zeroed one is empty. */
struct jitdump_prefaces {
    struct jitdump_preface next;
    VECTOR(const struct jitdump_lines *) earlier_lines;
    struct index_map lines_by_address;
    struct jitdump_unwind module;
    struct index_map entry_by_address; /* offsets in the module's table */
};

/* Takes each record in the order of the file, and fills `preface` if it is a load. The preface may point into
 * `arena`. False when memory runs out. */
bool jitdump_prefaces_pass(struct jitdump_prefaces *prefaces, const struct jitdump_record *record,
                           struct arena *arena, struct jitdump_preface *preface);

void jitdump_prefaces_free(struct jitdump_prefaces *prefaces);
