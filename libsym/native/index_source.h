/* What the source for GSYM files offers beside its row of the table. An index either stands in for a binary
 * that is gone, as BINARY_OWN, or adds to one without DWARF, as BINARY_INDEX. */
#pragma once

#include "formats/base/file.h"
#include "formats/gsym/gsym.h"
#include "libsym/native/search.h"

struct index_source {
    struct mapped_file mapped;
    struct gsym gsym;
    /* The last answer of binary_symbol_at, and the addresses after its own that share it. */
    const struct symbol *last_symbol;
    uint64_t last_start;
    uint64_t last_end;
};

bool index_stands_in(const struct binary *binary);

/* Fills the stacks that are empty. A damaged entry sets the binary's `sources_problem`. False when memory
 * runs out. */
bool index_find_frames(struct binary *binary, const struct gsym *gsym, const struct source_query *query);

/* Opens an index from the symbol folders in place of the module's binary, and adds to what `search` says of
 * failures. */
bool index_seek_stand_in(struct search *search, const struct module_identity *identity,
                         struct binary *binary);

/* Adds an index from there to a binary that has no DWARF. */
void index_seek_for(struct finder *finder, struct binary *binary);
