/* Tests entries, instructions and expressions that compilers seldom write, on hand-assembled bytes. */
#include "formats/base/vector.h"
#include "formats/ehframe/expression.h"
#include "tests/support/cfi.h"
#include "tests/support/test.h"

#include <dwarf.h>

static bool find_row(struct cfi_recipe recipe, uint64_t address, struct cfi_row *row)
{
    static struct cfi_section section; /* the row points into it */
    struct eh_frame *table = cfi_assemble(&section, recipe);
    bool found = eh_frame_find_row(table, address, row);
    eh_frame_close(table);
    return found;
}

static struct cfi_row row_after(struct bytes program, uint64_t offset)
{
    struct cfi_row row;
    ck_assert(find_row((struct cfi_recipe){.program = program}, CFI_FUNCTION + offset, &row));
    return row;
}

#define ENCODED(encoding, ...)                                                                               \
    {                                                                                                        \
        .augmentation = "zR", .augmentation_data = CFI_BYTES(encoding), .range = CFI_BYTES(__VA_ARGS__)      \
    }

/* With "zR", the FDE's start is 30 bytes into the section: CFI_FUNCTION is 0x301e before it. */
static const struct cfi_recipe entry_forms[] = {
    {.augmentation = ""},
    {.long_lengths = true},
    {.augmentation = "zBG"},
    ENCODED(DW_EH_PE_udata2, 0, 0x10, 0, 0x20),
    ENCODED(DW_EH_PE_udata4, 0, 0x10, 0, 0, 0, 0x20, 0, 0),
    ENCODED(DW_EH_PE_udata8, 0, 0x10, 0, 0, 0, 0, 0, 0, 0, 0x20, 0, 0, 0, 0, 0, 0),
    ENCODED(DW_EH_PE_uleb128, 0x80, 0x20, 0x80, 0x40),
    ENCODED(DW_EH_PE_pcrel | DW_EH_PE_sdata2, 0xe2, 0xcf, 0, 0x20),
    ENCODED(DW_EH_PE_pcrel | DW_EH_PE_sdata4, 0xe2, 0xcf, 0xff, 0xff, 0, 0x20, 0, 0),
    ENCODED(DW_EH_PE_pcrel | DW_EH_PE_sleb128, 0xe2, 0x9f, 0x7f, 0x80, 0xc0, 0),
    ENCODED(DW_EH_PE_aligned, 9, 9, 0, 0x10, 0, 0, 0, 0, 0, 0, 0, 0x20, 0, 0, 0, 0, 0, 0),
    {
        .augmentation = "zPLR",
        .augmentation_data = CFI_BYTES(0x9b, 1, 2, 3, 4, 0x1b, DW_EH_PE_udata2),
        .range = CFI_BYTES(0, 0x10, 0, 0x20),
        .fde_augmentation_data = CFI_BYTES(0x3f, 0x3f, 0x3f, 0x3f),
    },
};

TEST_EACH(every_form_of_entry_covers_just_its_function, COUNT_OF(entry_forms))
{
    struct cfi_row row;
    ck_assert(!find_row(entry_forms[_i], CFI_FUNCTION - 1, &row));
    ck_assert(!find_row(entry_forms[_i], CFI_FUNCTION + CFI_FUNCTION_SIZE, &row));
    ck_assert(find_row(entry_forms[_i], CFI_FUNCTION, &row));
    ck_assert(find_row(entry_forms[_i], CFI_FUNCTION + CFI_FUNCTION_SIZE - 1, &row));
    ck_assert_int_eq(row.cfa.offset, 8);
    ck_assert_int_eq(row.registers[DWARF_RIP].offset, -8);
}

static const struct cfi_recipe unusable_entries[] = {
    {.augmentation = "zQ"},
    {.augmentation = "eh"},
    {.augmentation = "zR"},
    ENCODED(DW_EH_PE_indirect | DW_EH_PE_udata2, 0, 0x10, 0, 0x20),
    {.program = CFI_BYTES(0x3f, 0, 0)},
    {.program = CFI_BYTES(DW_CFA_restore_state)},
    {.program = CFI_BYTES(DW_CFA_def_cfa, DWARF_RSP)},
    {.program = CFI_BYTES(DW_CFA_expression, DWARF_RBX, 9, 0)},
    {.program = CFI_BYTES([0 ... 99] = DW_CFA_remember_state)},
};

