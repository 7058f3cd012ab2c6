/* Reads the header and the load commands of a Mach-O image. */
#include "formats/macho/macho.h"

#include <stdio.h>

enum {
    COMMAND_SEGMENT_32 = 0x1,
    COMMAND_SYMBOL_TABLE = 0x2,
    COMMAND_DYNAMIC_SYMBOLS = 0xb,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_UUID = 0x1b,
    COMMAND_FUNCTION_STARTS = 0x26,
    COMMAND_LINKER_HINTS = 0x2e,
    COMMAND_HEADER_SIZE = 8,

    FILE_TYPE_OBJECT = 0x1,
    FILE_TYPE_DSYM = 0xa,
    NAME_SIZE = 16,
    UUID_SIZE = 16,
    RELOCATION_SIZE = 8,
    FIELDS_BEFORE_INDIRECT_SYMBOLS = 12,

    CPU_POWERPC = 18,
    ANY_SUBTYPE = MACHO_SUBTYPE_MASK + 1,
};

#define IMAGE_MAGIC_32 0xfeedfaceU
#define IMAGE_MAGIC_64 0xfeedfacfU
#define SECTION_HAS_INSTRUCTIONS 0x80000400U

struct header {
    bool is_64_bit;
    uint32_t cpu_type;
    uint32_t cpu_subtype;
    uint32_t file_type;
    uint32_t commands_left;
    struct cursor commands;
};

static bool is_image_magic(uint32_t magic)
{
    return magic == IMAGE_MAGIC_32 || magic == IMAGE_MAGIC_64;
}

static int read_header(struct bytes contents, struct header *header, struct error *err)
{
    struct cursor in = cursor_over(contents, false);
    uint32_t magic = cursor_u32(&in);
    in.swapped = !is_image_magic(magic);
    if (in.swapped)
        magic = __builtin_bswap32(magic);
    *header = (struct header){.is_64_bit = magic == IMAGE_MAGIC_64};
    if (!is_image_magic(magic))
        return error_set(err, "is not a Mach-O program, library or dSYM");
    header->cpu_type = cursor_u32(&in);
    header->cpu_subtype = cursor_u32(&in) & MACHO_SUBTYPE_MASK;
    header->file_type = cursor_u32(&in);
    header->commands_left = cursor_u32(&in);
    uint32_t commands_size = cursor_u32(&in);
    macho_word(&in, header->is_64_bit); /* flags, and padding */
    header->commands = cursor_part(&in, commands_size);
    return cursor_overran(&in) ? error_set(err, "is cut short in its Mach-O load commands") : 0;
}

/* False at the end, and `header->commands` has overrun if that came early. */
static bool next_command(struct header *header, uint32_t *type, struct cursor *body)
{
    if (header->commands_left == 0)
        return false;
    header->commands_left--;
    *type = cursor_u32(&header->commands);
    uint64_t size = cursor_u32(&header->commands);
    *body = cursor_part(&header->commands, size - COMMAND_HEADER_SIZE);
    return !cursor_overran(&header->commands);
}

static int error_in_commands(struct error *err)
{
    return error_set(err, "has a damaged Mach-O load command");
}

static void name_architecture(const struct header *header, struct macho_slice *slice)
{
    static const struct {
        uint32_t type;
        uint32_t subtype;
        const char *name;
    } known[] = {
        {MACHO_CPU_X86, ANY_SUBTYPE, "i386"},
        {MACHO_CPU_X86 | MACHO_CPU_64_BIT, 8, "x86_64h"},
        {MACHO_CPU_X86 | MACHO_CPU_64_BIT, ANY_SUBTYPE, "x86_64"},
        {MACHO_CPU_ARM, 6, "armv6"},
        {MACHO_CPU_ARM, 9, "armv7"},
        {MACHO_CPU_ARM, 11, "armv7s"},
        {MACHO_CPU_ARM, 12, "armv7k"},
        {MACHO_CPU_ARM, ANY_SUBTYPE, "arm"},
        {MACHO_CPU_ARM | MACHO_CPU_64_BIT, 2, "arm64e"},
        {MACHO_CPU_ARM | MACHO_CPU_64_BIT, ANY_SUBTYPE, "arm64"},
        {MACHO_CPU_ARM | MACHO_CPU_32_BIT_POINTERS, ANY_SUBTYPE, "arm64_32"},
        {CPU_POWERPC, ANY_SUBTYPE, "ppc"},
        {CPU_POWERPC | MACHO_CPU_64_BIT, ANY_SUBTYPE, "ppc64"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].type == header->cpu_type &&
            (known[i].subtype == ANY_SUBTYPE || known[i].subtype == header->cpu_subtype)) {
            snprintf(slice->architecture, sizeof slice->architecture, "%s", known[i].name);
            return;
        }
    }
    snprintf(slice->architecture, sizeof slice->architecture, "cpu-%x-%x", header->cpu_type,
             header->cpu_subtype);
}

