/* Parses CIEs and FDEs. */
#include "formats/ehframe/entry.h"

#include "formats/ehframe/encoding.h"

enum {
    CIE_ID = 0,
    MAX_AUGMENTATION_SIZE = 16,
};

/* A cursor after the length of the entry at `offset`. It ends with the entry, but counts offsets from
 * the section's start, as pointers do. */
static inline struct cursor open_entry(struct bytes frame, uint64_t offset)
{
    struct cursor in = eh_cursor(frame);
    cursor_seek(&in, offset);
    uint64_t length = cursor_u32(&in);
    if (length == UINT32_MAX)
        length = cursor_u64(&in);
    if (length == 0 || length > cursor_left(&in))
        cursor_fail(&in);
    else
        in.end = in.at + length;
    return in;
}

bool eh_skip_entry(struct bytes frame, uint64_t *offset)
{
    struct cursor in = open_entry(frame, *offset);
    *offset = cursor_offset(&in) + cursor_left(&in);
    return !cursor_overran(&in);
}

/* Its value is not needed, so it may be indirect or omitted. */
static void skip_pointer(struct cursor *in, uint8_t encoding, uint64_t cursor_address)
{
    if (encoding != DW_EH_PE_omit)
        eh_read_pointer(in, (uint8_t)(encoding & ~DW_EH_PE_indirect), cursor_address, 0);
}

/* An unknown letter fails, since it may change the meaning of what follows. */
static bool read_augmentation(struct cursor *in, struct bytes letters, uint64_t frame_address,
                              struct eh_cie *cie)
{
    if (letters.size == 0)
        return true;
    if (letters.data[0] != 'z')
        return false;
    cie->has_augmentation_data = true;
    uint64_t size = eh_read_unsigned(in);
    uint64_t data_address = frame_address + cursor_offset(in);
    struct cursor data = cursor_part(in, size);
    for (size_t i = 1; i < letters.size; i++) {
        switch (letters.data[i]) {
        case 'R':
            cie->pointer_encoding = cursor_u8(&data);
            break;
        case 'P': /* the personality routine */
            skip_pointer(&data, cursor_u8(&data), data_address);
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
    struct cursor in = open_entry(sections->frame, offset);
    uint32_t id = cursor_u32(&in);
    uint8_t version = cursor_u8(&in);
    if (id != CIE_ID || (version != 1 && version != 3 && version != 4))
        return false;
    struct cursor ahead = eh_cursor(bytes_slice(bytes_of(in.at, cursor_left(&in)), 0, MAX_AUGMENTATION_SIZE));
    struct bytes letters = cursor_string(&ahead);
    if (cursor_overran(&ahead))
        return false;
    cursor_skip(&in, letters.size + 1);
    if (version == 4) {
        uint8_t address_size = cursor_u8(&in);
        uint8_t segment_size = cursor_u8(&in);
        if (address_size != sizeof(uint64_t) || segment_size != 0)
            return false;
    }
    *cie = (struct eh_cie){.pointer_encoding = DW_EH_PE_absptr};
    cie->code_alignment = eh_read_unsigned(&in);
    cie->data_alignment = eh_read_signed(&in);
    cie->return_register = version == 1 ? cursor_u8(&in) : eh_read_unsigned(&in);
    if (!read_augmentation(&in, letters, sections->frame_address, cie))
        return false;
    cie->program = cursor_rest(&in);
    return !cursor_overran(&in);
}

__attribute__((flatten)) bool eh_read_fde(const struct eh_frame_sections *sections, uint64_t offset,
                                          struct eh_fde *fde)
{
    struct cursor in = open_entry(sections->frame, offset);
    uint64_t field_offset = cursor_offset(&in);
    uint32_t distance = cursor_u32(&in); /* unlike .debug_frame's, 4 bytes even after a 64-bit length */
    if (distance == CIE_ID || distance > field_offset)
        return false;
    if (!read_cie(sections, field_offset - distance, &fde->cie))
        return false;
    fde->start = eh_read_pointer(&in, fde->cie.pointer_encoding, sections->frame_address, 0);
    fde->size = eh_read_pointer(&in, fde->cie.pointer_encoding & EH_POINTER_FORMAT_MASK, 0, 0);
    if (fde->cie.has_augmentation_data)
        cursor_skip(&in, eh_read_unsigned(&in));
    fde->program_address = sections->frame_address + cursor_offset(&in);
    fde->program = cursor_rest(&in);
    return !cursor_overran(&in) && fde->size <= UINT64_MAX - fde->start;
}
