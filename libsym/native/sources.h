/* Inline frames, files and lines, from DWARF. */
#pragma once

#include "formats/base/arena.h"
#include "formats/dwarf/sections.h"

/* Text that is not known is NULL, and numbers 0. */
struct source_frame {
    const char *function; /* its linkage name, still mangled, or else its plain name */
    const char *file;     /* a whole path */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    const char *function_file; /* where the function is declared */
    uint32_t function_line;
};

/* Innermost first. The last frame is the function that was not inlined. */
struct source_stack {
    const struct source_frame *frames;
    uint32_t count;
};

/* A stack stays empty where nothing is known. Its frames are in `arena`, and their text lasts until that is
 * freed or the binary is closed. */
struct source_query {
    const uint64_t *addresses; /* in any order */
    size_t count;
    unsigned jobs;
    struct arena *arena;
    struct source_stack *stacks; /* beside the addresses, and empty at first */
};

struct dwarf_sources;

/* `supplement` is that of the dwz file, or NULL. The files that hold them must outlive the result. .dwo files
 * are looked for beside `path`, which may be NULL. Returns NULL when memory runs out. */
struct dwarf_sources *sources_open(const struct stored_dwarf *program, const struct stored_dwarf *supplement,
                                   const char *path);

/* `base` is added to each address. False when memory runs out. */
bool sources_find(struct dwarf_sources *sources, uint64_t base, const struct source_query *query);

/* Whether a unit has its entries in a .dwo or .dwp file. */
bool sources_are_split(struct dwarf_sources *sources);

/* Such as a missing .dwo file, or a damaged unit; NULL if there was none so far. */
const char *sources_problem(const struct dwarf_sources *sources);

void sources_close(struct dwarf_sources *sources);