/* Sets the slice's architecture and UUID from its contents. */
static int identify_slice(struct macho_slice *slice, struct error *err)
{
    struct header header;
    if (read_header(slice->contents, &header, err))
        return -1;
    name_architecture(&header, slice);
    uint32_t type;
    struct cursor body;
    while (next_command(&header, &type, &body)) {
        if (type == COMMAND_UUID)
            slice->uuid = build_id_of(cursor_bytes(&body, UUID_SIZE));
    }
    return cursor_overran(&header.commands) ? error_in_commands(err) : 0;
}

bool macho_is_macho(struct bytes contents)
{
    struct cursor in = cursor_over(contents, false);
    uint32_t magic = cursor_u32(&in);
    return is_image_magic(magic) || is_image_magic(__builtin_bswap32(magic)) || macho_is_fat(contents);
}

int macho_list_slices(struct bytes contents, struct macho_slices *slices, struct error *err)
{
    if (macho_divide(contents, slices, err))
        return -1;
    for (uint32_t i = 0; i < slices->count; i++) {
        if (identify_slice(&slices->items[i], err))
            return -1;
    }
    return 0;
}

bool macho_is_object(struct bytes contents)
{
    struct macho_slices slices;
    struct header header;
    struct error ignored;
    return macho_divide(contents, &slices, &ignored) == 0 &&
           read_header(slices.items[0].contents, &header, &ignored) == 0 &&
           header.file_type == FILE_TYPE_OBJECT;
}

/* `slide` takes an address in the segment to its place in the file. */
static struct macho_section read_section(struct cursor *in, bool is_64_bit, uint64_t slide)
{
    struct macho_section section = {.name = cursor_padded_string(in, NAME_SIZE)};
    section.segment_name = cursor_padded_string(in, NAME_SIZE);
    section.address = macho_word(in, is_64_bit);
    section.size = macho_word(in, is_64_bit);
    section.file_offset = cursor_u32(in);
    /* That field wraps around in a dSYM of more than 4 GiB. */
    if (is_64_bit && (uint32_t)(section.address + slide) == section.file_offset)
        section.file_offset = section.address + slide;
    cursor_u32(in); /* the alignment */
    section.relocations_offset = cursor_u32(in);
    section.relocations_size = (uint64_t)cursor_u32(in) * RELOCATION_SIZE;
    uint32_t flags = cursor_u32(in);
    section.is_code = flags & SECTION_HAS_INSTRUCTIONS;
    section.type = (uint8_t)flags;
    section.first_indirect_symbol = cursor_u32(in);
    section.stub_size = cursor_u32(in);
    cursor_skip(in, is_64_bit ? sizeof(uint32_t) : 0);
    if (section.address + section.size < section.address)
        cursor_fail(in);
    return section;
}

