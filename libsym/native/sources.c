/* Reads DWARF. */
#include "libsym/native/sources.h"

struct dwarf_sources *dwarf_sources_open(const struct elf_file *elf, const struct elf_file *supplement,
                                         const char *path)
{
    (void)elf, (void)supplement, (void)path;
    return NULL;
}

bool dwarf_sources_find(struct dwarf_sources *sources, uint64_t base, const uint64_t *addresses, size_t count,
                        unsigned jobs, struct arena *arena, struct source_stack *stacks)
{
    (void)sources, (void)base, (void)addresses, (void)count, (void)jobs, (void)arena, (void)stacks;
    return true;
}

const char *dwarf_sources_problem(const struct dwarf_sources *sources)
{
    (void)sources;
    return NULL;
}

void dwarf_sources_close(struct dwarf_sources *sources)
{
    (void)sources;
}
