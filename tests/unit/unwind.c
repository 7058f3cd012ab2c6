/* Tests single steps on made-up stacks, where the right answer can be read off the rule. */
#include "formats/base/vector.h"
#include "libsym/unwind/machine.h"
#include "tests/support/cfi.h"
#include "tests/support/test.h"

#include <dwarf.h>

#define X86_64 ARCHITECTURE_X86_64

static enum unwind_result step_with(struct cfi_sample *sample, struct cfi_recipe recipe)
{
    struct cfi_section section;
    struct arena arena = {0};
    struct eh_frame *table = cfi_assemble(&section, recipe);
    const struct unwind_rule *rule = unwind_rule_from_table(X86_64, table, sample->state.address, &arena);
    ck_assert_ptr_nonnull(rule);
    enum unwind_result result = unwind_step(&sample->state, rule);
    arena_free(&arena);
    eh_frame_close(table);
    return result;
}

#define STEP(sample, ...) step_with(sample, (struct cfi_recipe){.program = CFI_BYTES(__VA_ARGS__)})

/* 0 for a register that is not known. */
static uint64_t value_of(const struct cfi_sample *sample, unsigned number)
{
    return sample->state.known_registers >> number & 1 ? sample->state.registers[number] : 0;
}

static uint64_t word_address(int word)
{
    return CFI_STACK_ADDRESS + 8 * (int64_t)word;
}

static void assert_returned_through(const struct cfi_sample *sample, int word)
{
    ck_assert_uint_eq(sample->state.address, CFI_FIRST_WORD + word);
    ck_assert_uint_eq(value_of(sample, DWARF_RSP), word_address(word + 1));
    ck_assert(sample->state.is_return_address);
}

/* Round 1 adds a rule that changes nothing, but that only the general form of rule can hold. */
#define IN_BOTH_FORMS _i ? DW_CFA_val_offset : DW_CFA_nop, _i ? DWARF_RSP : DW_CFA_nop, 0

TEST_EACH(restores_saved_registers_and_forgets_scratch_ones, 2)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    sample.state.registers[DWARF_R10] = word_address(4);
    ck_assert_int_eq(STEP(&sample, IN_BOTH_FORMS, DW_CFA_def_cfa, DWARF_R10, 0, 0x83, 3, 0x8c, 2),
                     UNWIND_STEPPED);
    assert_returned_through(&sample, 3);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBX), CFI_FIRST_WORD + 1);
    ck_assert_uint_eq(value_of(&sample, DWARF_R12), CFI_FIRST_WORD + 2);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBP), CFI_FIRST_REGISTER + DWARF_RBP);
    ck_assert_uint_eq(value_of(&sample, DWARF_R10), 0);
    sample.state.address = CFI_FUNCTION;
    ck_assert_int_eq(STEP(&sample, IN_BOTH_FORMS, DW_CFA_def_cfa, DWARF_R10, 64), UNWIND_STUCK);
}

TEST_EACH(keeps_a_popped_register_and_forgets_an_unreadable_one, 2)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    ck_assert_int_eq(
        STEP(&sample, IN_BOTH_FORMS, 0x86, 2, DW_CFA_GNU_negative_offset_extended, DWARF_RBX, 99),
        UNWIND_STEPPED);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBP), CFI_FIRST_REGISTER + DWARF_RBP);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBX), 0);
}

TEST_EACH(says_why_a_walk_ends, 2)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    ck_assert_int_eq(STEP(&sample, IN_BOTH_FORMS, DW_CFA_undefined, DWARF_RIP), UNWIND_ROOT);
    ck_assert_int_eq(STEP(&sample, IN_BOTH_FORMS, DW_CFA_def_cfa_offset, 0), UNWIND_STUCK);
    sample.words[0] = 0;
    ck_assert_int_eq(STEP(&sample, IN_BOTH_FORMS), UNWIND_ROOT);
    sample.state.stack.size = 7;
    ck_assert_int_eq(STEP(&sample, IN_BOTH_FORMS), UNWIND_COPY_ENDED);
}

TEST(applies_value_and_register_rules_to_the_callees_registers)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    ck_assert_int_eq(STEP(&sample, DW_CFA_val_offset, DWARF_RBX, 1, DW_CFA_register, DWARF_RBP, DWARF_RBX,
                          DW_CFA_val_expression, DWARF_R12, 2, DW_OP_lit8, DW_OP_plus),
                     UNWIND_STEPPED);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBX), word_address(0));
    ck_assert_uint_eq(value_of(&sample, DWARF_RBP), CFI_FIRST_REGISTER + DWARF_RBX);
    ck_assert_uint_eq(value_of(&sample, DWARF_R12), word_address(2));
}

