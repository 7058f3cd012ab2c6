/* The kernel takes far longer to print its list than we take to read a copy. An entry of the cache is that
 * text and then its CRC-32. It gives away the kernel's addresses, so each user has a private one. */
#include "libsym/native/running_kernel.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/index_map.h"
#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "formats/kallsyms/kallsyms.h"
#include "libsym/native/cache_folder.h"

enum {
    LONGEST_ENTRY_NAME = 32,
    WORDS_OF_USE = 3, /* in a line of /proc/modules, between the size and the address */
};

/* Who uses a module changes all the time, and changes no symbol. */
static uint64_t hash_modules(uint64_t hash, struct bytes list)
{
    for (struct cursor in = cursor_over(list, false); cursor_left(&in);) {
        struct cursor line = cursor_over(text_read_line(&in), false);
        hash = hash_words(hash, index_hash_bytes(text_read_word(&line)));
        hash = hash_words(hash, index_hash_bytes(text_read_word(&line)));
        for (int i = 0; i < WORDS_OF_USE; i++)
            text_read_word(&line);
        hash = hash_words(hash, index_hash_bytes(text_read_word(&line)));
    }
    return hash;
}

/* A kernel that is built without modules has no list of them. */
static bool name_entry(char name[LONGEST_ENTRY_NAME])
{
    struct error ignored;
    struct bytes boot = {0};
    struct bytes modules = {0};
    bool is_known = file_read("/proc/sys/kernel/random/boot_id", LARGEST_KALLSYMS, &boot, &ignored) == 0 &&
                    (access("/proc/modules", F_OK) ||
                     file_read("/proc/modules", LARGEST_KALLSYMS, &modules, &ignored) == 0);
    if (is_known)
        snprintf(name, LONGEST_ENTRY_NAME, "%016" PRIx64 CACHED_KERNEL_ENDING,
                 hash_modules(hash_words(index_hash_bytes(boot), geteuid()), modules));
    free((void *)boot.data);
    free((void *)modules.data);
    return is_known;
}

static uint32_t checksum_of(struct bytes text)
{
    return libdeflate_crc32(0, text.data, text.size);
}

static bool read_entry(const struct cache_folder *cache, const char *name, struct bytes *text)
{
    struct error ignored;
    struct mapped_file file;
    if (cache_folder_map(cache, name, &file, &ignored))
        return false;
    struct bytes list = bytes_slice(file.bytes, 0, file.bytes.size - sizeof(uint32_t));
    struct cursor trailer = cursor_over(bytes_from(file.bytes, list.size), false);
    bool is_sound = file.status.st_uid == geteuid() && list.size && cursor_u32(&trailer) == checksum_of(list);
    void *copy = is_sound ? malloc(list.size) : NULL;
    if (copy)
        *text = bytes_of(memcpy(copy, list.data, list.size), list.size);
    file_unmap(&file);
    return copy != NULL;
}

/* A list whose addresses are hidden is of no use, and they may be shown later. */
static bool shows_addresses(struct bytes text)
{
    struct kallsyms_entry entry;
    for (struct cursor in = cursor_over(text, false); kallsyms_next(&in, &entry);) {
        if (entry.address)
            return true;
    }
    return false;
}

/* A failure costs only time. */
static void write_entry(const struct cache_folder *cache, const char *name, struct bytes text)
{
    struct error ignored;
    struct output_file file;
    uint32_t checksum = checksum_of(text);
    if (cache_folder_begin(cache, name, &(struct audience){.is_limited = true}, &file, &ignored) == 0) {
        sink_write(&file.sink, text);
        sink_write(&file.sink, bytes_of(&checksum, sizeof checksum));
        cache_folder_commit(cache, &file, &ignored);
    }
    output_file_close(&file);
}

int running_kernel_read_list(const struct cache_folder *cache, struct bytes *text, struct error *err)
{
    char name[LONGEST_ENTRY_NAME];
    bool is_cached = cache->path && name_entry(name);
    if (is_cached && read_entry(cache, name, text))
        return 0;
    if (file_read(RUNNING_KERNEL_SYMBOLS, LARGEST_KALLSYMS, text, err))
        return -1;
    if (is_cached && shows_addresses(*text))
        write_entry(cache, name, *text);
    return 0;
}
