/* Assembles small .eh_frame sections, and makes up samples to unwind with them. */
#include "tests/support/cfi.h"

#include "tests/support/test.h"

static void append(struct cfi_section *section, struct bytes part)
{
    ck_assert_uint_le(section->size + part.size, sizeof section->data);
    for (size_t i = 0; i < part.size; i++)
        section->data[section->size++] = part.data[i];
}

static void append_number(struct cfi_section *section, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        append(section, CFI_CODE((uint8_t)(value >> (8 * i))));
}

static void append_entry(struct cfi_section *section, const struct cfi_section *body, bool is_cie,
                         bool long_length)
{
    if (long_length)
        append_number(section, UINT32_MAX, 4);
    append_number(section, 4 + body->size, long_length ? 8 : 4);
    append_number(section, is_cie ? 0 : section->size, 4);
    append(section, bytes_of(body->data, body->size));
}

static void append_augmentation(struct cfi_section *body, const char *letters, struct bytes data)
{
    if (letters[0] != 'z')
        return;
    append_number(body, data.size, 1);
    append(body, data);
}

struct eh_frame *cfi_assemble(struct cfi_section *section, struct cfi_recipe recipe)
{
    const char *letters = recipe.augmentation ? recipe.augmentation : "";
    struct cfi_section cie = {.data = {1}, .size = 1};
    append(&cie, bytes_of(letters, strlen(letters) + 1));
    append(&cie, CFI_CODE(1, 0x78, DWARF_RIP)); /* code alignment 1, data alignment -8 */
    append_augmentation(&cie, letters, recipe.augmentation_data);
    append(&cie, CFI_CODE(0x0c, DWARF_RSP, 8, 0x80 | DWARF_RIP, 1)); /* CFA is rsp+8; rip is at CFA-8 */

    struct cfi_section fde = {0};
    append(&fde, recipe.range);
    if (recipe.range.size == 0) {
        append_number(&fde, CFI_FUNCTION, 8);
        append_number(&fde, CFI_FUNCTION_SIZE, 8);
    }
    append_augmentation(&fde, letters, recipe.fde_augmentation_data);
    append(&fde, recipe.program);

    section->size = 0;
    append_entry(section, &cie, true, recipe.long_lengths);
    append_entry(section, &fde, false, recipe.long_lengths);
    struct eh_frame *table = eh_frame_open(&(struct eh_frame_sections){
        .frame = bytes_of(section->data, section->size),
        .frame_address = CFI_SECTION_ADDRESS,
    });
    ck_assert_ptr_nonnull(table);
    return table;
}

void cfi_make_sample(struct cfi_sample *sample, uint64_t address)
{
    sample->state = (struct unwind_state){
        .architecture = ARCHITECTURE_X86_64,
        .address = address,
        .known_registers = (1U << DWARF_RIP) - 1,
        .stack = bytes_of(sample->words, sizeof sample->words),
        .stack_address = CFI_STACK_ADDRESS,
    };
    for (unsigned i = 0; i < CFI_STACK_WORDS; i++)
        sample->words[i] = CFI_FIRST_WORD + i;
    for (unsigned i = 0; i < DWARF_RIP; i++)
        sample->state.registers[i] = CFI_FIRST_REGISTER + i;
    sample->state.registers[DWARF_RSP] = CFI_STACK_ADDRESS;
}
