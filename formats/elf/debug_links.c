/* Reads the sections that name a debug file, or hold one. */
#include "formats/elf/debug_links.h"

#include <lzma.h>
#include <sys/param.h>

#include "formats/base/limits.h"

enum {
    HASHED_TEXT_SIZE = 4096,
    UNPACKING_STEP = 1 << 16,
};

typedef VECTOR(uint8_t) byte_list;

static struct bytes section_bytes(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    if (!elf_find_section(file, name, &header) || header.sh_type == SHT_NOBITS)
        return bytes_of("", 0);
    return bytes_slice(file->contents, header.sh_offset, header.sh_size);
}

bool elf_is_debug_only(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_find_section(file, ".text", &header) && header.sh_type == SHT_NOBITS;
}

/* Counts the NUL. 0 if the name is empty or has no end. */
static size_t size_of_first_name(struct bytes link)
{
    size_t length = link.size ? strnlen((const char *)link.data, link.size) : 0;
    return length && length < link.size ? length + 1 : 0;
}

const char *elf_debug_link(const struct elf_file *file, uint32_t *checksum)
{
    struct bytes link = section_bytes(file, ".gnu_debuglink");
    size_t name_size = size_of_first_name(link);
    if (name_size == 0)
        return NULL;
    struct cursor in = cursor_over(link, elf_is_swapped(file));
    cursor_skip(&in, roundup(name_size, sizeof *checksum));
    *checksum = cursor_u32(&in);
    return (const char *)link.data;
}

const char *elf_supplement_link(const struct elf_file *file, struct build_id *id)
{
    struct bytes link = section_bytes(file, ".gnu_debugaltlink");
    size_t name_size = size_of_first_name(link);
    if (name_size == 0)
        return NULL;
    *id = build_id_of(bytes_from(link, name_size));
    return id->size ? (const char *)link.data : NULL;
}

static int unpack(lzma_stream *stream, byte_list *unpacked, struct error *err)
{
    lzma_ret status = lzma_stream_decoder(stream, LARGEST_MINI_DEBUG_INFO, 0);
    while (status == LZMA_OK) {
        if (unpacked->count >= LARGEST_MINI_DEBUG_INFO)
            return error_limit(err, ".gnu_debugdata is larger than the limit of %d MiB",
                               LARGEST_MINI_DEBUG_INFO >> 20);
        if (!vector_reserve(unpacked, (size_t)unpacked->count + UNPACKING_STEP))
            return error_memory(err);
        stream->next_out = unpacked->items + unpacked->count;
        stream->avail_out = UNPACKING_STEP;
        status = lzma_code(stream, LZMA_FINISH);
        unpacked->count = (uint32_t)stream->total_out;
    }
    if (status == LZMA_MEM_ERROR)
        return error_memory(err);
    return status == LZMA_STREAM_END ? 0 : error_set(err, ".gnu_debugdata is damaged");
}

int elf_mini_debug_info(const struct elf_file *file, struct arena *arena, struct bytes *contents,
                        struct error *err)
{
    struct bytes packed = section_bytes(file, ".gnu_debugdata");
    *contents = bytes_of("", 0);
    if (packed.size == 0)
        return 0;
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    byte_list unpacked = {0};
    int result = unpack(&stream, &unpacked, err);
    lzma_end(&stream);
    const char *copy = result ? NULL : arena_copy(arena, bytes_of(unpacked.items, unpacked.count));
    if (copy)
        *contents = bytes_of(copy, unpacked.count);
    vector_free(&unpacked);
    return result || copy ? result : error_memory(err);
}

struct build_id elf_text_hash(const struct elf_file *file)
{
    struct bytes text = section_bytes(file, ".text");
    struct build_id hash = {.size = text.size ? SHORT_ID_SIZE : 0};
    for (size_t i = 0; i < MIN(text.size, HASHED_TEXT_SIZE); i++)
        hash.data[i % SHORT_ID_SIZE] ^= text.data[i];
    return hash;
}
