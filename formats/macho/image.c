/* Divides a Mach-O file into its images, and reads the header and the load commands of each. */
#include "formats/macho/macho.h"

#include <stdio.h>

enum {
    COMMAND_SEGMENT_32 = 0x1,
    COMMAND_SYMBOL_TABLE = 0x2,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_UUID = 0x1b,
    COMMAND_FUNCTION_STARTS = 0x26,
    COMMAND_HEADER_SIZE = 8,

    FILE_TYPE_DSYM = 0xa,
    NAME_SIZE = 16,
    UUID_SIZE = 16,
    SYMBOL_SIZE_32 = 12,
    SYMBOL_SIZE_64 = 16,

    CPU_X86 = 7,
    CPU_POWERPC = 18,
    CPU_64_BIT = 0x1000000,
    CPU_32_BIT_POINTERS = 0x2000000,
    SUBTYPE_MASK = 0xffffff, /* the rest are capabilities */
    ANY_SUBTYPE = SUBTYPE_MASK + 1,
};

#define IMAGE_MAGIC_32 0xfeedfaceU
#define IMAGE_MAGIC_64 0xfeedfacfU
#define FAT_MAGIC_32 0xcafebabeU
#define FAT_MAGIC_64 0xcafebabfU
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

static uint64_t cursor_word(struct cursor *in, bool is_64_bit)
{
    return is_64_bit ? cursor_u64(in) : cursor_u32(in);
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
    header->cpu_subtype = cursor_u32(&in) & SUBTYPE_MASK;
    header->file_type = cursor_u32(&in);
    header->commands_left = cursor_u32(&in);
    uint32_t commands_size = cursor_u32(&in);
    cursor_word(&in, header->is_64_bit); /* flags, and padding */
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
        {CPU_X86, ANY_SUBTYPE, "i386"},
        {CPU_X86 | CPU_64_BIT, 8, "x86_64h"},
        {CPU_X86 | CPU_64_BIT, ANY_SUBTYPE, "x86_64"},
        {MACHO_CPU_ARM, 6, "armv6"},
        {MACHO_CPU_ARM, 9, "armv7"},
        {MACHO_CPU_ARM, 11, "armv7s"},
        {MACHO_CPU_ARM, 12, "armv7k"},
        {MACHO_CPU_ARM, ANY_SUBTYPE, "arm"},
        {MACHO_CPU_ARM | CPU_64_BIT, 2, "arm64e"},
        {MACHO_CPU_ARM | CPU_64_BIT, ANY_SUBTYPE, "arm64"},
        {MACHO_CPU_ARM | CPU_32_BIT_POINTERS, ANY_SUBTYPE, "arm64_32"},
        {CPU_POWERPC, ANY_SUBTYPE, "ppc"},
        {CPU_POWERPC | CPU_64_BIT, ANY_SUBTYPE, "ppc64"},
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

/* A fat header is always big-endian. */
static struct cursor fat_cursor(struct bytes contents)
{
    return cursor_over(contents, __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__);
}

static bool is_fat(struct bytes contents)
{
    struct cursor in = fat_cursor(contents);
    uint32_t magic = cursor_u32(&in);
    uint32_t count = cursor_u32(&in);
    return (magic == FAT_MAGIC_32 || magic == FAT_MAGIC_64) && count > 0 && count <= MACHO_MOST_IMAGES;
}

bool macho_is_macho(struct bytes contents)
{
    struct cursor in = cursor_over(contents, false);
    uint32_t magic = cursor_u32(&in);
    return is_image_magic(magic) || is_image_magic(__builtin_bswap32(magic)) || is_fat(contents);
}

static int read_fat_entry(struct cursor *in, bool is_wide, struct bytes contents, struct macho_slice *slice,
                          struct error *err)
{
    cursor_skip(in, 2 * sizeof(uint32_t)); /* the processor, which the image names too */
    uint64_t offset = cursor_word(in, is_wide);
    uint64_t size = cursor_word(in, is_wide);
    cursor_word(in, is_wide); /* the alignment */
    *slice = (struct macho_slice){.contents = bytes_slice(contents, offset, size), .file_offset = offset};
    if (cursor_overran(in) || slice->contents.size != size)
        return error_set(err, "is cut short: an image of this fat Mach-O file lies past its end");
    return identify_slice(slice, err);
}

int macho_list_slices(struct bytes contents, struct macho_slices *slices, struct error *err)
{
    if (!is_fat(contents)) {
        slices->count = 1;
        slices->items[0] = (struct macho_slice){.contents = contents};
        return identify_slice(&slices->items[0], err);
    }
    struct cursor in = fat_cursor(contents);
    bool is_wide = cursor_u32(&in) == FAT_MAGIC_64;
    slices->count = cursor_u32(&in);
    for (uint32_t i = 0; i < slices->count; i++) {
        if (read_fat_entry(&in, is_wide, contents, &slices->items[i], err))
            return -1;
    }
    return 0;
}

/* `slide` takes an address in the segment to its place in the file. */
static struct macho_section read_section(struct cursor *in, bool is_64_bit, uint64_t slide)
{
    struct macho_section section = {.name = cursor_padded_string(in, NAME_SIZE)};
    section.segment_name = cursor_padded_string(in, NAME_SIZE);
    section.address = cursor_word(in, is_64_bit);
    section.size = cursor_word(in, is_64_bit);
    section.file_offset = cursor_u32(in);
    /* That field wraps around in a dSYM of more than 4 GiB. */
    if (is_64_bit && (uint32_t)(section.address + slide) == section.file_offset)
        section.file_offset = section.address + slide;
    cursor_skip(in, 3 * sizeof(uint32_t)); /* alignment and relocations */
    section.is_code = cursor_u32(in) & SECTION_HAS_INSTRUCTIONS;
    cursor_skip(in, (is_64_bit ? 3 : 2) * sizeof(uint32_t));
    if (section.address + section.size < section.address)
        cursor_fail(in);
    return section;
}

static int read_segment(struct macho_image *image, struct cursor *in, bool is_64_bit, struct error *err)
{
    struct bytes name = cursor_padded_string(in, NAME_SIZE);
    uint64_t address = cursor_word(in, is_64_bit);
    cursor_word(in, is_64_bit); /* the size in memory */
    uint64_t file_offset = cursor_word(in, is_64_bit);
    cursor_word(in, is_64_bit);            /* the size in the file */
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
        if (read_table(image, in, image->is_64_bit ? SYMBOL_SIZE_64 : SYMBOL_SIZE_32, &image->symbols, err))
            return -1;
        return read_table(image, in, 1, &image->strings, err);
    case COMMAND_FUNCTION_STARTS:
        return read_table(image, in, 1, &image->function_starts, err);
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
    if (cursor_overran(&header->commands))
        return error_in_commands(err);
    return image->has_text_segment ? 0
                                   : error_set(err, "is not a linked Mach-O file: it has no __TEXT segment");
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
        .cpu_type = header.cpu_type,
    };
    if (read_commands(image, &header, err) == 0)
        return 0;
    macho_image_close(image);
    return -1;
}

void macho_image_close(struct macho_image *image)
{
    vector_free(&image->sections);
    *image = (struct macho_image){0};
}