TEST_EACH(an_entry_that_is_not_understood_covers_nothing, COUNT_OF(unusable_entries))
{
    struct cfi_row row;
    ck_assert(!find_row(unusable_entries[_i], CFI_FUNCTION, &row));
}

static const struct {
    struct bytes program;
    enum cfi_rule_kind kind;
    int64_t offset;
} rbx_rules[] = {
    {CFI_BYTES(DW_CFA_offset_extended, DWARF_RBX, 3), CFI_AT_OFFSET, -24},
    {CFI_BYTES(DW_CFA_offset_extended_sf, DWARF_RBX, 0x7e), CFI_AT_OFFSET, 16},
    {CFI_BYTES(DW_CFA_GNU_negative_offset_extended, DWARF_RBX, 2), CFI_AT_OFFSET, 16},
    {CFI_BYTES(DW_CFA_val_offset, DWARF_RBX, 2), CFI_IS_OFFSET, -16},
    {CFI_BYTES(DW_CFA_val_offset_sf, DWARF_RBX, 0x7f), CFI_IS_OFFSET, 8},
    {CFI_BYTES(DW_CFA_register, DWARF_RBX, DWARF_R10), CFI_IN_REGISTER, DWARF_R10},
    {CFI_BYTES(DW_CFA_undefined, DWARF_RBX), CFI_UNDEFINED, 0},
    {CFI_BYTES(DW_CFA_GNU_args_size, 0x3f, DW_CFA_same_value, DWARF_RBX), CFI_SAME_VALUE, 0},
    {CFI_BYTES(DW_CFA_offset | DWARF_RBX, 2, DW_CFA_restore_extended, DWARF_RBX), CFI_UNSPECIFIED, 0},
    {CFI_BYTES(DW_CFA_offset | (32 + DWARF_RBX), 2), CFI_UNSPECIFIED, 0},
};

TEST_EACH(sets_a_register_rule, COUNT_OF(rbx_rules))
{
    struct cfi_row row = row_after(rbx_rules[_i].program, 0);
    ck_assert_int_eq(row.registers[DWARF_RBX].kind, rbx_rules[_i].kind);
    ck_assert_int_eq(row.registers[DWARF_RBX].offset, rbx_rules[_i].offset);
}

TEST(restore_brings_back_the_rule_of_the_cie)
{
    struct cfi_row row = row_after(CFI_CODE(DW_CFA_undefined, DWARF_RIP, DW_CFA_restore | DWARF_RIP), 0);
    ck_assert_int_eq(row.registers[DWARF_RIP].kind, CFI_AT_OFFSET);
    ck_assert_int_eq(row.registers[DWARF_RIP].offset, -8);
}

TEST(each_row_starts_at_its_location)
{
    struct bytes program =
        CFI_CODE(DW_CFA_advance_loc1, 0x10, DW_CFA_def_cfa_sf, DWARF_RSP, 0x7e,                     //
                 DW_CFA_advance_loc2, 0, 1, DW_CFA_remember_state, DW_CFA_def_cfa_offset_sf, 0x7d,  //
                 DW_CFA_advance_loc4, 0, 1, 0, 0, DW_CFA_remember_state, DW_CFA_def_cfa_offset, 32, //
                 DW_CFA_set_loc, 0, 0x20, 0, 0, 0, 0, 0, 0, DW_CFA_restore_state, DW_CFA_restore_state);
    const int offsets[][2] = {{0xf, 8},    {0x10, 16},  {0x10f, 16}, {0x110, 24},
                              {0x20f, 24}, {0x210, 32}, {0xfff, 32}, {0x1000, 16}};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        ck_assert_int_eq(row_after(program, offsets[i][0]).cfa.offset, offsets[i][1]);
}

