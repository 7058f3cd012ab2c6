/* Signal trampolines that have no rules, on x86-64. */
#include <ucontext.h>

#include "tests/support/cfi.h"
#include "tests/support/test.h"

TEST(the_rule_holds_from_the_byte_before_the_trampoline_to_its_end)
{
    /* ret; nop; mov $15,%rax; syscall; ret */
    struct bytes code = CFI_CODE(0xc3, 0x90, 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05, 0xc3);
    for (size_t offset = 0; offset < code.size; offset++) {
        const struct unwind_rule *rule = unwind_rule_signal_return(ARCHITECTURE_X86_64, code, offset);
        ck_assert_int_eq(rule && unwind_rule_is_signal_frame(rule), offset >= 1 && offset <= 10);
    }
}

#ifdef __x86_64__
/* The C library's ucontext_t gives the layout. */
static void make_signal_frame(struct cfi_sample *sample)
{
    cfi_make_sample(sample, CFI_FUNCTION);
    ucontext_t context = {.uc_mcontext = {.gregs = {[REG_RIP] = 0x1234,
                                                    [REG_RSP] = 0x5678,
                                                    [REG_RBX] = 0xbb,
                                                    [REG_R10] = 0x10,
                                                    [REG_CSGSFS] = 0x33},
                                          .fpregs = (fpregset_t)(CFI_STACK_ADDRESS + 448)}};
    memcpy(sample->words, &context, sizeof sample->words);
}

TEST_EACH(the_frame_is_left_with_and_without_its_code, 2)
{
    const struct unwind_rule *rule =
        _i ? unwind_rule_frame_pointer(ARCHITECTURE_X86_64)
           : unwind_rule_signal_return(ARCHITECTURE_X86_64, CFI_CODE(0xb8, 15, 0, 0, 0, 0x0f, 0x05), 0);
    struct cfi_sample sample;
    make_signal_frame(&sample);
    ck_assert_int_eq(unwind_step(&sample.state, rule), UNWIND_STEPPED);
    ck_assert_uint_eq(sample.state.address, 0x1234);
    ck_assert(!sample.state.is_return_address);
    ck_assert_uint_eq(sample.state.registers[DWARF_RSP], 0x5678);
    ck_assert_uint_eq(sample.state.registers[DWARF_RBX], 0xbb);
    ck_assert_uint_eq(sample.state.registers[DWARF_R10], 0x10);

    cfi_make_sample(&sample, CFI_FUNCTION);
    ck_assert_int_eq(unwind_step(&sample.state, rule), UNWIND_STUCK);
    make_signal_frame(&sample);
    sample.state.stack.size = 200;
    ck_assert_int_eq(unwind_step(&sample.state, rule), _i ? UNWIND_STUCK : UNWIND_COPY_ENDED);
}
#endif
