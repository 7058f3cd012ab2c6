/* Reads a Mach-O image's symbol table and function starts. */
#include "formats/macho/macho.h"

#include "formats/ehframe/encoding.h"

enum {
    TYPE_EXTERNAL = 0x01,
    TYPE_KIND_MASK = 0xee, /* with the bits that mark a stab */
    TYPE_IN_SECTION = 0x0e,
};

bool macho_next_entry(const struct macho_image *image, struct cursor *in, struct macho_entry *entry)
{
    entry->name_offset = cursor_u32(in);
    entry->type = cursor_u8(in);
    entry->section_number = cursor_u8(in);
    cursor_u16(in); /* hints for the linker */
    entry->value = macho_word(in, image->is_64_bit);
    return !cursor_overran(in);
}

struct bytes macho_entry_name(const struct macho_image *image, const struct macho_entry *entry)
{
    struct cursor name = cursor_over(bytes_from(image->strings, entry->name_offset), false);
    return entry->name_offset ? cursor_string(&name) : bytes_of("", 0);
}

/* Sections count from 1. The symbol for the image's header names the first one, but lies before it. */
const struct macho_section *macho_entry_code(const struct macho_image *image, const struct macho_entry *entry)
{
    if (entry->section_number == 0 || entry->section_number > image->sections.count)
        return NULL;
    const struct macho_section *section = &image->sections.items[entry->section_number - 1];
    return section->is_code && entry->value - section->address < section->size ? section : NULL;
}

bool macho_next_symbol(const struct macho_image *image, struct cursor *in, struct macho_symbol *symbol)
{
    for (struct macho_entry entry; macho_next_entry(image, in, &entry);) {
        const struct macho_section *section = macho_entry_code(image, &entry);
        if ((entry.type & TYPE_KIND_MASK) != TYPE_IN_SECTION || !section)
            continue;
        *symbol = (struct macho_symbol){
            .address = entry.value,
            .section = section,
            .name = macho_entry_name(image, &entry),
            .is_external = entry.type & TYPE_EXTERNAL,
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
