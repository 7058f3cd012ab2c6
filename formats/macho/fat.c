/* Recognises Mach-O files, and divides fat ones into their images. */
#include "formats/macho/macho.h"

#include "formats/macho/magic.h"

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
    return macho_identify_slice(slice, err);
}

int macho_list_slices(struct bytes contents, struct macho_slices *slices, struct error *err)
{
    if (!is_fat(contents)) {
        slices->count = 1;
        slices->items[0] = (struct macho_slice){.contents = contents};
        return macho_identify_slice(&slices->items[0], err);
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
