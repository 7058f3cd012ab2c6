/* An entry holds the finished tables: a CRC-32 of the rest, the size of the kernel's code, and then each
 * part's name, count and symbols. Numbers are LEB128. It tells where the kernel's functions are, so each user
 * has a private one. */
#include "libsym/native/kernel_cache.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/buffer.h"
#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "formats/ehframe/encoding.h"
#include "libsym/native/cache_folder.h"

enum {
    ENTRY_EDITION = 1,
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
bool kernel_cache_name(const char *base_symbol, char name[LONGEST_KERNEL_ENTRY_NAME])
{
    struct error ignored;
    struct bytes boot = {0};
    struct bytes modules = {0};
    bool is_known = file_read("/proc/sys/kernel/random/boot_id", LARGEST_KALLSYMS, &boot, &ignored) == 0 &&
                    (access("/proc/modules", F_OK) ||
                     file_read("/proc/modules", LARGEST_KALLSYMS, &modules, &ignored) == 0);
    uint64_t hash =
        hash_words(index_hash_bytes(bytes_of_string(base_symbol)), pair_key(ENTRY_EDITION, geteuid()));
    if (is_known)
        snprintf(name, LONGEST_KERNEL_ENTRY_NAME, "%016" PRIx64 CACHED_KERNEL_ENDING,
                 hash_modules(hash_words(hash, index_hash_bytes(boot)), modules));
    free((void *)boot.data);
    free((void *)modules.data);
    return is_known;
}

static uint32_t checksum_of(struct bytes contents)
{
    return libdeflate_crc32(0, contents.data, contents.size);
}

static bool read_part(struct cursor *in, struct kernel_symbols *kernel)
{
    struct kernel_part *part = kernel_symbols_add_part(kernel, cursor_bytes(in, eh_read_unsigned(in)));
    uint64_t count = eh_read_unsigned(in);
    if (!part || count > cursor_left(in) || !vector_reserve(&part->symbols, count))
        return false;
    for (uint64_t address = 0; part->symbols.count < count;) {
        struct symbol *symbol = &part->symbols.items[part->symbols.count++];
        address += eh_read_unsigned(in);
        *symbol = (struct symbol){.address = address, .size = eh_read_unsigned(in), .outer = NO_INDEX};
        symbol->name = cursor_bytes(in, eh_read_unsigned(in));
    }
    return !cursor_overran(in);
}

bool kernel_cache_read(const struct cache_folder *cache, const char *name, struct kernel_symbols *kernel)
{
    struct error ignored;
    if (cache_folder_map(cache, name, &kernel->entry, &ignored))
        return false;
    struct cursor in = cursor_over(kernel->entry.bytes, false);
    uint32_t checksum = cursor_u32(&in);
    bool ok = kernel->entry.status.st_uid == geteuid() && cursor_left(&in) &&
              checksum == checksum_of(bytes_from(kernel->entry.bytes, sizeof checksum));
    kernel->code_size = eh_read_unsigned(&in);
    while (ok && cursor_left(&in))
        ok = read_part(&in, kernel);
    if (!ok)
        kernel_symbols_free(kernel);
    return ok;
}

static void add_name(struct buffer *out, struct bytes name)
{
    buffer_add_unsigned(out, name.size);
    buffer_add(out, name);
}

static void add_part(struct buffer *out, const struct kernel_part *part)
{
    add_name(out, part->module);
    buffer_add_unsigned(out, part->symbols.count);
    for (uint32_t i = 0; i < part->symbols.count; i++) {
        const struct symbol *symbol = &part->symbols.items[i];
        buffer_add_unsigned(out, symbol->address - (i ? symbol[-1].address : 0));
        buffer_add_unsigned(out, symbol->size);
        add_name(out, symbol->name);
    }
}

void kernel_cache_write(const struct cache_folder *cache, const char *name,
                        const struct kernel_symbols *kernel)
{
    struct buffer contents = {0};
    buffer_add_unsigned(&contents, kernel->code_size);
    for (uint32_t i = 0; i < kernel->parts.count; i++)
        add_part(&contents, &kernel->parts.items[i]);
    uint32_t checksum = checksum_of(buffer_bytes(&contents));
    struct error ignored;
    struct output_file file;
    if (cache_folder_begin(cache, name, &(struct audience){.is_limited = true}, &file, &ignored) == 0 &&
        !contents.out_of_memory) {
        sink_write(&file.sink, bytes_of(&checksum, sizeof checksum));
        sink_write(&file.sink, buffer_bytes(&contents));
        cache_folder_commit(cache, &file, &ignored);
    }
    output_file_close(&file);
    vector_free(&contents.bytes);
}
