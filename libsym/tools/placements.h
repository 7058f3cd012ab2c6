/* A dump's loads and moves in order of time, each load with the records that describe it. */
#pragma once

#include "formats/jitdump/reader.h"

struct placement {
    uint64_t time; /* on the dump's clock */
    bool is_move;
    bool has_moved_on;        /* a later move took the code elsewhere */
    struct jitdump_code code; /* a move has its load's name and index; no two loads share an index */
    struct jitdump_preface preface;
};

/* A zeroed one is empty. */
struct placements {
    VECTOR(struct placement) rows;
    struct arena arena;
    uint64_t nameless_moves; /* their loads were lost, so they became loads of LOST_NAME */
    uint64_t reordered;
};

#define LOST_NAME "[name lost]"

/* The rows point into `dump`. */
int placements_read(struct placements *placements, struct bytes dump, enum jit_layout layout,
                    struct error *err);

void placements_free(struct placements *placements);
