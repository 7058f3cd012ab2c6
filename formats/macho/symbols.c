/* Reads a Mach-O image's symbol table and function starts. */
#include "formats/macho/macho.h"

#include "formats/ehframe/encoding.h"

enum {
    TYPE_EXTERNAL = 0x01,
    TYPE_KIND_MASK = 0xee, /* with the bits that mark a stab */
    TYPE_IN_SECTION = 0x0e,
};

/* Sections count from 1. The symbol for the image's header names the first one, but lies before it. */
static const struct macho_section *code_section(const struct macho_image *image, uint32_t number,
                                                uint64_t address)
{
    if (number == 0 || number > image->sections.count)
        return NULL;
    const struct macho_section *section = &image->sections.items[number - 1];
    return section->is_code && address - section->address < section->size ? section : NULL;
}

bool macho_next_symbol(const struct macho_image *image, struct cursor *in, struct macho_symbol *symbol)
{
    while (cursor_left(in)) {
        uint32_t name_offset = cursor_u32(in);
        uint8_t type = cursor_u8(in);
        uint8_t section_number = cursor_u8(in);
        cursor_u16(in); /* hints for the linker */
        uint64_t address = image->is_64_bit ? cursor_u64(in) : cursor_u32(in);
        const struct macho_section *section = code_section(image, section_number, address);
        if ((type & TYPE_KIND_MASK) != TYPE_IN_SECTION || !section)
            continue;
        struct cursor name = cursor_over(bytes_from(image->strings, name_offset), false);
        *symbol = (struct macho_symbol){
            .address = address,
            .section_end = section->address + section->size,
            .name = name_offset ? cursor_string(&name) : bytes_of("", 0),
            .is_external = type & TYPE_EXTERNAL,
        };
        return true;
    }
    return false;
}

/* Each entry is a distance in ULEB128, and a zero ends the list. */
bool macho_next_function_start(struct cursor *in, uint64_t *offset)
{
    uint64_t distance = cursor_left(in) ? eh_read_unsigned(in) : 0;
    *offset += distance;
    return distance && !cursor_overran(in);
}
