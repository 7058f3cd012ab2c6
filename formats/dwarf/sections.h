/* The DWARF sections that inline frames, lines and unwinding need: as a file stores them, and decompressed.
 */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_LINE,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_CU_INDEX,
    DEBUG_FRAME, /* the last, since it is loaded by itself */
    DEBUG_SECTION_COUNT,
};

/* The part of its name that every kind of file shares, such as "info". */
const char *dwarf_section_name(enum debug_section section);

/* The values are ELF's. */
enum debug_compression {
    COMPRESSION_NONE,
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
    COMPRESSION_UNKNOWN,
};

struct stored_section {
    struct bytes bytes; /* empty if absent */
    enum debug_compression compression;
    uint64_t size; /* when decompressed */
    bool is_cut;   /* by the end of the file */
};

/* What an ELF or Mach-O file holds. The bytes stay the file's. */
struct stored_dwarf {
    struct stored_section of[DEBUG_SECTION_COUNT];
    bool swapped;
    uint64_t code_start;
    bool needs_supplement; /* it refers to a dwz file */
    const char *obstacle;  /* why none of it can be read, or NULL */
};

/* `has_gnu_header` is for a zdebug section, which starts with "ZLIB" and its size. */
struct stored_section dwarf_stored_section_at(struct bytes file, uint64_t offset, uint64_t size,
                                              bool has_gnu_header);

/* Whether there is DWARF, be it readable or not. */
bool dwarf_is_stored(const struct stored_dwarf *stored);

struct dwarf_sections {
    struct bytes of[DEBUG_SECTION_COUNT]; /* empty if absent */
    void *decompressed[DEBUG_SECTION_COUNT];
    bool swapped;
    uint64_t code_start; /* the linker puts what it discards below this */
};

/* Loads all but DEBUG_FRAME. Tells of the first section that cannot be read whole in `err`, and still loads
 * all that can be read. */
int dwarf_sections_load(struct dwarf_sections *sections, const struct stored_dwarf *stored, unsigned jobs,
                        struct error *err);

/* The same for DEBUG_FRAME alone. */
int dwarf_sections_load_frame(struct dwarf_sections *sections, const struct stored_dwarf *stored,
                              struct error *err);

void dwarf_sections_free(struct dwarf_sections *sections);

static inline struct cursor dwarf_cursor(const struct dwarf_sections *sections, enum debug_section section,
                                         uint64_t offset)
{
    struct cursor in = cursor_over(sections->of[section], sections->swapped);
    cursor_skip(&in, offset);
    return in;
}

/* The text at an offset in DEBUG_STR or DEBUG_LINE_STR. NULL if the offset is past the end. */
static inline const char *dwarf_string(const struct dwarf_sections *sections, enum debug_section section,
                                       uint64_t offset)
{
    return offset < sections->of[section].size ? (const char *)sections->of[section].data + offset : NULL;
}

/* Gives the sections that a unit's .dwo file had, which stay those of the .dwp file that packs it. False if
 * the unit is not there. */
bool dwarf_package_find(const struct dwarf_sections *package, uint64_t unit_id, struct dwarf_sections *unit);
