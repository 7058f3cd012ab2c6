/* How a Mach-O file announces its word size, for the readers in this folder. */
#pragma once

#include "formats/base/cursor.h"

#define IMAGE_MAGIC_32 0xfeedfaceU
#define IMAGE_MAGIC_64 0xfeedfacfU
#define FAT_MAGIC_32 0xcafebabeU
#define FAT_MAGIC_64 0xcafebabfU

static inline bool is_image_magic(uint32_t magic)
{
    return magic == IMAGE_MAGIC_32 || magic == IMAGE_MAGIC_64;
}

static inline uint64_t cursor_word(struct cursor *in, bool is_64_bit)
{
    return is_64_bit ? cursor_u64(in) : cursor_u32(in);
}
