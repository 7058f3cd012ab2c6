/* Finds and decompresses DWARF sections, and shows them to libdw as an ELF file that holds only headers. */
#include "formats/dwarf/sections.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdio.h>
#include <zstd.h>

#include "formats/base/expansion.h"
#include "formats/base/parallel.h"

enum {
    NAME_SIZE = 32,
    COMPRESSION_NONE = 0,
    COMPRESSION_ZLIB = 1,
    COMPRESSION_ZSTD = 2,
    COMPRESSION_UNKNOWN = 3,
    IS_HOST_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
};

static const char *const names[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = "info",         [DEBUG_ABBREV] = "abbrev",           [DEBUG_STR] = "str",
    [DEBUG_LINE_STR] = "line_str", [DEBUG_STR_OFFSETS] = "str_offsets", [DEBUG_LINE] = "line",
    [DEBUG_ADDR] = "addr",         [DEBUG_RANGES] = "ranges",           [DEBUG_RNGLISTS] = "rnglists",
    [DEBUG_ARANGES] = "aranges",   [DEBUG_CU_INDEX] = "cu_index",
};

struct stored_section {
    struct bytes bytes;
    uint32_t compression;
    uint64_t size;
    const char *fault;
};

struct loading {
    struct debug_sections *sections;
    struct stored_section stored[DEBUG_SECTION_COUNT];
};

static bool is_swapped(const struct elf_file *file)
{
    return (file->contents.data[EI_DATA] == ELFDATA2MSB) != IS_HOST_BIG_ENDIAN;
}

static struct stored_section read_compression_header(const struct elf_file *file, struct bytes contents)
{
    struct cursor in = cursor_over(contents, is_swapped(file));
    bool is_wide = file->contents.data[EI_CLASS] == ELFCLASS64;
    uint32_t type = cursor_u32(&in);
    cursor_skip(&in, is_wide ? sizeof(uint32_t) : 0);
    uint64_t size = is_wide ? cursor_u64(&in) : cursor_u32(&in);
    cursor_skip(&in, is_wide ? sizeof(uint64_t) : sizeof(uint32_t)); /* the alignment */
    return (struct stored_section){cursor_rest(&in), type ? type : COMPRESSION_UNKNOWN, size, NULL};
}

/* A .zdebug section starts with "ZLIB" and a big-endian size. */
static struct stored_section read_gnu_header(struct bytes contents)
{
    struct cursor in = cursor_over(contents, !IS_HOST_BIG_ENDIAN);
    cursor_skip(&in, strlen("ZLIB"));
    uint64_t size = cursor_u64(&in);
    return (struct stored_section){cursor_rest(&in), COMPRESSION_ZLIB, size, NULL};
}

static bool find_contents(const struct elf_file *file, const char *prefix, enum debug_section section,
                          const char *suffix, GElf_Shdr *header, struct bytes *contents)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%s%s", prefix, names[section], section == DEBUG_CU_INDEX ? "" : suffix);
    if (!elf_find_section(file, name, header) || header->sh_type == SHT_NOBITS)
        return false;
    *contents = bytes_slice(file->contents, header->sh_offset, header->sh_size);
    return true;
}

static struct stored_section find_stored(const struct elf_file *file, enum debug_section section,
                                         const char *suffix)
{
    GElf_Shdr header;
    struct bytes contents;
    if (find_contents(file, ".debug_", section, suffix, &header, &contents))
        return header.sh_flags & SHF_COMPRESSED ? read_compression_header(file, contents)
                                                : (struct stored_section){.bytes = contents};
    if (find_contents(file, ".zdebug_", section, suffix, &header, &contents))
        return read_gnu_header(contents);
    return (struct stored_section){0};
}

bool debug_sections_exist(const struct elf_file *file, const char *suffix)
{
    return find_stored(file, DEBUG_INFO, suffix).bytes.size > 0;
}

