/* Steps on made-up stacks of 32-bit x86. The kernel's frames follow its struct sigframe_ia32 and
 * rt_sigframe_ia32. */
#include "formats/base/vector.h"
#include "tests/support/cfi.h"
#include "tests/support/test.h"

enum {
    EBX = 3,
    ESP = 4,
    EBP = 5,
    CALLER = 0x8049123,
    SAMPLED_ECX = 0xcc,
    SAMPLED_EDX = 0xdd,
    WORD = 4,
};

#define STACK UINT32_C(0xffd00000)
#define IN_VDSO UINT32_C(0xf7f00589)

static uint32_t words[128];

/* The kernel may leave junk in the upper halves of the registers. */
static struct unwind_state start(uint32_t ebp, uint32_t ecx)
{
    const uint64_t junk = UINT64_C(0xffffffff) << 32;
    const uint64_t values[] = {0, 0, junk | ecx, SAMPLED_EDX, 0, 0, junk | ebp, STACK, IN_VDSO};
    struct unwind_state state;
    ck_assert(unwind_start_from_perf(&state, ARCHITECTURE_I386, 0x1ff,
                                     cursor_over(bytes_of(values, sizeof values), false),
                                     bytes_of(words, sizeof words)));
    return state;
}

static enum unwind_result step_without_rules(struct unwind_state *state)
{
    return unwind_step(state, unwind_rule_frame_pointer(ARCHITECTURE_I386));
}

TEST(follows_a_frame_pointer_to_the_last_word_of_the_copy)
{
    words[126] = 0x77;
    words[127] = CALLER;
    struct unwind_state state = start(STACK + 126 * WORD, SAMPLED_ECX);
    ck_assert_int_eq(step_without_rules(&state), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, CALLER);
    ck_assert_uint_eq(state.registers[EBP], 0x77);
    ck_assert_uint_eq(state.registers[ESP], STACK + sizeof words);
}

TEST_EACH(leaves_a_system_call_in_the_kernel_and_after_it, 2)
{
    memcpy(words, (uint32_t[]){0x77, SAMPLED_EDX, SAMPLED_ECX, CALLER}, sizeof(uint32_t[4]));
    struct unwind_state state = start(0x77, _i ? IN_VDSO : SAMPLED_ECX);
    ck_assert_int_eq(step_without_rules(&state), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, CALLER);
    ck_assert_uint_eq(state.registers[ESP], STACK + 4 * WORD);
    state = start(0x77, SAMPLED_ECX + 1);
    ck_assert_int_eq(step_without_rules(&state), UNWIND_STUCK);
}

TEST_EACH(leaves_both_kinds_of_signal_frame, 2)
{
    uint32_t *context = words + (_i ? 40 : 1);
    words[1] = _i ? STACK + 3 * WORD : 0;
    context[7] = context[17] = STACK + 400;
    context[8] = 0xbb;
    context[14] = CALLER;
    context[15] = 0x23;
    struct unwind_state state = start(1, SAMPLED_ECX);
    ck_assert_int_eq(step_without_rules(&state), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, CALLER);
    ck_assert(!state.is_return_address);
    ck_assert_uint_eq(state.registers[ESP], STACK + 400);
    ck_assert_uint_eq(state.registers[EBX], 0xbb);
    context[17]++;
    state = start(1, SAMPLED_ECX);
    ck_assert_int_eq(step_without_rules(&state), UNWIND_STUCK);
}