TEST(steps_out_of_vfork_which_holds_its_return_address_in_a_register)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    ck_assert_int_eq(STEP(&sample, DW_CFA_def_cfa_offset, 0, DW_CFA_register, DWARF_RIP, DWARF_RDI),
                     UNWIND_STEPPED);
    ck_assert_uint_eq(sample.state.address, CFI_FIRST_REGISTER + DWARF_RDI);
}

TEST_EACH(steps_out_of_a_plt_stub_before_and_after_its_push, 16)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION + _i);
    ck_assert_int_eq(STEP(&sample, DW_CFA_def_cfa_expression, 11, DW_OP_breg7, 8, DW_OP_breg16, 0,
                          DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus),
                     UNWIND_STEPPED);
    assert_returned_through(&sample, _i >= 11);
}

TEST(a_signal_frame_may_leave_for_a_lower_stack)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    sample.words[0] = word_address(-1000);
    struct cfi_recipe recipe = {
        .program = CFI_BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 0, DW_OP_deref, DW_CFA_expression,
                             DWARF_RIP, 2, DW_OP_breg7, 8, DW_CFA_expression, DWARF_RAX, 2, DW_OP_breg7, 16),
    };
    ck_assert_int_eq(step_with(&sample, recipe), UNWIND_STUCK);
    recipe.augmentation = "zS";
    ck_assert_int_eq(step_with(&sample, recipe), UNWIND_STEPPED);
    ck_assert_uint_eq(sample.state.address, CFI_FIRST_WORD + 1);
    ck_assert_uint_eq(value_of(&sample, DWARF_RAX), CFI_FIRST_WORD + 2);
    ck_assert(!sample.state.is_return_address);
    sample.state.address = CFI_FUNCTION;
    ck_assert_int_eq(STEP(&sample, DW_CFA_nop), UNWIND_COPY_ENDED);
}

static const struct {
    uint64_t rbp;
    enum unwind_result result;
} frame_pointers[] = {
    {CFI_STACK_ADDRESS, UNWIND_STEPPED},
    {CFI_STACK_ADDRESS + 8 * (CFI_STACK_WORDS - 2), UNWIND_STEPPED},
    {CFI_STACK_ADDRESS + 8 * (CFI_STACK_WORDS - 1), UNWIND_COPY_ENDED},
    {CFI_STACK_ADDRESS + 0x4000, UNWIND_COPY_ENDED},
    {CFI_STACK_ADDRESS + 0x4000000, UNWIND_STUCK},
    {CFI_STACK_ADDRESS + 4, UNWIND_STUCK},
    {CFI_STACK_ADDRESS - 8, UNWIND_STUCK},
    {UINT64_MAX - 7, UNWIND_STUCK},
    {0, UNWIND_STUCK},
};

TEST_EACH(follows_only_a_plausible_frame_pointer, COUNT_OF(frame_pointers))
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    sample.state.registers[DWARF_RBP] = frame_pointers[_i].rbp;
    ck_assert_int_eq(unwind_step(&sample.state, unwind_rule_frame_pointer(X86_64)),
                     frame_pointers[_i].result);
    if (frame_pointers[_i].result != UNWIND_STEPPED)
        return;
    int word = (int)(frame_pointers[_i].rbp - CFI_STACK_ADDRESS) / 8;
    assert_returned_through(&sample, word + 1);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBP), CFI_FIRST_WORD + word);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBX), 0);
}

/* The .eh_frame of the unwind records that CPython 3.13.0 and 3.14 write under -X perf_jit. */
static const struct {
    uint64_t code_size;
    struct bytes frame;
} python_records[] = {
    {11, CFI_BYTES(0x14, 0, 0, 0, 0, 0, 0, 0, 1, 0x7a, 0x52, 0, 1, 0x78, 0x10, 1, 0x1b, 0x0c, 7, 8, 0x90, 1,
                   0, 0, 0x14, 0, 0, 0, 0x1c, 0, 0, 0, 0xd0, 0xff, 0xff, 0xff, 0x0b, 0, 0, 0, 0, 0x44, 0x0e,
                   0x10, 0x46, 0x0e, 8, 0)},
    {8, CFI_BYTES(0x14, 0, 0, 0, 0, 0, 0, 0, 1, 0x7a, 0x52, 0, 1, 0x78, 0x10, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0,
                  0, 0x1c, 0, 0, 0, 0x1c, 0, 0, 0, 0xd8, 0xff, 0xff, 0xff, 8, 0, 0, 0, 0, 0x41, 0x0e, 0x10,
                  0x86, 2, 0x43, 0x0d, 6, 0x43, 0x0c, 7, 8, 0, 0, 0, 0)},
};

