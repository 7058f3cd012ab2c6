/* Writes ELF section headers that point at a Mach-O image's __DWARF sections. */
#include "formats/macho/dwarf.h"

#include <elf.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    LONGEST_SECTION_NAME = 16,
    NAMES_OFFSET = MACHO_ELF_HEADERS_SIZE - 512,
    NAMES_SECTION = 1,
};

static const char *const dwarf_names[] = {
    ".debug_abbrev",   ".debug_addr",        ".debug_aranges",  ".debug_info",   ".debug_line",
    ".debug_line_str", ".debug_loc",         ".debug_loclists", ".debug_ranges", ".debug_rnglists",
    ".debug_str",      ".debug_str_offsets", ".debug_types",
};

/* The ELF file has the image's word size and byte order, since libdw takes the DWARF's from it. */
struct writer {
    const struct macho_image *image;
    uint8_t *headers;
    size_t at;
    size_t names_size;
    uint16_t section_count;
};

static const struct macho_section *find_dwarf_section(const struct macho_image *image, const char *elf_name)
{
    char name[LONGEST_SECTION_NAME + 1];
    snprintf(name, sizeof name, "__%.14s", elf_name + 1);
    for (uint32_t i = 0; i < image->sections.count; i++) {
        const struct macho_section *section = &image->sections.items[i];
        if (bytes_equal(section->segment_name, bytes_of_string("__DWARF")) &&
            bytes_equal(section->name, bytes_of_string(name)))
            return section;
    }
    return NULL;
}

bool macho_has_dwarf(const struct macho_image *image)
{
    return find_dwarf_section(image, ".debug_info") != NULL;
}

static bool is_big_endian(const struct macho_image *image)
{
    return image->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static void put(struct writer *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out->headers[out->at++] = (uint8_t)(value >> 8 * (is_big_endian(out->image) ? size - 1 - i : i));
}

static void put_word(struct writer *out, uint64_t value)
{
    put(out, value, out->image->is_64_bit ? sizeof(Elf64_Addr) : sizeof(Elf32_Addr));
}

static void put_section(struct writer *out, const char *name, Elf64_Shdr section)
{
    put(out, out->names_size, sizeof section.sh_name);
    put(out, section.sh_type, sizeof section.sh_type);
    put_word(out, section.sh_flags);
    put_word(out, section.sh_addr);
    put_word(out, section.sh_offset);
    put_word(out, section.sh_size);
    put(out, section.sh_link, sizeof section.sh_link);
    put(out, section.sh_info, sizeof section.sh_info);
    put_word(out, section.sh_addralign);
    put_word(out, section.sh_entsize);
    memcpy(out->headers + NAMES_OFFSET + out->names_size, name, strlen(name) + 1);
    out->names_size += strlen(name) + 1;
    out->section_count++;
}

/* As in an ELF debug file, an empty section says which addresses are code. */
static void put_code_section(struct writer *out)
{
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (uint32_t i = 0; i < out->image->sections.count; i++) {
        const struct macho_section *section = &out->image->sections.items[i];
        if (section->is_code) {
            start = MIN(start, section->address);
            end = MAX(end, section->address + section->size);
        }
    }
    Elf64_Shdr code = {.sh_type = SHT_NOBITS,
                       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                       .sh_addr = start,
                       .sh_size = end - start};
    if (start < end)
        put_section(out, ".text", code);
}

static size_t file_header_size(const struct macho_image *image)
{
    return image->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

static void put_file_header(struct writer *out)
{
    bool is_64_bit = out->image->is_64_bit;
    const uint8_t identity[EI_NIDENT] = {ELFMAG0,
                                         ELFMAG1,
                                         ELFMAG2,
                                         ELFMAG3,
                                         is_64_bit ? ELFCLASS64 : ELFCLASS32,
                                         is_big_endian(out->image) ? ELFDATA2MSB : ELFDATA2LSB,
                                         EV_CURRENT};
    memcpy(out->headers, identity, sizeof identity);
    out->at = sizeof identity;
    put(out, ET_DYN, sizeof(Elf64_Half));
    put(out, EM_NONE, sizeof(Elf64_Half));
    put(out, EV_CURRENT, sizeof(Elf64_Word));
    put_word(out, 0);                            /* no entry point */
    put_word(out, 0);                            /* no segments */
    put_word(out, file_header_size(out->image)); /* the section headers come next */
    put(out, 0, sizeof(Elf64_Word));             /* flags */
    put(out, file_header_size(out->image), sizeof(Elf64_Half));
    put(out, 0, 2 * sizeof(Elf64_Half)); /* the size and number of segment headers */
    put(out, is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), sizeof(Elf64_Half));
    put(out, out->section_count, sizeof(Elf64_Half));
    put(out, NAMES_SECTION, sizeof(Elf64_Half));
}

int macho_write_elf_headers(const struct macho_image *image, uint64_t image_offset,
                            uint8_t headers[static MACHO_ELF_HEADERS_SIZE], struct error *err)
{
    _Static_assert(sizeof(Elf64_Ehdr) + (COUNT_OF(dwarf_names) + 3) * sizeof(Elf64_Shdr) <= NAMES_OFFSET,
                   "the section headers end before their names");
    memset(headers, 0, MACHO_ELF_HEADERS_SIZE);
    struct writer out = {.image = image, .headers = headers, .at = file_header_size(image)};
    put_section(&out, "", (Elf64_Shdr){0});
    put_section(&out, ".shstrtab",
                (Elf64_Shdr){.sh_type = SHT_STRTAB,
                             .sh_offset = NAMES_OFFSET,
                             .sh_size = MACHO_ELF_HEADERS_SIZE - NAMES_OFFSET});
    put_code_section(&out);
    for (size_t i = 0; i < COUNT_OF(dwarf_names); i++) {
        const struct macho_section *section = find_dwarf_section(image, dwarf_names[i]);
        if (!section)
            continue;
        if (bytes_slice(image->contents, section->file_offset, section->size).size != section->size)
            return error_set(err, "is cut short: its DWARF lies past its end");
        put_section(&out, dwarf_names[i],
                    (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                 .sh_offset = image_offset + section->file_offset,
                                 .sh_size = section->size});
    }
    put_file_header(&out);
    return 0;
}
