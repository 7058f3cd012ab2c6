/* Steps out of the functions of stripped Go programs. Each word of the made-up stack holds its own place. */
#include <fcntl.h>
#include <unistd.h>

#include "libsym/native/binary.h"
#include "libsym/unwind/go_code.h"
#include "libsym/unwind/step.h"
#include "tests/support/go_fixture.h"
#include "tests/support/test.h"

enum {
    STACK = 0x7000,
    FIRST_WORD = 0x500,
    RBP = 6,
    RSP = 7,
    LINK = 30,
    AARCH64_SP = 31,
    NEWEST = GO_RELEASE_COUNT - 1,
};

static struct unwind_state start(enum architecture architecture)
{
    static uint64_t words[16];
    for (unsigned i = 0; i < COUNT_OF(words); i++)
        words[i] = FIRST_WORD + i;
    return (struct unwind_state){
        architecture, .registers = {[RSP] = STACK, [RBP] = STACK + 32, [AARCH64_SP] = STACK, [LINK] = 0x99},
        .known_registers = UINT32_MAX, .stack = bytes_of(words, sizeof words), .stack_address = STACK};
}

static enum unwind_result step_at(int release, uint64_t address, struct unwind_state *state)
{
    struct binary binary;
    struct error err;
    struct arena arena = {0};
    int descriptor = open(go_fixture(release), O_RDONLY);
    ck_assert_int_eq(binary_open(&binary, descriptor, NULL, (struct image_choice){0}, &err), 0);
    close(descriptor);
    const struct unwind_rule *rule = binary_unwind_rule(&binary, address - GO_BASE, &arena);
    ck_assert_ptr_nonnull(rule);
    *state = start(ARCHITECTURE_X86_64);
    enum unwind_result result = unwind_step(state, rule);
    arena_free(&arena);
    binary_close(&binary);
    return result;
}

TEST(follows_the_frame_size_through_a_function)
{
    static const struct {
        const char *instruction;
        unsigned word;
    } stages[] = {{"push", 0}, {"mov", 1}, {"inc", 1}, {"pop", 1}, {"ret", 0}};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        struct unwind_state state;
        uint64_t address = go_fixture_address(NEWEST, "runtime.middle", stages[i].instruction);
        ck_assert_int_eq(step_at(NEWEST, address, &state), UNWIND_STEPPED);
        ck_assert_uint_eq(state.address, FIRST_WORD + stages[i].word);
        ck_assert(state.is_return_address);
    }
}

TEST_EACH(ends_where_goroutines_and_the_scheduler_start, GO_RELEASE_COUNT)
{
    struct unwind_state state;
    ck_assert_int_eq(step_at(_i, go_fixture_return(_i, "runtime.goexit") - 1, &state), UNWIND_ROOT);
    ck_assert_int_eq(step_at(_i, go_fixture_return(_i, "runtime.mcall") - 1, &state), UNWIND_ROOT);
}

TEST_EACH(gives_no_caller_after_a_switch_of_stacks, GO_RELEASE_COUNT)
{
    struct unwind_state state;
    ck_assert_int_eq(step_at(_i, go_fixture_return(_i, "runtime.systemstack") - 1, &state), UNWIND_STUCK);
}

TEST_EACH(takes_a_preempted_address_as_it_is, GO_RELEASE_COUNT)
{
    struct unwind_state state;
    ck_assert_int_eq(step_at(_i, go_fixture_return(_i, "runtime.asyncPreempt") - 1, &state), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, FIRST_WORD);
    ck_assert(!state.is_return_address);
}

static enum unwind_result step_kind(struct unwind_state *state, enum go_code_kind kind, int32_t frame_size)
{
    struct arena arena = {0};
    enum unwind_result result =
        unwind_step(state, go_code_rule(state->architecture, kind, frame_size, &arena));
    arena_free(&arena);
    return result;
}

TEST(follows_a_frame_pointer_only_on_the_same_stack)
{
    struct unwind_state state = start(ARCHITECTURE_X86_64);
    ck_assert_int_eq(step_kind(&state, GO_CODE_LINKED, 8), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, FIRST_WORD + 5);
    state = start(ARCHITECTURE_X86_64);
    state.registers[RBP] = STACK + 0x8000;
    ck_assert_int_eq(step_kind(&state, GO_CODE_LINKED, 8), UNWIND_STUCK);
}

TEST(uses_the_link_register_only_where_it_is_known)
{
    struct unwind_state state = start(ARCHITECTURE_AARCH64);
    ck_assert_int_eq(step_kind(&state, GO_CODE_CALLED, 0), UNWIND_STEPPED);
    ck_assert_uint_eq(state.address, 0x99);
    ck_assert_int_eq(step_kind(&state, GO_CODE_CALLED, 0), UNWIND_STUCK);
}