static bool decompress(const struct stored_section *stored, void *target)
{
    if (stored->compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(target, stored->size, stored->bytes.data, stored->bytes.size) == stored->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater && libdeflate_zlib_decompress(inflater, stored->bytes.data, stored->bytes.size, target,
                                                     stored->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

/* A size that the format could never give these bytes is not worth an allocation. */
static bool may_expand_as_claimed(const struct stored_section *stored)
{
    enum {
        BEST_ZLIB_RATIO = 1032,
        BEST_ZSTD_RATIO = 32768,
    };
    return stored->size / (stored->compression == COMPRESSION_ZSTD ? BEST_ZSTD_RATIO : BEST_ZLIB_RATIO) <=
           stored->bytes.size;
}

static void load_section(void *context, size_t index)
{
    struct loading *loading = context;
    struct stored_section *stored = &loading->stored[index];
    struct debug_sections *sections = loading->sections;
    struct error err;
    if (stored->compression == COMPRESSION_NONE)
        sections->of[index] = stored->bytes;
    else if (stored->compression >= COMPRESSION_UNKNOWN)
        stored->fault = "is compressed in an unknown way";
    else if (check_expansion(stored->bytes.size, stored->size, &err))
        stored->fault = "claims a size past the limit for compressed data";
    else if (!may_expand_as_claimed(stored))
        stored->fault = "claims a size that its data cannot reach";
    else if (!(sections->decompressed[index] = malloc(stored->size + 1)))
        stored->fault = "does not fit in memory";
    else if (!decompress(stored, sections->decompressed[index]))
        stored->fault = "cannot be decompressed";
    else
        sections->of[index] = bytes_of(sections->decompressed[index], stored->size);
}

/* Then any offset inside the section gives a C string. */
static void drop_unended_string(struct bytes *strings)
{
    while (strings->size && strings->data[strings->size - 1])
        strings->size--;
}

static uint64_t find_code_start(const struct elf_file *file)
{
    uint64_t start = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->handle, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) && header.sh_addr < start)
            start = header.sh_addr;
    }
    return start == UINT64_MAX ? 1 : start;
}

int debug_sections_load(struct debug_sections *sections, const struct elf_file *file, const char *suffix,
                        unsigned jobs, struct error *err)
{
    *sections = (struct debug_sections){.swapped = is_swapped(file), .code_start = find_code_start(file)};
    struct loading loading = {.sections = sections};
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++)
        loading.stored[i] = find_stored(file, i, suffix);
    parallel_for(loading.stored[DEBUG_INFO].compression ? jobs : 1, DEBUG_SECTION_COUNT, load_section,
                 &loading);
    drop_unended_string(&sections->of[DEBUG_STR]);
    drop_unended_string(&sections->of[DEBUG_LINE_STR]);
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++) {
        if (loading.stored[i].fault)
            return error_set(err, ".debug_%s %s", names[i], loading.stored[i].fault);
    }
    return 0;
}

void debug_sections_free(struct debug_sections *sections)
{
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++)
        free(sections->decompressed[i]);
    *sections = (struct debug_sections){0};
}

/* Section 0 is empty, as in any ELF file, and the last one holds the names. */
struct header_image {
    Elf64_Ehdr file;
    Elf64_Shdr sections[1 + LIBDW_SECTION_COUNT + 1];
    char names[1 + LIBDW_SECTION_COUNT][NAME_SIZE];
};

static void set_byte_order(void *headers, size_t size, Elf_Type type, unsigned order)
{
    Elf_Data data = {.d_buf = headers, .d_type = type, .d_size = size, .d_version = EV_CURRENT};
    elf64_xlatetof(&data, &data, order);
}

static void write_headers(struct header_image *image, bool swapped)
{
    unsigned char order = swapped != IS_HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;
    image->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct header_image, sections),
        .e_ehsize = sizeof image->file,
        .e_shentsize = sizeof image->sections[0],
        .e_shnum = COUNT_OF(image->sections),
        .e_shstrndx = 1 + LIBDW_SECTION_COUNT,
    };
    for (int i = 1; i <= LIBDW_SECTION_COUNT; i++) {
        snprintf(image->names[i], NAME_SIZE, ".debug_%s", names[i - 1]);
        image->sections[i] = (Elf64_Shdr){.sh_name = i * NAME_SIZE, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
    image->sections[1 + LIBDW_SECTION_COUNT] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(struct header_image, names),
        .sh_size = sizeof image->names,
    };
    set_byte_order(&image->file, sizeof image->file, ELF_T_EHDR, order);
    set_byte_order(image->sections, sizeof image->sections, ELF_T_SHDR, order);
}

/* libelf lets its user replace a section's buffer, which saves a copy of each. */
static bool attach_sections(Elf *elf, const struct debug_sections *sections)
{
    for (size_t i = 0; i < LIBDW_SECTION_COUNT; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(elf, i + 1), NULL);
        if (!data)
            return false;
        data->d_buf = (void *)sections->of[i].data;
        data->d_size = sections->of[i].size;
    }
    return true;
}

bool debug_handle_open(struct debug_handle *handle, const struct debug_sections *sections)
{
    /* libdw does not promise that handles can be opened at the same time. */
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    *handle = (struct debug_handle){.headers = calloc(1, sizeof(struct header_image))};
    if (!handle->headers)
        return false;
    write_headers(handle->headers, sections->swapped);
    pthread_mutex_lock(&opening);
    handle->elf = elf_memory(handle->headers, sizeof(struct header_image));
    if (handle->elf && attach_sections(handle->elf, sections))
        handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
    pthread_mutex_unlock(&opening);
    if (!handle->dwarf)
        debug_handle_close(handle);
    return handle->dwarf != NULL;
}

void debug_handle_close(struct debug_handle *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
    free(handle->headers);
    *handle = (struct debug_handle){0};
}