static void assert_same_step(const struct unwind_rule *left, const struct unwind_rule *right)
{
    const struct unwind_rule *rules[] = {left, right};
    struct cfi_sample samples[2];
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        ck_assert_ptr_nonnull(rules[i]);
        cfi_make_sample(&samples[i], CFI_FUNCTION);
        samples[i].state.registers[DWARF_RBP] = word_address(10);
        ck_assert_int_eq(unwind_step(&samples[i].state, rules[i]), UNWIND_STEPPED);
    }
    ck_assert_uint_eq(samples[0].state.address, samples[1].state.address);
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
        ck_assert_uint_eq(value_of(&samples[0], number), value_of(&samples[1], number));
    ck_assert(unwind_rule_keeps_frame_pointer(left) == unwind_rule_keeps_frame_pointer(right));
}

TEST_EACH(built_in_trampoline_rules_equal_cpythons_own, COUNT_OF(python_records))
{
    uint64_t size = python_records[_i].code_size;
    struct eh_frame *table = eh_frame_open(&(struct eh_frame_sections){
        .frame = python_records[_i].frame,
        .frame_address = CFI_FUNCTION + (size + 7) / 8 * 8,
    });
    struct arena arena = {0};
    for (uint64_t offset = 0; offset < size; offset++) {
        const struct unwind_rule *own = unwind_rule_from_table(X86_64, table, CFI_FUNCTION + offset, &arena);
        assert_same_step(own, unwind_rule_python_trampoline(X86_64, size, offset));
        assert_same_step(own, unwind_rule_python_trampoline(X86_64, size + 4, offset + 4));
        if (offset == 0)
            assert_same_step(own, unwind_rule_python_trampoline(X86_64, size + 4, 3));
        ck_assert(unwind_rule_keeps_frame_pointer(own) == (size == 8 && offset >= 4 && offset < 7));
    }
    ck_assert_ptr_null(unwind_rule_python_trampoline(X86_64, size, size));
    ck_assert_ptr_null(unwind_rule_python_trampoline(X86_64, 9, 0));
    arena_free(&arena);
    eh_frame_close(table);
}

TEST_EACH(steps_from_the_call_in_either_trampoline, 2)
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    sample.state.registers[DWARF_RBP] = word_address(_i ? 0 : 10);
    ck_assert_int_eq(unwind_step(&sample.state, unwind_machine_of(X86_64)->python_call_rule), UNWIND_STEPPED);
    assert_returned_through(&sample, 1);
    ck_assert_uint_eq(value_of(&sample, DWARF_RBP), _i ? CFI_FIRST_WORD : word_address(10));
}

TEST(starts_from_perfs_registers)
{
    const uint64_t mask = 0xff0fff; /* perf's default: no ds, es, fs or gs */
    const uint64_t values[] = {100, 103, 102, 101, 104, 105, 106, 107, 999, 1,
                               2,   3,   108, 109, 110, 111, 112, 113, 114, 115};
    struct cursor in = cursor_over(bytes_of(values, sizeof values), false);
    struct bytes stack = bytes_of("", 0);
    struct unwind_state state;
    ck_assert(unwind_start_from_perf(&state, X86_64, mask, in, stack));
    ck_assert_uint_eq(state.address, 999);
    ck_assert_uint_eq(state.stack_address, 100 + DWARF_RSP);
    ck_assert_uint_eq(state.known_registers, 0xffff);
    for (unsigned number = 0; number < DWARF_RIP; number++)
        ck_assert_uint_eq(state.registers[number], 100 + number);
    ck_assert(!unwind_start_from_perf(&state, ARCHITECTURE_OTHER, mask, in, stack));
    ck_assert(!unwind_start_from_perf(&state, X86_64, mask & ~0x80, in, stack));
    ck_assert(!unwind_start_from_perf(&state, X86_64, mask & ~0x100, in, stack));
    cursor_skip(&in, 1);
    ck_assert(!unwind_start_from_perf(&state, X86_64, mask, in, stack));
}
