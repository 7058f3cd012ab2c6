/* LLVM's GSYM format, version 1: a sorted table of entries, each a stretch of one function with its lines and
 * inlined calls. A file of ours ends in notes, which LLVM passes over. docs/indexes.md describes them. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/error.h"
#include "formats/base/source_frame.h"
#include "formats/base/string_table.h"

enum gsym_flag {
    GSYM_IS_EXACT = 1 << 0, /* it has columns, discriminators and declarations too */
    GSYM_HAD_DEBUG_FILE = 1 << 1,
    GSYM_HAD_UNWIND_TABLE = 1 << 2,
    GSYM_HAS_PLAIN_GUID = 1 << 3,
    GSYM_IS_EMPTY_MARK = 1 << 4, /* it only says that its binary cannot be indexed */
};

/* Code of the binary, for turning an offset in that file into an address. */
struct gsym_region {
    uint64_t file_offset;
    uint64_t address;
    uint64_t size;
};

typedef VECTOR(struct gsym_region) region_list;

enum {
    GSYM_ANCHOR_COUNT = 2,
};

/* Symbols that a kernel's addresses are counted from. */
extern const char *const gsym_anchor_names[GSYM_ANCHOR_COUNT];

struct gsym_notes {
    uint64_t image_base;
    uint64_t anchors[GSYM_ANCHOR_COUNT]; /* 0 if the binary lacks one */
    uint64_t fingerprint;                /* of the files that it was made from, or 0 */
    uint32_t flags;
};

/* Addresses here are the binary's own, as `nm` prints them. */
struct gsym_symbol {
    uint64_t address;
    uint64_t size;     /* 0 if there is no symbol */
    struct bytes name; /* empty if only the function's bounds are known */
    const char *file;  /* or NULL */
};

/* An open file, which is read in place. Any threads may use it at once. */
struct gsym {
    struct bytes whole;
    bool swapped;
    uint8_t offset_size;
    uint32_t count;
    uint64_t base_address;
    struct build_id build_id;
    struct bytes addresses;
    struct bytes entry_offsets;
    struct bytes files;
    struct bytes strings; /* up to the last NUL */
    bool has_notes;
    struct gsym_notes notes;
    struct bytes regions;
    struct bytes detail_table;
};

bool gsym_is_index(struct bytes start);

/* Reads the header and the notes, and nothing else. `contents` outlives the result, which needs no freeing.
 */
int gsym_open(struct gsym *gsym, struct bytes contents, struct error *err);

/* Reads the whole file. False also if it has no notes, and so no checksum. */
bool gsym_is_intact(const struct gsym *gsym);

/* The entry that covers the address, or NO_INDEX. */
uint32_t gsym_find(const struct gsym *gsym, uint64_t address);

/* The addresses that an entry covers. */
uint64_t gsym_entry_start(const struct gsym *gsym, uint32_t entry);
uint64_t gsym_entry_end(const struct gsym *gsym, uint32_t entry);

/* Having found an entry for an address, gsym_find finds it for all from there up to this. */
uint64_t gsym_entry_holds_until(const struct gsym *gsym, uint32_t entry);

struct gsym_symbol gsym_symbol_of(const struct gsym *gsym, uint32_t entry);

/* False past the last. */
bool gsym_region_at(const struct gsym *gsym, uint32_t index, struct gsym_region *region);

struct gsym_question {
    uint64_t address;
    struct source_stack *stack; /* which is left alone if nothing is known */
};

/* The questions are in order of address. The frames are in `arena`, and their text is there or in the file.
 * Fails with ERROR_INPUT, after answering all that it can, if an entry is damaged. */
int gsym_find_frames(const struct gsym *gsym, const struct gsym_question *questions, size_t count,
                     struct arena *arena, struct error *err);
