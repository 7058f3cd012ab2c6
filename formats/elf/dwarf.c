/* Finds an ELF file's DWARF sections, and reads how each is compressed. */
#include "formats/elf/debug_links.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    NAME_SIZE = 32,
};

static void read_compression_header(const struct elf_file *file, struct stored_section *stored)
{
    struct cursor in = cursor_over(stored->bytes, elf_is_swapped(file));
    uint32_t type = cursor_u32(&in);
    stored->compression = type == COMPRESSION_NONE ? COMPRESSION_UNKNOWN : MIN(type, COMPRESSION_UNKNOWN);
    cursor_skip(&in, file->is_64_bit ? sizeof(uint32_t) : 0);
    stored->size = file->is_64_bit ? cursor_u64(&in) : cursor_u32(&in);
    cursor_skip(&in, file->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t)); /* the alignment */
    stored->bytes = cursor_rest(&in);
}

static bool find_header(const struct elf_file *file, const char *prefix, enum debug_section section,
                        const char *suffix, GElf_Shdr *header)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%s%s", prefix, dwarf_section_name(section),
             section == DEBUG_CU_INDEX ? "" : suffix);
    Elf_Scn *found = elf_find_section(file, name, header);
    if (!found)
        return false;
    /* In a .dwo file, GCC gives each type unit a section of this name, before that of the code. */
    bool takes_last = section == DEBUG_INFO && *suffix;
    for (GElf_Shdr later; takes_last && (found = elf_find_section_after(file, found, name, &later));)
        *header = later;
    return header->sh_type != SHT_NOBITS;
}

static struct stored_section find_stored(const struct elf_file *file, enum debug_section section,
                                         const char *suffix)
{
    GElf_Shdr header;
    bool is_plain = find_header(file, ".debug_", section, suffix, &header);
    if (!is_plain && !find_header(file, ".zdebug_", section, suffix, &header))
        return (struct stored_section){0};
    struct stored_section stored =
        dwarf_stored_section_at(file->contents, header.sh_offset, header.sh_size, !is_plain);
    if (is_plain && header.sh_flags & SHF_COMPRESSED)
        read_compression_header(file, &stored);
    return stored;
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

struct stored_dwarf elf_stored_dwarf(const struct elf_file *file, const char *suffix)
{
    if (!file->handle)
        return (struct stored_dwarf){0};
    struct stored_dwarf stored = {.swapped = elf_is_swapped(file), .code_start = find_code_start(file)};
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++)
        stored.of[i] = find_stored(file, i, suffix);
    GElf_Shdr header;
    stored.needs_supplement =
        elf_find_section(file, ".gnu_debugaltlink", &header) || elf_find_section(file, ".debug_sup", &header);
    /* A dwz file has that type too, but no code. Split entries need no relocation. */
    if (file->type == ET_REL && stored.code_start == 0 && dwarf_is_stored(&stored) && !*suffix)
        stored.obstacle = "the DWARF of a file that is not linked yet is not read";
    if (file->has_lost_sections)
        stored.obstacle = "is cut short or damaged where it lists its sections, so any symbols and DWARF "
                          "in them are lost; copy it again";
    return stored;
}

bool elf_has_dwarf(const struct elf_file *file)
{
    return find_stored(file, DEBUG_INFO, "").bytes.size > 0;
}
