/* Inline frames, files and lines, from DWARF. */
#pragma once

#include "formats/base/arena.h"
#include "formats/elf/elf_file.h"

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

struct dwarf_sources;

/* `elf` holds the DWARF, and `supplement` is its dwz file or NULL; their handles must outlive the result, but
 * not the structures themselves. .dwo files are looked for beside `path`, which may be NULL. Returns NULL if
 * there is no DWARF. */
struct dwarf_sources *dwarf_sources_open(const struct elf_file *elf, const struct elf_file *supplement,
                                         const char *path);

/* As binary_find_sources. The addresses come in any order, and `base` is added to each. */
bool dwarf_sources_find(struct dwarf_sources *sources, uint64_t base, const uint64_t *addresses, size_t count,
                        unsigned jobs, struct arena *arena, struct source_stack *stacks);

/* Such as a missing .dwo file, or the limit of a .dwp; NULL if there was none so far. */
const char *dwarf_sources_problem(const struct dwarf_sources *sources);

void dwarf_sources_close(struct dwarf_sources *sources);
