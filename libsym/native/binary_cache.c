/* Each module finds and checks its own files. Only then are they compared with those of other modules. */
#include "libsym/native/binary_cache.h"

#include <sys/param.h>

#include "formats/base/file.h"
#include "libsym/native/search.h"

enum {
    HASHED_SIZE = 4096,
};

/* A build id is not enough, since stripping or editing a file keeps it. */
static bool has_same_contents(const struct binary_file *left, const struct binary_file *right)
{
    if (left->status.st_ino && is_same_file(&left->status, &right->status))
        return left->contents.size == right->contents.size &&
               nanoseconds_of(left->status.st_mtim) == nanoseconds_of(right->status.st_mtim);
    return bytes_equal(left->contents, right->contents);
}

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
    bool is_same = left->base_address == right->base_address && left->code_shift == right->code_shift &&
                   left->has_code_shift == right->has_code_shift &&
                   has_same_offsets(&left->elf, &right->elf) &&
                   bytes_equal(build_id_bytes(&left->build_id), build_id_bytes(&right->build_id));
    for (enum binary_role role = 0; is_same && role < BINARY_ROLE_COUNT; role++)
        is_same = has_same_contents(&left->files[role], &right->files[role]);
    return is_same;
}

static bool has_same_path(const struct binary_file *left, const struct binary_file *right)
{
    return left->path && right->path ? strcmp(left->path, right->path) == 0 : left->path == right->path;
}

static bool has_same_neighbours(struct binary *kept, const struct binary *binary)
{
    return (has_same_path(&kept->files[BINARY_OWN], &binary->files[BINARY_OWN]) &&
            has_same_path(&kept->files[BINARY_DEBUG], &binary->files[BINARY_DEBUG])) ||
           !binary_reads_beside(kept);
}

/* `perf inject` makes thousands of small files that differ only in a name. */
static uint64_t hash_contents(const struct binary *binary)
{
    struct bytes contents = binary->files[BINARY_OWN].contents;
    return hash_words(index_hash_bytes(bytes_of(contents.data, MIN(contents.size, HASHED_SIZE))),
                      contents.size);
}

/* Binaries with one hash take successive scopes of `by_contents`. Their bytes are compared last, since that
 * brings both files into memory, where one that is not shared would stay. */
struct binary *binary_cache_share(struct binary_cache *cache, struct binary *binary, bool skips_dwarf)
{
    uint64_t hash = hash_contents(binary);
    uint32_t scope = 0;
    for (uint32_t index; (index = index_map_get(&cache->by_contents, hash, scope)) != NO_INDEX; scope++) {
        struct binary *kept = cache->binaries.items[index];
        if ((skips_dwarf || has_same_neighbours(kept, binary)) && is_same_image(kept, binary)) {
            binary_close(binary);
            return kept;
        }
    }
    struct binary *added = arena_allocate(&cache->arena, sizeof *added);
    if (!added || !vector_push(&cache->binaries, added) ||
        !index_map_put(&cache->by_contents, hash, scope, cache->binaries.count - 1)) {
        binary_close(binary);
        return NULL;
    }
    *added = *binary;
    *binary = (struct binary){0};
    return added;
}

void binary_cache_free(struct binary_cache *cache)
{
    for (uint32_t i = 0; i < cache->binaries.count; i++)
        binary_close(cache->binaries.items[i]);
    for (uint32_t i = 0; i < cache->indexes.count; i++)
        search_free_index(cache->indexes.items[i]);
    kernel_symbols_free(&cache->kernel);
    vector_free(&cache->binaries);
    vector_free(&cache->indexes);
    index_map_free(&cache->by_contents);
    arena_free(&cache->arena);
}
