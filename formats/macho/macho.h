/* The parts of a Mach-O file that symbolication needs. Results point into the bytes that were given. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/vector.h"
#include "formats/dwarf/sections.h"

enum {
    /* A Java class starts as a fat file does, with a version of 45 or more in place of the count. */
    MACHO_MOST_IMAGES = 44,
    MACHO_CPU_X86 = 7,
    MACHO_CPU_ARM = 12,
    MACHO_CPU_64_BIT = 0x1000000,
    MACHO_CPU_32_BIT_POINTERS = 0x2000000,
    MACHO_SUBTYPE_MASK = 0xffffff, /* the rest are capabilities */
};

/* One image, as its header and load commands describe it. */
struct macho_slice {
    struct bytes contents;
    uint64_t file_offset;
    uint32_t cpu_type; /* as a fat header gives these */
    uint32_t cpu_subtype;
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
    uint64_t relocations_offset;
    uint64_t relocations_size;
    uint32_t first_indirect_symbol; /* in a section of stubs or of their pointers */
    uint32_t stub_size;
    uint8_t type;
    bool is_code;
};

struct macho_image {
    struct bytes contents;
    bool swapped;
    bool is_64_bit;
    bool is_dsym;
    bool is_object;
    uint32_t cpu_type;
    uint32_t cpu_subtype;
    struct build_id uuid;
    bool has_text_segment;
    uint64_t base_address; /* of __TEXT */
    VECTOR(struct macho_section) sections;
    struct bytes symbols;
    struct bytes strings;
    struct bytes function_starts;
    struct bytes indirect_symbols;
    struct bytes linker_hints;
};

/* A row of the symbol table, of any kind. */
struct macho_entry {
    uint32_t name_offset;
    uint8_t type;
    uint8_t section_number;
    uint64_t value;
};

struct macho_symbol {
    uint64_t address;
    const struct macho_section *section;
    struct bytes name; /* as the file spells it; empty if it has none */
    bool is_external;
};

static inline uint64_t macho_word(struct cursor *in, bool is_64_bit)
{
    return is_64_bit ? cursor_u64(in) : cursor_u32(in);
}

static inline size_t macho_symbol_size(const struct macho_image *image)
{
    return image->is_64_bit ? 16 : 12;
}

static inline bool macho_is_x86_64(const struct macho_image *image)
{
    return image->cpu_type == (MACHO_CPU_X86 | MACHO_CPU_64_BIT);
}

/* With pointers of either size. */
static inline bool macho_is_arm64(const struct macho_image *image)
{
    return image->cpu_type == (MACHO_CPU_ARM | MACHO_CPU_64_BIT) ||
           image->cpu_type == (MACHO_CPU_ARM | MACHO_CPU_32_BIT_POINTERS);
}

/* As much of the section as the file holds. */
static inline struct bytes macho_section_bytes(const struct macho_image *image,
                                               const struct macho_section *section)
{
    return bytes_slice(image->contents, section->file_offset, section->size);
}

/* The compiler puts an underscore before each name, but for those like -[Class method]. */
static inline struct bytes macho_source_name(struct bytes name)
{
    return bytes_start_with(name, "_") ? bytes_from(name, 1) : name;
}

/* Eight bytes are enough to tell. */
bool macho_is_macho(struct bytes contents);

bool macho_is_fat(struct bytes contents);

/* Whether it is, thin or fat, a compiler's output that is not linked yet. */
bool macho_is_object(struct bytes contents);

/* The parts of a fat file, which may be archives, or else the whole as one part. Their contents are not read.
 */
int macho_divide(struct bytes contents, struct macho_slices *slices, struct error *err);

/* The part of a fat file that a linker would take for `image`, or else the whole. */
int macho_part_for(const struct macho_image *image, struct bytes contents, struct bytes *part,
                   struct error *err);

/* The images of a fat file, or the only one of a thin file. */
int macho_list_slices(struct bytes contents, struct macho_slices *slices, struct error *err);

/* `contents` is one slice's. Nothing needs closing after a failure. */
int macho_image_open(struct macho_image *image, struct bytes contents, struct error *err);

void macho_image_close(struct macho_image *image);

/* The first of that name in any segment, or NULL. */
const struct macho_section *macho_find_section(const struct macho_image *image, const char *name);

struct stored_dwarf macho_stored_dwarf(const struct macho_image *image);

bool macho_has_dwarf(const struct macho_image *image);

/* `in` starts as a cursor over `image->symbols`. False at the end. */
bool macho_next_entry(const struct macho_image *image, struct cursor *in, struct macho_entry *entry);

/* Empty if it has none. */
struct bytes macho_entry_name(const struct macho_image *image, const struct macho_entry *entry);

/* The section of code that the entry's value lies in, or NULL. */
const struct macho_section *macho_entry_code(const struct macho_image *image,
                                             const struct macho_entry *entry);

/* The next symbol that is defined in code, passing over stabs. `in` starts as a cursor over
 * `image->symbols`. False at the end. */
bool macho_next_symbol(const struct macho_image *image, struct cursor *in, struct macho_symbol *symbol);

/* Moves `offset`, which starts at 0 and counts from __TEXT, to the next function. `in` starts as a cursor
 * over `image->function_starts`. Bit 0 marks Thumb code on 32-bit ARM. False at the end, and `in` has
 * overrun if the list is damaged. */
bool macho_next_function_start(struct cursor *in, uint64_t *offset);

/* A few instructions that lead to a function which is bound at run time. */
struct macho_stub {
    uint64_t address;
    uint64_t size;
    struct bytes target; /* its symbol as the file spells it, or the message's selector */
    bool sends_message;  /* of Objective-C */
};

typedef bool macho_stub_visitor(void *context, const struct macho_stub *stub);

/* Visits each stub, and the code that binds it on its first call. False as soon as `visit` is. */
bool macho_visit_stubs(const struct macho_image *image, macho_stub_visitor *visit, void *context);

/* The part of that for messages. */
bool macho_visit_selector_stubs(const struct macho_image *image, macho_stub_visitor *visit, void *context);