static int read_segment(struct macho_image *image, struct cursor *in, bool is_64_bit, struct error *err)
{
    struct bytes name = cursor_padded_string(in, NAME_SIZE);
    uint64_t address = macho_word(in, is_64_bit);
    macho_word(in, is_64_bit); /* the size in memory */
    uint64_t file_offset = macho_word(in, is_64_bit);
    macho_word(in, is_64_bit);             /* the size in the file */
    cursor_skip(in, 2 * sizeof(uint32_t)); /* protections */
    uint32_t section_count = cursor_u32(in);
    cursor_u32(in); /* flags */
    if (bytes_equal(name, bytes_of_string("__TEXT"))) {
        image->has_text_segment = true;
        image->base_address = address;
    }
    for (uint32_t i = 0; i < section_count && !cursor_overran(in); i++) {
        if (!vector_push(&image->sections, read_section(in, is_64_bit, file_offset - address)))
            return error_memory(err);
    }
    return 0;
}

/* As much of the table as the file holds. */
static struct bytes read_part_of_table(const struct macho_image *image, struct cursor *in, size_t item_size)
{
    uint32_t offset = cursor_u32(in);
    return bytes_slice(image->contents, offset, (uint64_t)cursor_u32(in) * item_size);
}

/* Part of a table is no use: the functions that it lacks would pass for their neighbours. */
static int read_table(const struct macho_image *image, struct cursor *in, size_t item_size,
                      struct bytes *table, struct error *err)
{
    uint32_t offset = cursor_u32(in);
    uint64_t size = (uint64_t)cursor_u32(in) * item_size;
    *table = bytes_slice(image->contents, offset, size);
    return table->size == size ? 0 : error_set(err, "is cut short: its Mach-O symbols lie past its end");
}

static int read_command(struct macho_image *image, uint32_t type, struct cursor *in, struct error *err)
{
    switch (type) {
    case COMMAND_SEGMENT_32:
    case COMMAND_SEGMENT_64:
        return read_segment(image, in, type == COMMAND_SEGMENT_64, err);
    case COMMAND_SYMBOL_TABLE:
        if (read_table(image, in, macho_symbol_size(image), &image->symbols, err))
            return -1;
        return read_table(image, in, 1, &image->strings, err);
    case COMMAND_FUNCTION_STARTS:
        return read_table(image, in, 1, &image->function_starts, err);
    case COMMAND_DYNAMIC_SYMBOLS:
        cursor_skip(in, FIELDS_BEFORE_INDIRECT_SYMBOLS * sizeof(uint32_t));
        image->indirect_symbols = read_part_of_table(image, in, sizeof(uint32_t));
        return 0;
    case COMMAND_LINKER_HINTS:
        image->linker_hints = read_part_of_table(image, in, 1);
        return 0;
    case COMMAND_UUID:
        image->uuid = build_id_of(cursor_bytes(in, UUID_SIZE));
        return 0;
    default:
        return 0;
    }
}

static int read_commands(struct macho_image *image, struct header *header, struct error *err)
{
    uint32_t type;
    struct cursor body;
    while (next_command(header, &type, &body)) {
        if (read_command(image, type, &body, err))
            return -1;
        if (cursor_overran(&body))
            return error_in_commands(err);
    }
    return cursor_overran(&header->commands) ? error_in_commands(err) : 0;
}

int macho_image_open(struct macho_image *image, struct bytes contents, struct error *err)
{
    struct header header;
    *image = (struct macho_image){0};
    if (read_header(contents, &header, err))
        return -1;
    *image = (struct macho_image){
        .contents = contents,
        .swapped = header.commands.swapped,
        .is_64_bit = header.is_64_bit,
        .is_dsym = header.file_type == FILE_TYPE_DSYM,
        .is_object = header.file_type == FILE_TYPE_OBJECT,
        .cpu_type = header.cpu_type,
        .cpu_subtype = header.cpu_subtype,
    };
    if (read_commands(image, &header, err) == 0)
        return 0;
    macho_image_close(image);
    return -1;
}

const struct macho_section *macho_find_section(const struct macho_image *image, const char *name)
{
    for (uint32_t i = 0; i < image->sections.count; i++) {
        if (bytes_equal(image->sections.items[i].name, bytes_slice(bytes_of_string(name), 0, NAME_SIZE)))
            return &image->sections.items[i];
    }
    return NULL;
}

void macho_image_close(struct macho_image *image)
{
    vector_free(&image->sections);
    *image = (struct macho_image){0};
}
