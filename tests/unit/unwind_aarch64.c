/* Tests the aarch64 rules that the saved snapshots do not reach, on made-up stacks. */
#include "formats/base/vector.h"
#include "libsym/native/binary.h"
#include "libsym/unwind/machine.h"
#include "tests/support/cfi.h"
#include "tests/support/test.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#define AARCH64 ARCHITECTURE_AARCH64
#define SIGNATURE UINT64_C(0x2a55000000000000)

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    IN_LINK_REGISTER = 0x1110,
    ON_STACK = 0x2220,
    CALLERS_RECORD = CFI_STACK_ADDRESS + 32,
};

static const uint64_t stack[] = {CALLERS_RECORD, SIGNATURE | ON_STACK, 0, 0, 0, SIGNATURE};

static struct unwind_state start(uint64_t frame_pointer)
{
    const uint64_t values[] = {frame_pointer, SIGNATURE | IN_LINK_REGISTER, CFI_STACK_ADDRESS, CFI_FUNCTION};
    struct unwind_state state;
    ck_assert(unwind_start_from_perf(&state, AARCH64, UINT64_C(0xf) << FP,
                                     cursor_over(bytes_of(values, sizeof values), false),
                                     bytes_of(stack, sizeof stack)));
    return state;
}

/* Before each instruction: the record is (n)ot on the stack, is (p)ushed, or is (l)inked to x29 too. */
static const char *const trampolines[] = {"nplln", "nnplln", "nnpllnn"};

TEST_EACH(steps_out_of_each_instruction_of_a_python_trampoline, COUNT_OF(trampolines))
{
    const char *stages = trampolines[_i];
    for (size_t i = 0; stages[i]; i++) {
        struct unwind_state state = start(stages[i] == 'l' ? CFI_STACK_ADDRESS : CALLERS_RECORD);
        const struct unwind_rule *rule = unwind_rule_python_trampoline(AARCH64, 4 * strlen(stages), 4 * i);
        ck_assert_int_eq(unwind_step(&state, rule), UNWIND_STEPPED);
        ck_assert_uint_eq(state.address, stages[i] == 'n' ? IN_LINK_REGISTER : ON_STACK);
        ck_assert_uint_eq(state.registers[SP], CFI_STACK_ADDRESS + (stages[i] == 'n' ? 0 : 16));
        ck_assert_uint_eq(state.registers[FP], CALLERS_RECORD);
    }
}

TEST(the_link_register_serves_only_once)
{
    struct unwind_state state = start(CALLERS_RECORD);
    ck_assert_int_eq(unwind_step(&state, unwind_rule_stub(AARCH64)), UNWIND_STEPPED);
    ck_assert_int_eq(unwind_step(&state, unwind_rule_stub(AARCH64)), UNWIND_STUCK);
}

TEST(a_plt_stub_returns_through_the_link_register)
{
    int descriptor = open("/usr/aarch64-linux-gnu/lib/libc.so.6", O_RDONLY);
    if (descriptor < 0)
        test_skip("libc6-dev-arm64-cross is not installed");
    struct binary binary = {0};
    struct arena arena = {0};
    struct error err;
    GElf_Shdr plt;
    ck_assert_int_eq(binary_open(&binary, descriptor, NULL, (struct image_choice){0}, &err), 0);
    ck_assert_ptr_nonnull(elf_find_section(&binary.elf, ".plt", &plt));
    const struct unwind_rule *rule = binary_unwind_rule(&binary, plt.sh_addr + plt.sh_size - 4, &arena);
    ck_assert_ptr_nonnull(rule);
    struct unwind_state state = start(CALLERS_RECORD);
    ck_assert_int_eq(unwind_step(&state, rule), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, IN_LINK_REGISTER);
    arena_free(&arena);
    binary_close(&binary);
    close(descriptor);
}

TEST(a_frame_record_leaves_the_stack_pointer_unknown)
{
    struct unwind_state state = start(CFI_STACK_ADDRESS);
    ck_assert_int_eq(unwind_step(&state, unwind_rule_frame_pointer(AARCH64)), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, ON_STACK);
    ck_assert_int_eq(unwind_step(&state, unwind_machine_of(AARCH64)->python_call_rule), UNWIND_STUCK);
    ck_assert_int_eq(unwind_step(&state, unwind_rule_frame_pointer(AARCH64)), UNWIND_ROOT);
}

TEST_EACH(both_signing_instructions_take_no_operand, 2)
{
    struct cfi_section section;
    struct cfi_row row;
    struct eh_frame *table = cfi_assemble(
        &section, (struct cfi_recipe){.program = CFI_BYTES(0x2c + _i, DW_CFA_def_cfa_offset, 48)});
    ck_assert(eh_frame_find_row(table, CFI_FUNCTION, &row));
    ck_assert_int_eq(row.cfa.offset, 48);
    eh_frame_close(table);
}
