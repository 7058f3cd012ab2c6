/* Divides a fat file into its parts, one for each processor. */
#include "formats/macho/macho.h"

#define FAT_MAGIC_32 0xcafebabeU
#define FAT_MAGIC_64 0xcafebabfU

/* A fat header is always big-endian. */
static struct cursor fat_cursor(struct bytes contents)
{
    return cursor_over(contents, __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__);
}

bool macho_is_fat(struct bytes contents)
{
    struct cursor in = fat_cursor(contents);
    uint32_t magic = cursor_u32(&in);
    uint32_t count = cursor_u32(&in);
    return (magic == FAT_MAGIC_32 || magic == FAT_MAGIC_64) && count > 0 && count <= MACHO_MOST_IMAGES;
}

static int read_fat_entry(struct cursor *in, bool is_wide, struct bytes contents, struct macho_slice *slice,
                          struct error *err)
{
    *slice = (struct macho_slice){.cpu_type = cursor_u32(in)};
    slice->cpu_subtype = cursor_u32(in) & MACHO_SUBTYPE_MASK;
    slice->file_offset = macho_word(in, is_wide);
    uint64_t size = macho_word(in, is_wide);
    macho_word(in, is_wide); /* the alignment */
    slice->contents = bytes_slice(contents, slice->file_offset, size);
    if (cursor_overran(in) || slice->contents.size != size)
        return error_set(err, "is cut short: an image of this fat Mach-O file lies past its end");
    return 0;
}

int macho_divide(struct bytes contents, struct macho_slices *slices, struct error *err)
{
    if (!macho_is_fat(contents)) {
        slices->count = 1;
        slices->items[0] = (struct macho_slice){.contents = contents};
        return 0;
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

int macho_part_for(const struct macho_image *image, struct bytes contents, struct bytes *part,
                   struct error *err)
{
    *part = contents;
    struct macho_slices slices;
    if (!macho_is_fat(contents))
        return 0;
    if (macho_divide(contents, &slices, err))
        return -1;
    const struct macho_slice *chosen = NULL;
    for (uint32_t i = 0; i < slices.count; i++) {
        const struct macho_slice *slice = &slices.items[i];
        if (slice->cpu_type == image->cpu_type && (!chosen || slice->cpu_subtype == image->cpu_subtype))
            chosen = slice;
    }
    if (!chosen)
        return error_set(err, "is for other processors");
    *part = chosen->contents;
    return 0;
}
