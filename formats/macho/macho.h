/* The parts of a Mach-O file that symbolication needs. Results point into the bytes that were given. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/vector.h"
#include "formats/dwarf/sections.h"

enum {
    /* A Java class starts as a fat file does, with a version of 45 or more in place of the count. */
    MACHO_MOST_IMAGES = 44,
    MACHO_CPU_ARM = 12,
};

/* One image, as its header and load commands describe it. */
struct macho_slice {
    struct bytes contents;
    uint64_t file_offset;
    char architecture[24]; /* as Apple's tools name it, or else in numbers */
    struct build_id uuid;
};

struct macho_slices {
    struct macho_slice items[MACHO_MOST_IMAGES];
    uint32_t count;
};

struct macho_section {
    struct bytes segment_name;
    struct bytes name; /* cut to 16 characters by the format */
    uint64_t address;
    uint64_t size;
    uint64_t file_offset; /* within the image; a dSYM lists code that it does not hold */
    bool is_code;
};

struct macho_image {
    struct bytes contents;
    bool swapped;
    bool is_64_bit;
    bool is_dsym;
    uint32_t cpu_type;
    struct build_id uuid;
    bool has_text_segment;
    uint64_t base_address; /* of __TEXT */
    VECTOR(struct macho_section) sections;
    struct bytes symbols;
    struct bytes strings;
    struct bytes function_starts;
};

struct macho_symbol {
    uint64_t address;
    uint64_t section_end;
    struct bytes name; /* as the file spells it; empty if it has none */
    bool is_external;
};

/* Eight bytes are enough to tell. */
bool macho_is_macho(struct bytes contents);

/* The images of a fat file, or the only one of a thin file. */
int macho_list_slices(struct bytes contents, struct macho_slices *slices, struct error *err);

/* `contents` is one slice's. Nothing needs closing after a failure. */
int macho_image_open(struct macho_image *image, struct bytes contents, struct error *err);

void macho_image_close(struct macho_image *image);

struct stored_dwarf macho_stored_dwarf(const struct macho_image *image);

bool macho_has_dwarf(const struct macho_image *image);

/* The next symbol that is defined in code, passing over stabs. `in` starts as a cursor over
 * `image->symbols`. False at the end. */
bool macho_next_symbol(const struct macho_image *image, struct cursor *in, struct macho_symbol *symbol);

/* Moves `offset`, which starts at 0 and counts from __TEXT, to the next function. `in` starts as a cursor
 * over `image->function_starts`. Bit 0 marks Thumb code on 32-bit ARM. False at the end, and `in` has
 * overrun if the list is damaged. */
bool macho_next_function_start(struct cursor *in, uint64_t *offset);
