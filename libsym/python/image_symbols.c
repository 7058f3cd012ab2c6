/* Looks a name up in an image's hash table, as the dynamic loader does. */
#include <sys/param.h>

#include "libsym/python/image.h"

enum {
    MOST_DYNAMIC_ENTRIES = 256,
    LONGEST_CHAIN = 4096,
    LONGEST_SYMBOL = 64,
    GNU_HASH_SEED = 5381,
    GNU_HASH_FACTOR = 33,
};

struct lookup {
    const struct image *image;
    struct target *target;
    const char *name;
    uint64_t symbols;
    uint64_t strings;
    uint64_t gnu_table;
    uint64_t old_table;
};

/* glibc relocates these entries in place, and musl does not. */
static uint64_t address_of_entry(const struct image *image, const Elf64_Dyn *entry)
{
    return entry->d_un.d_ptr + (entry->d_un.d_ptr < image->region.start ? image->bias : 0);
}

static void read_dynamic_segment(struct lookup *lookup, const Elf64_Phdr *segment)
{
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES];
    size_t count = MIN(segment->p_filesz / sizeof entries[0], COUNT_OF(entries));
    if (!target_read(lookup->target, lookup->image->bias + segment->p_vaddr, entries,
                     count * sizeof entries[0]))
        return;
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++) {
        uint64_t address = address_of_entry(lookup->image, &entries[i]);
        if (entries[i].d_tag == DT_SYMTAB)
            lookup->symbols = address;
        else if (entries[i].d_tag == DT_STRTAB)
            lookup->strings = address;
        else if (entries[i].d_tag == DT_GNU_HASH)
            lookup->gnu_table = address;
        else if (entries[i].d_tag == DT_HASH)
            lookup->old_table = address;
    }
}

static uint64_t address_if_named(const struct lookup *lookup, uint32_t index)
{
    Elf64_Sym symbol;
    char name[LONGEST_SYMBOL];
    size_t size = MIN(strlen(lookup->name) + 1, sizeof name);
    bool is_match =
        target_read(lookup->target, lookup->symbols + index * sizeof symbol, &symbol, sizeof symbol) &&
        symbol.st_shndx != SHN_UNDEF &&
        target_read(lookup->target, lookup->strings + symbol.st_name, name, size) &&
        memcmp(name, lookup->name, size) == 0;
    return is_match ? lookup->image->bias + symbol.st_value : 0;
}

static uint32_t table_entry(const struct lookup *lookup, uint64_t table, uint64_t index)
{
    return (uint32_t)target_number(lookup->target, table + index * sizeof(uint32_t), sizeof(uint32_t));
}

static uint64_t search_gnu_table(const struct lookup *lookup)
{
    struct {
        uint32_t bucket_count;
        uint32_t first_symbol;
        uint32_t filter_words;
        uint32_t filter_shift;
    } header;
    if (!target_read(lookup->target, lookup->gnu_table, &header, sizeof header) || header.bucket_count == 0)
        return 0;
    uint32_t hash = GNU_HASH_SEED;
    for (const char *at = lookup->name; *at; at++)
        hash = hash * GNU_HASH_FACTOR + (uint8_t)*at;
    uint64_t buckets = lookup->gnu_table + sizeof header + header.filter_words * sizeof(uint64_t);
    uint32_t first = table_entry(lookup, buckets, hash % header.bucket_count);
    for (uint32_t index = first; first && index - first < LONGEST_CHAIN; index++) {
        uint32_t link =
            table_entry(lookup, buckets, (uint64_t)header.bucket_count + index - header.first_symbol);
        uint64_t address = (link | 1) == (hash | 1) ? address_if_named(lookup, index) : 0;
        if (address || link & 1 || link == 0)
            return address;
    }
    return 0;
}

static uint64_t search_old_table(const struct lookup *lookup)
{
    enum {
        HEADER_ENTRIES = 2,
    };
    uint64_t bucket_count = table_entry(lookup, lookup->old_table, 0);
    if (bucket_count == 0)
        return 0;
    uint32_t index =
        table_entry(lookup, lookup->old_table, HEADER_ENTRIES + elf_hash(lookup->name) % bucket_count);
    for (unsigned steps = 0; index && steps < LONGEST_CHAIN; steps++) {
        uint64_t address = address_if_named(lookup, index);
        if (address)
            return address;
        index = table_entry(lookup, lookup->old_table, HEADER_ENTRIES + bucket_count + index);
    }
    return 0;
}

uint64_t image_symbol(const struct image *image, const char *name)
{
    struct lookup lookup = {.image = image, .target = image->target, .name = name};
    for (unsigned i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type == PT_DYNAMIC)
            read_dynamic_segment(&lookup, &image->segments[i]);
    }
    if (lookup.gnu_table)
        return search_gnu_table(&lookup);
    return lookup.old_table ? search_old_table(&lookup) : 0;
}
