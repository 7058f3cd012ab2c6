/* Reads PT_DYNAMIC. It does not say how many symbols there are, so a hash table has to tell. */
#include "formats/elf/dynamic.h"

#include <limits.h>
#include <sys/param.h>

static uint64_t read_word(struct elf_dynamic *dynamic)
{
    return dynamic->is_64_bit ? cursor_u64(&dynamic->entries) : cursor_u32(&dynamic->entries);
}

static bool next_value(struct elf_dynamic *dynamic, uint64_t tag, uint64_t *value)
{
    for (uint64_t found; (found = read_word(dynamic)) != DT_NULL;) {
        *value = read_word(dynamic);
        if (found == tag)
            return !cursor_overran(&dynamic->entries);
    }
    cursor_rest(&dynamic->entries);
    return false;
}

/* 0 if there is no such entry. */
static uint64_t value_of(struct elf_dynamic dynamic, uint64_t tag)
{
    uint64_t value;
    return next_value(&dynamic, tag, &value) ? value : 0;
}

/* From the address in an entry to the end of that segment. */
static struct bytes bytes_at(const struct elf_file *file, struct elf_dynamic dynamic, uint64_t tag)
{
    uint64_t address = value_of(dynamic, tag);
    return address ? elf_loaded_bytes(file, address) : bytes_of("", 0);
}

struct elf_dynamic elf_open_dynamic(const struct elf_file *file)
{
    struct elf_dynamic dynamic = {.entries = cursor_over(bytes_of("", 0), false),
                                  .is_64_bit = file->is_64_bit};
    GElf_Phdr segment;
    for (size_t i = 0; elf_program_header(file, i, &segment); i++) {
        if (segment.p_type == PT_DYNAMIC)
            dynamic.entries = cursor_over(bytes_slice(file->contents, segment.p_offset, segment.p_filesz),
                                          elf_is_swapped(file));
    }
    dynamic.names = bytes_slice(bytes_at(file, dynamic, DT_STRTAB), 0, value_of(dynamic, DT_STRSZ));
    while (dynamic.names.size && dynamic.names.data[dynamic.names.size - 1])
        dynamic.names.size--;
    return dynamic;
}

const char *elf_next_dynamic_name(struct elf_dynamic *dynamic, uint64_t tag)
{
    uint64_t offset;
    return next_value(dynamic, tag, &offset) ? elf_name_at(dynamic->names, offset) : NULL;
}

uint64_t elf_offset_table_address(const struct elf_file *file)
{
    return value_of(elf_open_dynamic(file), DT_PLTGOT);
}

/* Linkers give DT_DEBUG to programs alone, and did so before there was a flag. */
bool elf_is_program(const struct elf_file *file)
{
    struct elf_dynamic dynamic = elf_open_dynamic(file);
    uint64_t unused;
    return file->type == ET_EXEC || value_of(dynamic, DT_FLAGS_1) & DF_1_PIE ||
           next_value(&dynamic, DT_DEBUG, &unused);
}

/* The chains are in the symbols' order, so the one that starts last ends at the last symbol. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, struct cursor in)
{
    uint32_t bucket_count = cursor_u32(&in);
    uint32_t first_hashed = cursor_u32(&in);
    uint32_t filter_words = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t)); /* the filter's shift */
    cursor_array(&in, filter_words, file->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t));
    uint64_t last = 0;
    for (struct cursor buckets = cursor_items(&in, bucket_count, sizeof(uint32_t)); cursor_left(&buckets);) {
        uint32_t start = cursor_u32(&buckets);
        last = MAX(last, start);
    }
    if (last < first_hashed)
        return 0;
    cursor_array(&in, last - first_hashed, sizeof(uint32_t));
    while (!(cursor_u32(&in) & 1) && !cursor_overran(&in))
        last++;
    return cursor_overran(&in) ? 0 : last + 1;
}

/* Enough to include every symbol that the file defines. */
static uint64_t count_symbols(const struct elf_file *file, struct elf_dynamic dynamic)
{
    bool swapped = elf_is_swapped(file);
    uint64_t count = count_by_gnu_hash(file, cursor_over(bytes_at(file, dynamic, DT_GNU_HASH), swapped));
    struct cursor hash = cursor_over(bytes_at(file, dynamic, DT_HASH), swapped);
    cursor_skip(&hash, sizeof(uint32_t)); /* the number of buckets */
    return count ? count : cursor_u32(&hash);
}

/* A table that its segment cannot hold stays empty. False when memory runs out. */
static bool read_table(const struct elf_file *file, struct bytes start, uint64_t count, Elf_Type type,
                       struct elf_table *table)
{
    size_t entry_size = gelf_fsize(file->handle, type, 1, EV_CURRENT);
    if (count == 0 || count > INT_MAX || entry_size == 0 || count > start.size / entry_size)
        return true;
    errno = 0;
    table->data =
        elf_getdata_rawchunk(file->handle, start.data - file->contents.data, count * entry_size, type);
    table->count = table->data ? (int)count : 0;
    return table->data || errno != ENOMEM;
}

/* A GNU hash table leaves out the symbols that a file only calls. */
static uint64_t count_called_symbols(struct elf_table relocations)
{
    uint64_t count = 0;
    GElf_Rela relocation;
    for (int i = 0; i < relocations.count && gelf_getrela(relocations.data, i, &relocation); i++)
        count = MAX(count, GELF_R_SYM(relocation.r_info) + 1);
    return count;
}

bool elf_read_loader_tables(struct elf_file *file)
{
    struct elf_loader_tables *tables = &file->loader_tables;
    struct elf_dynamic dynamic = elf_open_dynamic(file);
    tables->names = dynamic.names;
    size_t relocation_size = file->is_64_bit ? sizeof(Elf64_Rela) : sizeof(Elf32_Rela);
    if (value_of(dynamic, DT_PLTREL) == DT_RELA &&
        !read_table(file, bytes_at(file, dynamic, DT_JMPREL),
                    value_of(dynamic, DT_PLTRELSZ) / relocation_size, ELF_T_RELA, &tables->stub_relocations))
        return false;
    uint64_t count = count_symbols(file, dynamic);
    struct bytes symbols = bytes_at(file, dynamic, DT_SYMTAB);
    return read_table(file, symbols, count, ELF_T_SYM, &tables->symbols) &&
           read_table(file, symbols, count_called_symbols(tables->stub_relocations), ELF_T_SYM,
                      &tables->called_symbols) &&
           read_table(file, bytes_at(file, dynamic, DT_VERSYM), count, ELF_T_HALF, &tables->versions);
}