static enum cfi_outcome evaluate(struct bytes code, uint64_t *result)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, 0);
    const struct unwind_state *state = &sample.state;
    struct cfi_context context = {state->registers, state->known_registers, state->stack,
                                  state->stack_address, false};
    return eh_evaluate(code, &context, NULL, result);
}

static const struct {
    struct bytes code;
    int64_t value;
} expressions[] = {
    {CFI_BYTES(DW_OP_const1s, 0xfe, DW_OP_const1u, 0xfe, DW_OP_plus), 252},
    {CFI_BYTES(DW_OP_const2s, 0, 0xff, DW_OP_const2u, 0, 0xff, DW_OP_minus), -65536},
    {CFI_BYTES(DW_OP_const4s, 0xff, 0xff, 0xff, 0xff, DW_OP_const4u, 3, 0, 0, 0, DW_OP_mul), -3},
    {CFI_BYTES(DW_OP_consts, 0x77, DW_OP_constu, 2, DW_OP_div), -4},
    {CFI_BYTES(DW_OP_const8u, 0, 0, 0, 0, 0, 0, 0, 0x80, DW_OP_consts, 0x7f, DW_OP_div), INT64_MIN},
    {CFI_BYTES(DW_OP_lit9, DW_OP_lit4, DW_OP_mod, DW_OP_plus_uconst, 0x80, 1), 129},
    {CFI_BYTES(DW_OP_lit9, DW_OP_neg, DW_OP_abs, DW_OP_not), -10},
    {CFI_BYTES(DW_OP_lit12, DW_OP_lit10, DW_OP_xor, DW_OP_lit3, DW_OP_or, DW_OP_lit13, DW_OP_and), 5},
    {CFI_BYTES(DW_OP_consts, 0x70, DW_OP_lit2, DW_OP_shra), -4},
    {CFI_BYTES(DW_OP_consts, 0x70, DW_OP_const1u, 60, DW_OP_shr), 15},
    {CFI_BYTES(DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl), 0},
    {CFI_BYTES(DW_OP_consts, 0x7f, DW_OP_lit0, DW_OP_lt, DW_OP_lit1, DW_OP_eq), 1},
    {CFI_BYTES(DW_OP_lit1, DW_OP_dup, DW_OP_gt, DW_OP_lit0, DW_OP_le, DW_OP_lit0, DW_OP_ne), 1},
    {CFI_BYTES(DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_minus), 4},
    {CFI_BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit7, DW_OP_rot, DW_OP_minus, DW_OP_mul), -7},
    {CFI_BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_over, DW_OP_drop, DW_OP_pick, 1, DW_OP_nop), 1},
    {CFI_BYTES(DW_OP_lit3, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff), 0},
    {CFI_BYTES(DW_OP_lit3, DW_OP_skip, 1, 0, DW_OP_lit4), 3},
    {CFI_BYTES(DW_OP_bregx, DWARF_RSP, 16, DW_OP_deref), CFI_FIRST_WORD + 2},
    {CFI_BYTES(DW_OP_breg7, 24, DW_OP_deref_size, 1), 3},
};

TEST_EACH(evaluates_an_expression, COUNT_OF(expressions))
{
    uint64_t result;
    ck_assert_int_eq(evaluate(expressions[_i].code, &result), CFI_EVALUATED);
    ck_assert_int_eq((int64_t)result, expressions[_i].value);
}

static const struct bytes bad_expressions[] = {
    CFI_BYTES(DW_OP_nop),
    CFI_BYTES(DW_OP_deref),
    CFI_BYTES(DW_OP_breg20, 0),
    CFI_BYTES(DW_OP_const2u, 0),
    CFI_BYTES(DW_OP_lit1, DW_OP_swap),
    CFI_BYTES(DW_OP_lit1, DW_OP_lit0, DW_OP_div),
    CFI_BYTES(DW_OP_lit1, DW_OP_lit0, DW_OP_mod),
    CFI_BYTES(DW_OP_lit1, DW_OP_lit1, DW_OP_call_ref),
    CFI_BYTES(DW_OP_breg7, 0, DW_OP_deref_size, 9),
    CFI_BYTES(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff), /* never ends */
    CFI_BYTES(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff), /* fills the stack */
    CFI_BYTES(DW_OP_lit1, DW_OP_skip, 0xf0, 0xff), /* jumps before the start */
};

