/* Parses CIEs and FDEs. */
#include "formats/ehframe/entry.h"

#include "formats/ehframe/encoding.h"

enum {
    MAX_AUGMENTATION_SIZE = 16,
};

/* The start of an entry. `rest` ends with the entry, but counts offsets from the section's start, as pointers
 * do. It has failed if the entry does not fit. */
struct entry {
    struct cursor rest;
    bool is_cie;
    uint64_t cie_offset; /* of an FDE */
};

/* .eh_frame gives the distance back to the CIE, always in 4 bytes, and 0 in a CIE. .debug_frame gives the
 * CIE's offset, in the size of the length, and all ones in a CIE. */
static inline struct entry open_entry(const struct eh_frame_sections *sections, uint64_t offset)
{
    struct cursor in = eh_cursor(sections->frame);
    cursor_seek(&in, offset);
    uint64_t length = cursor_u32(&in);
    bool is_long = length == UINT32_MAX;
    if (is_long)
        length = cursor_u64(&in);
    if (length == 0 || length > cursor_left(&in))
        cursor_fail(&in);
    else
        in.end = in.at + length;
    uint64_t field_offset = cursor_offset(&in);
    bool has_long_link = is_long && sections->is_debug_frame;
    uint64_t link = has_long_link ? cursor_u64(&in) : cursor_u32(&in);
    if (sections->is_debug_frame)
        return (struct entry){in, link == (has_long_link ? UINT64_MAX : UINT32_MAX), link};
    return (struct entry){in, link == 0, field_offset - link};
}

bool eh_skip_entry(const struct eh_frame_sections *sections, uint64_t *offset)
{
    /* A length of 0 ends .eh_frame, and is only padding in .debug_frame. */
    struct bytes length = bytes_slice(sections->frame, *offset, sizeof(uint32_t));
    if (sections->is_debug_frame && bytes_equal(length, bytes_of("\0\0\0", sizeof(uint32_t)))) {
        *offset += length.size;
        return true;
    }
    struct cursor in = open_entry(sections, *offset).rest;
    *offset = cursor_offset(&in) + cursor_left(&in);
    return !cursor_overran(&in);
}

bool eh_is_fde(const struct eh_frame_sections *sections, uint64_t offset)
{
    struct entry entry = open_entry(sections, offset);
    return !entry.is_cie && !cursor_overran(&entry.rest);
}

/* Its value is not needed, so it may be indirect or omitted. */
static void skip_pointer(struct cursor *in, uint8_t encoding, uint64_t cursor_address)
{
    if (encoding != DW_EH_PE_omit)
        eh_read_pointer(in, (uint8_t)(encoding & ~DW_EH_PE_indirect), cursor_address, 0);
}

/* An unknown letter fails, since it may change the meaning of what follows. */
static bool read_augmentation(struct cursor *in, struct bytes letters,
                              const struct eh_frame_sections *sections, struct eh_cie *cie)
{
    if (letters.size == 0)
        return true;
    /* The GNU assembler marks a signal frame so in .debug_frame, which has no augmentation data. */
    cie->is_signal_frame = bytes_equal(letters, bytes_of_string("S"));
    if (letters.data[0] != 'z')
        return cie->is_signal_frame;
    cie->has_augmentation_data = true;
    uint64_t size = eh_read_unsigned(in);
    uint64_t data_address = sections->frame_address + cursor_offset(in);
    struct cursor data = cursor_part(in, size);
    for (size_t i = 1; i < letters.size; i++) {
        switch (letters.data[i]) {
        case 'R':
            cie->pointer_encoding = cursor_u8(&data);
            break;
        case 'P': /* the personality routine */
            skip_pointer(&data, eh_sized_encoding(cursor_u8(&data), sections->is_32_bit), data_address);
            break;
        case 'L': /* the encoding of exception tables' addresses */
            cursor_skip(&data, 1);
            break;
        case 'S':
            cie->is_signal_frame = true;
            break;
        case 'B': /* aarch64: return addresses are signed with the B key */
        case 'G': /* aarch64: the frame has memory tags */
            break;
        default:
            return false;
        }
    }
    return !cursor_overran(&data);
}

static bool read_cie(const struct eh_frame_sections *sections, uint64_t offset, struct eh_cie *cie)
{
    struct entry entry = open_entry(sections, offset);
    struct cursor in = entry.rest;
    uint8_t version = cursor_u8(&in);
    if (!entry.is_cie || (version != 1 && version != 3 && version != 4))
        return false;
    struct cursor ahead = eh_cursor(bytes_slice(bytes_of(in.at, cursor_left(&in)), 0, MAX_AUGMENTATION_SIZE));
    struct bytes letters = cursor_string(&ahead);
    if (cursor_overran(&ahead))
        return false;
    cursor_skip(&in, letters.size + 1);
    if (version == 4) {
        uint8_t address_size = cursor_u8(&in);
        uint8_t segment_size = cursor_u8(&in);
        if (address_size != (sections->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t)) || segment_size != 0)
            return false;
    }
    *cie = (struct eh_cie){.pointer_encoding = DW_EH_PE_absptr};
    cie->code_alignment = eh_read_unsigned(&in);
    cie->data_alignment = eh_read_signed(&in);
    cie->return_register = version == 1 ? cursor_u8(&in) : eh_read_unsigned(&in);
    if (!read_augmentation(&in, letters, sections, cie))
        return false;
    cie->pointer_encoding = eh_sized_encoding(cie->pointer_encoding, sections->is_32_bit);
    cie->program = cursor_rest(&in);
    return !cursor_overran(&in);
}

__attribute__((flatten)) bool eh_read_fde(const struct eh_frame_sections *sections, uint64_t offset,
                                          struct eh_fde *fde)
{
    struct entry entry = open_entry(sections, offset);
    struct cursor in = entry.rest;
    if (entry.is_cie || cursor_overran(&in) || !read_cie(sections, entry.cie_offset, &fde->cie))
        return false;
    fde->start = eh_read_pointer(&in, fde->cie.pointer_encoding, sections->frame_address, 0);
    if (sections->is_32_bit)
        fde->start = (uint32_t)fde->start;
    fde->size = eh_read_pointer(&in, fde->cie.pointer_encoding & EH_POINTER_FORMAT_MASK, 0, 0);
    if (fde->cie.has_augmentation_data)
        cursor_skip(&in, eh_read_unsigned(&in));
    fde->program_address = sections->frame_address + cursor_offset(&in);
    fde->program = cursor_rest(&in);
    return !cursor_overran(&in) && fde->size <= UINT64_MAX - fde->start;
}
