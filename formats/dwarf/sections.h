/* The DWARF sections that inline frames and lines need, decompressed, and libdw handles over them. */
#pragma once

#include <elfutils/libdw.h>

#include "formats/elf/elf_file.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    /* libdw does not see the rest. */
    DEBUG_LINE,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_CU_INDEX,
    DEBUG_SECTION_COUNT,
    LIBDW_SECTION_COUNT = DEBUG_LINE,
};

struct debug_sections {
    struct bytes of[DEBUG_SECTION_COUNT]; /* empty if absent */
    void *decompressed[DEBUG_SECTION_COUNT];
    bool swapped;
    uint64_t code_start; /* the linker puts what it discards below this */
};

/* `suffix` ends each section's name: ".dwo" in split DWARF, else "". */
bool debug_sections_exist(const struct elf_file *file, const char *suffix);

/* A section that cannot be read is left empty and told in `err`; the others are still loaded. */
int debug_sections_load(struct debug_sections *sections, const struct elf_file *file, const char *suffix,
                        unsigned jobs, struct error *err);

void debug_sections_free(struct debug_sections *sections);

static inline struct cursor debug_cursor(const struct debug_sections *sections, enum debug_section section,
                                         uint64_t offset)
{
    struct cursor in = cursor_over(sections->of[section], sections->swapped);
    cursor_skip(&in, offset);
    return in;
}

/* One thread uses a handle at a time; several handles may share sections. A zeroed one is closed. */
struct debug_handle {
    Dwarf *dwarf;
    Elf *elf;
    void *headers;
};

/* libdw gets no file and no link to another, so it opens nothing unless asked for a skeleton's split unit. */
bool debug_handle_open(struct debug_handle *handle, const struct debug_sections *sections);

void debug_handle_close(struct debug_handle *handle);
