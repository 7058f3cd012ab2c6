/* Decompresses DWARF sections. */
#include "formats/dwarf/sections.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

#include "formats/base/expansion.h"
#include "formats/base/parallel.h"

static const char lack_of_memory[] = "out of memory";

struct loading {
    struct dwarf_sections *sections;
    const struct stored_dwarf *stored;
    const char *faults[DEBUG_SECTION_COUNT];
};

const char *dwarf_section_name(enum debug_section section)
{
    static const char *const names[DEBUG_SECTION_COUNT] = {
        [DEBUG_INFO] = "info",         [DEBUG_ABBREV] = "abbrev",           [DEBUG_STR] = "str",
        [DEBUG_LINE_STR] = "line_str", [DEBUG_STR_OFFSETS] = "str_offsets", [DEBUG_LINE] = "line",
        [DEBUG_ADDR] = "addr",         [DEBUG_RANGES] = "ranges",           [DEBUG_RNGLISTS] = "rnglists",
        [DEBUG_ARANGES] = "aranges",   [DEBUG_CU_INDEX] = "cu_index",       [DEBUG_FRAME] = "frame",
    };

    return names[section];
}

struct stored_section dwarf_stored_section_at(struct bytes file, uint64_t offset, uint64_t size,
                                              bool has_gnu_header)
{
    struct stored_section stored = {.bytes = bytes_slice(file, offset, size)};
    stored.is_cut = stored.bytes.size < size;
    if (!has_gnu_header)
        return stored;
    struct cursor in = cursor_over(stored.bytes, __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__);
    cursor_skip(&in, strlen("ZLIB"));
    stored.compression = COMPRESSION_ZLIB;
    stored.size = cursor_u64(&in);
    stored.bytes = cursor_rest(&in);
    return stored;
}

bool dwarf_is_stored(const struct stored_dwarf *stored)
{
    const struct stored_section *info = &stored->of[DEBUG_INFO];
    return info->bytes.size || info->is_cut || info->compression != COMPRESSION_NONE || stored->obstacle;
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

/* Returns what is wrong with the section, or NULL. */
static const char *unpack_section(struct dwarf_sections *sections, size_t index,
                                  const struct stored_section *stored)
{
    struct error err;
    if (stored->compression == COMPRESSION_NONE)
        sections->of[index] = stored->bytes;
    if (stored->is_cut)
        return "runs past the end of the file";
    if (stored->compression == COMPRESSION_NONE)
        return NULL;
    if (stored->compression == COMPRESSION_UNKNOWN)
        return "is compressed in an unknown way";
    if (expansion_check(stored->bytes.size, stored->size, &err))
        return "claims a size past the limit for compressed data";
    if (!may_expand_as_claimed(stored))
        return "claims a size that its data cannot reach";
    sections->decompressed[index] = malloc(stored->size + 1);
    if (!sections->decompressed[index])
        return lack_of_memory;
    errno = 0; /* both libraries allocate with malloc */
    if (!decompress(stored, sections->decompressed[index]))
        return errno == ENOMEM ? lack_of_memory : "cannot be decompressed";
    sections->of[index] = bytes_of(sections->decompressed[index], stored->size);
    return NULL;
}

static void load_section(void *context, size_t index)
{
    struct loading *loading = context;
    loading->faults[index] = unpack_section(loading->sections, index, &loading->stored->of[index]);
}

/* Then any offset inside the section gives a C string. */
static void drop_unended_string(struct bytes *strings)
{
    while (strings->size && strings->data[strings->size - 1])
        strings->size--;
}

static int fail_in_section(enum debug_section section, const char *fault, struct error *err)
{
    return fault == lack_of_memory ? error_memory(err)
                                   : error_set(err, ".debug_%s %s", dwarf_section_name(section), fault);
}

int dwarf_sections_load(struct dwarf_sections *sections, const struct stored_dwarf *stored, unsigned jobs,
                        struct error *err)
{
    *sections = (struct dwarf_sections){.swapped = stored->swapped, .code_start = stored->code_start};
    if (stored->obstacle)
        return error_set(err, "%s", stored->obstacle);
    struct loading loading = {.sections = sections, .stored = stored};
    parallel_for(stored->of[DEBUG_INFO].compression ? jobs : 1, DEBUG_FRAME, load_section, &loading);
    drop_unended_string(&sections->of[DEBUG_STR]);
    drop_unended_string(&sections->of[DEBUG_LINE_STR]);
    for (int i = 0; i < DEBUG_FRAME; i++) {
        if (loading.faults[i])
            return fail_in_section(i, loading.faults[i], err);
    }
    return 0;
}

int dwarf_sections_load_frame(struct dwarf_sections *sections, const struct stored_dwarf *stored,
                              struct error *err)
{
    *sections = (struct dwarf_sections){.swapped = stored->swapped, .code_start = stored->code_start};
    const char *fault = unpack_section(sections, DEBUG_FRAME, &stored->of[DEBUG_FRAME]);
    return fault ? fail_in_section(DEBUG_FRAME, fault, err) : 0;
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++)
        free(sections->decompressed[i]);
    *sections = (struct dwarf_sections){0};
}
