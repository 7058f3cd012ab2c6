/* Describes an ELF or a Mach-O file as the memory that it is loaded into. */
#include "formats/elf/debug_links.h"
#include "formats/golang/golang.h"

static void add_region(struct go_image *image, struct go_region region)
{
    if (region.contents.size && image->region_count < MOST_GO_REGIONS)
        image->regions[image->region_count++] = region;
}

struct go_region go_image_from(const struct go_image *image, uint64_t address)
{
    for (uint32_t i = 0; i < image->region_count; i++) {
        struct go_region region = image->regions[i];
        if (address - region.address < region.contents.size) {
            region.contents = bytes_from(region.contents, address - region.address);
            region.address = address;
            return region;
        }
    }
    return (struct go_region){0};
}

static struct bytes relocations_in(const struct elf_file *file, struct bytes dynamic)
{
    uint64_t address = 0;
    uint64_t size = 0;
    for (struct cursor in = cursor_over(dynamic, elf_is_swapped(file)); cursor_left(&in);) {
        uint64_t tag = cursor_u64(&in);
        uint64_t value = cursor_u64(&in);
        if (tag == DT_NULL)
            break;
        address = tag == DT_RELA ? value : address;
        size = tag == DT_RELASZ ? value : size;
    }
    return bytes_slice(elf_loaded_bytes(file, address), 0, size);
}

/* A separate debug file lists sections that it does not hold. */
static uint64_t address_of_section(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    return elf_find_section(file, name, &header) && header.sh_type == SHT_PROGBITS ? header.sh_addr : 0;
}

static bool has_go_note(const struct elf_file *file)
{
    GElf_Phdr header;
    struct elf_note note;
    for (size_t i = 0; i < MOST_GO_REGIONS && elf_program_header(file, i, &header); i++) {
        struct cursor in =
            cursor_over(bytes_slice(file->contents, header.p_offset, header.p_filesz), elf_is_swapped(file));
        while (header.p_type == PT_NOTE && elf_next_note(&in, header.p_align == 8 ? 8 : 4, &note)) {
            if (bytes_equal(note.owner, bytes_of_string("Go")))
                return true;
        }
    }
    return false;
}

/* Before 1.26, a C linker merges the table of position-independent code into .data.rel.ro. And
 * llvm-strip garbles the names of all sections of an older program, so that only its note marks it. */
bool go_image_of_elf(struct go_image *image, const struct elf_file *file)
{
    *image = (struct go_image){.table_address = address_of_section(file, ".gopclntab")};
    if (!image->table_address)
        image->table_address = address_of_section(file, ".data.rel.ro.gopclntab");
    image->is_marked = image->table_address || address_of_section(file, ".go.buildinfo") ||
                       (has_go_note(file) && !elf_is_debug_only(file));
    if (!image->is_marked && elf_has_section_of_type(file, SHT_STRTAB))
        return false;
    GElf_Phdr header;
    struct bytes dynamic = {0};
    for (size_t i = 0; elf_program_header(file, i, &header); i++) {
        struct bytes contents = bytes_slice(file->contents, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD)
            add_region(image, (struct go_region){header.p_vaddr, contents, header.p_flags & PF_X,
                                                 header.p_flags & PF_W});
        else if (header.p_type == PT_DYNAMIC && file->is_64_bit)
            dynamic = contents;
    }
    image->relocations = relocations_in(file, dynamic);
    return true;
}

bool go_image_of_macho(struct go_image *image, const struct macho_image *file)
{
    *image = (struct go_image){0};
    for (uint32_t i = 0; i < file->sections.count && !file->is_dsym; i++) {
        const struct macho_section *section = &file->sections.items[i];
        if (section->file_offset == 0)
            continue;
        if (bytes_equal(section->name, bytes_of_string("__gopclntab")))
            image->table_address = section->address;
        add_region(image,
                   (struct go_region){section->address,
                                      bytes_slice(file->contents, section->file_offset, section->size),
                                      section->is_code, bytes_start_with(section->segment_name, "__DATA")});
    }
    image->is_marked = image->table_address != 0;
    return image->is_marked;
}
