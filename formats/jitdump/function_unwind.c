/* Encodes a CIE, an FDE and a search table, as they would be if they followed the code in memory. */
#include "formats/jitdump/function_unwind.h"

#include <dwarf.h>
#include <endian.h>
#include <sys/param.h>

#include "formats/base/limits.h"

enum {
    ALIGNMENT = 8,
    WORD_SIZE = 4,
    CIE_FIELDS_SIZE = 17,
    FDE_FIELDS_SIZE = 17,
    HEADER_SIZE = 20,
    RELATIVE_WORD = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
    ONE_BYTE_NUMBERS = 64, /* LEB128 has one byte for each number from the negative of this, up to it */
    LEB128_BITS = 0x7f,
};

/* Positions count from the start of the code. The bytes start as zeros, which pad an entry. */
struct encoder {
    uint8_t *bytes;
    size_t start;
    size_t position;
};

static void put_bytes(struct encoder *out, struct bytes bytes)
{
    memcpy(out->bytes + (out->position - out->start), bytes.data, bytes.size);
    out->position += bytes.size;
}

static void put_word(struct encoder *out, size_t value)
{
    uint32_t word = htole32((uint32_t)value);
    put_bytes(out, bytes_of(&word, sizeof word));
}

static void put_cie(struct encoder *out, const struct eh_cie *cie, size_t end)
{
    const uint8_t numbers[] = {(uint8_t)cie->code_alignment, cie->data_alignment & LEB128_BITS,
                               (uint8_t)cie->return_register, 1, RELATIVE_WORD};
    put_word(out, end - out->position - WORD_SIZE);
    put_word(out, 0);
    put_bytes(out, bytes_of("\1zR", sizeof "\1zR")); /* the version and the augmentation */
    put_bytes(out, bytes_of(numbers, sizeof numbers));
    put_bytes(out, cie->program);
    out->position = end;
}

static void put_fde(struct encoder *out, const struct eh_fde *fde, uint64_t code_size, size_t end)
{
    put_word(out, end - out->position - WORD_SIZE);
    put_word(out, out->position - out->start);
    put_word(out, -out->position);
    put_word(out, MIN(fde->size, code_size));
    out->position++; /* no augmentation data */
    put_bytes(out, fde->program);
    out->position = end;
}

static void put_header(struct encoder *out, size_t fde_position)
{
    static const uint8_t encodings[] = {1, RELATIVE_WORD, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
    size_t header = out->position;
    put_bytes(out, bytes_of(encodings, sizeof encodings));
    put_word(out, out->start - out->position);
    put_word(out, 1);
    put_word(out, -header);
    put_word(out, fde_position - header);
}

static bool is_ordinary(const struct eh_cie *cie)
{
    return cie->program.size <= LONGEST_COPIED_CIE && !cie->is_signal_frame &&
           cie->code_alignment < ONE_BYTE_NUMBERS && cie->return_register < ONE_BYTE_NUMBERS &&
           cie->data_alignment + ONE_BYTE_NUMBERS < 2 * (uint64_t)ONE_BYTE_NUMBERS;
}

bool jitdump_function_unwind(const struct eh_fde *fde, uint64_t code_size, struct arena *arena,
                             struct jitdump_unwind *unwind)
{
    size_t start = roundup(code_size, ALIGNMENT);
    size_t cie_end = roundup(start + CIE_FIELDS_SIZE + fde->cie.program.size, ALIGNMENT);
    size_t fde_end = roundup(cie_end + FDE_FIELDS_SIZE + fde->program.size, ALIGNMENT);
    if (!is_ordinary(&fde->cie) || fde_end > INT32_MAX - WORD_SIZE)
        return false;
    size_t frame_size = fde_end + WORD_SIZE - start;
    struct encoder out = {arena_allocate(arena, frame_size + HEADER_SIZE), start, start};
    if (!out.bytes)
        return false;
    put_cie(&out, &fde->cie, cie_end);
    put_fde(&out, fde, code_size, fde_end);
    put_word(&out, 0);
    put_header(&out, cie_end);
    /* Its mapped size is 0, since perf would otherwise map it over the function that really follows. */
    *unwind = (struct jitdump_unwind){.frame = bytes_of(out.bytes, frame_size),
                                      .header = bytes_of(out.bytes + frame_size, HEADER_SIZE)};
    return true;
}