TEST_EACH(refuses_a_bad_expression, COUNT_OF(bad_expressions))
{
    uint64_t result;
    ck_assert_int_eq(evaluate(bad_expressions[_i], &result), CFI_FAILED);
}

/* Looks up and steps, with the bytes in blocks of their own so that a sanitizer sees any overrun. */
static unsigned count_rules(struct bytes frame, struct bytes header)
{
    void *frame_copy = memcpy(malloc(frame.size + !frame.size), frame.data, frame.size);
    void *header_copy = memcpy(malloc(header.size + !header.size), header.data, header.size);
    struct eh_frame *table =
        eh_frame_open(&(struct eh_frame_sections){.frame = bytes_of(frame_copy, frame.size),
                                                  .frame_address = CFI_SECTION_ADDRESS,
                                                  .header = bytes_of(header_copy, header.size)});
    struct arena arena = {0};
    unsigned count = 0;
    for (uint64_t address = CFI_FUNCTION; address < CFI_FUNCTION + 4; address++) {
        const struct unwind_rule *rule = unwind_rule_from_table(ARCHITECTURE_X86_64, table, address, &arena);
        struct cfi_sample sample;
        cfi_make_sample(&sample, address);
        count += rule && unwind_step(&sample.state, rule) == UNWIND_STEPPED;
    }
    arena_free(&arena);
    eh_frame_close(table);
    free(frame_copy);
    free(header_copy);
    return count;
}

static void flip_bits(uint8_t *data, size_t size, unsigned short seed[3])
{
    for (long flips = nrand48(seed) % 4; flips > 0; flips--)
        data[(size_t)nrand48(seed) % size] ^= 1 << nrand48(seed) % 8;
}

TEST(survives_cut_and_damaged_tables)
{
    struct cfi_recipe recipe = ENCODED(0x1b, 0xe2, 0xcf, 0xff, 0xff, 0, 0x20, 0, 0);
    recipe.program = CFI_CODE(0x41, DW_CFA_def_cfa_offset, 16, 0x86, 2, 0x41, DW_CFA_remember_state,
                              DW_CFA_def_cfa_expression, 4, DW_OP_breg7, 8, DW_OP_lit8, DW_OP_plus,
                              DW_CFA_val_expression, DWARF_RBX, 3, DW_OP_lit8, DW_OP_minus, DW_OP_deref, 0x41,
                              DW_CFA_restore_state, DW_CFA_register, DWARF_RBX, DWARF_R10);
    struct cfi_section sound;
    eh_frame_close(cfi_assemble(&sound, recipe));
    const uint8_t header[] = {1, 0x03, 0x03, 0x3b, 0, 0x40, 0, 0, 1, 0, 0, 0, 0, 0x10, 0, 0, 22, 0x40, 0, 0};
    for (size_t size = 0; size <= sizeof header; size++)
        ck_assert_uint_eq(count_rules(bytes_of(sound.data, sound.size), bytes_of(header, size)), 4);
    for (size_t size = 0; size < sound.size; size++)
        ck_assert_uint_eq(count_rules(bytes_of(sound.data, size), bytes_of(header, sizeof header)), 0);

    unsigned short seed[3] = {1, 2, 3};
    unsigned spoiled = 0;
    for (unsigned round = 0; round < 50000; round++) {
        struct cfi_section damaged = sound;
        uint8_t damaged_header[sizeof header];
        memcpy(damaged_header, header, sizeof header);
        flip_bits(damaged.data, damaged.size, seed);
        flip_bits(damaged_header, sizeof header, seed);
        spoiled +=
            count_rules(bytes_of(damaged.data, damaged.size), bytes_of(damaged_header, sizeof header)) < 4;
    }
    ck_assert_uint_gt(spoiled, 0);
}
