/* A binary is lent to one module at a time, and is known by its file, so each recording still checks it. */
#include "libsym/native/cache.h"

#include "formats/base/file.h"

/* A debug file that stands in for its binary takes its offsets from the recording. */
static bool has_same_offsets(const struct elf_file *left, const struct elf_file *right)
{
    bool is_same = left->segments.count == right->segments.count;
    for (uint32_t i = 0; is_same && i < left->segments.count; i++)
        is_same = left->segments.items[i].file_offset == right->segments.items[i].file_offset &&
                  left->segments.items[i].file_size == right->segments.items[i].file_size;
    return is_same;
}

static bool is_same_image(const struct binary *left, const struct binary *right)
{
    return is_same_file(&left->status, &right->status) && has_same_offsets(&left->elf, &right->elf) &&
           nanoseconds_of(left->status.st_mtim) == nanoseconds_of(right->status.st_mtim) &&
           bytes_equal(build_id_bytes(&left->build_id), build_id_bytes(&right->build_id));
}

static bool has_own_file(const struct binary *binary)
{
    return binary_is_open(binary) && binary->path && binary->status.st_ino;
}

bool binary_cache_take(struct binary_cache *cache, struct binary *binary)
{
    for (uint32_t i = 0; cache && has_own_file(binary) && i < cache->binaries.count; i++) {
        struct binary *kept = &cache->binaries.items[i];
        if (!is_same_image(kept, binary))
            continue;
        binary_close(binary);
        *binary = *kept;
        *kept = cache->binaries.items[--cache->binaries.count];
        return true;
    }
    return false;
}

void binary_cache_put(struct binary_cache *cache, struct binary *binary)
{
    if (cache && has_own_file(binary) && vector_push(&cache->binaries, *binary))
        *binary = (struct binary){0};
    else
        binary_close(binary);
}

void binary_cache_free(struct binary_cache *cache)
{
    for (uint32_t i = 0; i < cache->binaries.count; i++)
        binary_close(&cache->binaries.items[i]);
    vector_free(&cache->binaries);
}
