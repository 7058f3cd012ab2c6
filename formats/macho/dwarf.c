/* Finds the sections of a Mach-O image's __DWARF segment. */
#include "formats/macho/macho.h"

#include <stdio.h>

enum {
    NAME_SIZE = 32,
};

static const struct macho_section *find_section(const struct macho_image *image, const char *prefix,
                                                enum debug_section wanted)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", prefix, dwarf_section_name(wanted));
    const struct macho_section *section = macho_find_section(image, name);
    return section && bytes_equal(section->segment_name, bytes_of_string("__DWARF")) ? section : NULL;
}

/* Go's linker compresses them. */
static struct stored_section find_stored(const struct macho_image *image, enum debug_section wanted)
{
    const struct macho_section *plain = find_section(image, "__debug_", wanted);
    const struct macho_section *section = plain ? plain : find_section(image, "__zdebug_", wanted);
    return section ? dwarf_stored_section_at(image->contents, section->file_offset, section->size, !plain)
                   : (struct stored_section){0};
}

static uint64_t find_code_start(const struct macho_image *image)
{
    uint64_t start = UINT64_MAX;
    for (uint32_t i = 0; i < image->sections.count; i++) {
        const struct macho_section *section = &image->sections.items[i];
        if (section->is_code && section->address < start)
            start = section->address;
    }
    return start == UINT64_MAX ? 1 : start;
}

struct stored_dwarf macho_stored_dwarf(const struct macho_image *image)
{
    struct stored_dwarf stored = {.swapped = image->swapped, .code_start = find_code_start(image)};
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++)
        stored.of[i] = find_stored(image, i);
    return stored;
}

bool macho_has_dwarf(const struct macho_image *image)
{
    struct stored_dwarf stored = macho_stored_dwarf(image);
    return dwarf_is_stored(&stored);
}
