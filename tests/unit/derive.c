/* Rules derived from made-up x86-64 code. Each is judged by the caller that it finds on a made-up stack. */
#include "libsym/unwind/derive.h"
#include "formats/base/vector.h"
#include "formats/disassembly/disassembler.h"
#include "libsym/unwind/clone.h"
#include "libsym/unwind/machine.h"
#include "tests/support/cfi.h"
#include "tests/support/test.h"

enum {
    NO_RULE = -1,
    FAR_AWAY = 0x10000, /* from CFI_FUNCTION, where `pop %rax; ret` lies */
};

#define PUSH_RBX 0x53
#define POP_RBX 0x5b
#define RET 0xc3
#define NOP 0x90
#define TRAP 0x0f, 0x0b
#define GROW(size) 0x48, 0x83, 0xec, size
#define SHRINK(size) 0x48, 0x83, 0xc4, size
#define CALL_AHEAD(distance) 0xe8, distance, 0, 0, 0
#define JUMP_TO_RAX 0xff, 0xe0

struct example {
    struct bytes code;
    uint64_t offset;
    int caller_word; /* of the stack */
    bool has_symbol;
    bool is_return_address;
};

static const struct example examples[] = {
    {CFI_BYTES(PUSH_RBX, GROW(16), NOP, SHRINK(16), POP_RBX, RET), 0, .caller_word = 0},
    {CFI_BYTES(PUSH_RBX, GROW(16), NOP, SHRINK(16), POP_RBX, RET), 1, .caller_word = 1},
    {CFI_BYTES(PUSH_RBX, GROW(16), NOP, SHRINK(16), POP_RBX, RET), 5, .caller_word = 3},
    {CFI_BYTES(PUSH_RBX, GROW(16), NOP, SHRINK(16), POP_RBX, RET), 11, .caller_word = 0},
    /* Code that never returns is followed from its symbol, if it has one. */
    {CFI_BYTES(PUSH_RBX, GROW(16), NOP, TRAP), 5, .caller_word = 3, .has_symbol = true},
    {CFI_BYTES(PUSH_RBX, GROW(16), NOP, TRAP), 5, .caller_word = NO_RULE},
    /* The return after a call that never comes back is another function's. */
    {CFI_BYTES(GROW(8), CALL_AHEAD(1), RET, TRAP), 4, .caller_word = NO_RULE},
    {CFI_BYTES(GROW(8), CALL_AHEAD(5), SHRINK(8), RET, RET), 9, .caller_word = 1, .is_return_address = true},
    {CFI_BYTES(GROW(8), NOP, NOP, NOP, SHRINK(8), RET), 7, .caller_word = NO_RULE, .is_return_address = true},
    /* ja to a default case that has no code */
    {CFI_BYTES(0x0f, 0x87, 0xfa, 0xff, 0, 0, JUMP_TO_RAX), 0, .caller_word = NO_RULE},
};

static struct bytes code_at(void *context, uint64_t address)
{
    static const uint8_t other_function[] = {0x58, RET};
    uint64_t offset = address - CFI_FUNCTION;
    return offset >= FAR_AWAY ? bytes_from(bytes_of(other_function, sizeof other_function), offset - FAR_AWAY)
                              : bytes_from(((const struct example *)context)->code, offset);
}

static bool find_function(void *context, uint64_t address, struct function_bounds *bounds)
{
    const struct example *example = context;
    if (!example->has_symbol || address - CFI_FUNCTION >= example->code.size)
        return false;
    *bounds = (struct function_bounds){CFI_FUNCTION, CFI_FUNCTION + example->code.size, true};
    return true;
}

static bool never_returns(void *context, uint64_t slot)
{
    (void)context, (void)slot;
    return false;
}

static bool step(struct example example, struct cfi_sample *sample)
{
    struct disassembler disassembler;
    struct error err;
    ck_assert_msg(disassembler_open(&disassembler, ARCHITECTURE_X86_64, &err) == 0, "%s", err.message);
    struct deriver *deriver =
        derive_new(&disassembler, (struct derive_source){code_at, find_function, never_returns, &example});
    struct arena arena = {0};
    struct cfi_row row;
    bool has_row =
        derive_find_row(deriver, CFI_FUNCTION + example.offset, example.is_return_address, &arena, &row);
    if (has_row)
        ck_assert_int_eq(
            unwind_step(&sample->state, unwind_rule_compile(&unwind_machine_x86_64, &row, &arena)),
            UNWIND_STEPPED);
    arena_free(&arena);
    derive_free(deriver);
    disassembler_close(&disassembler);
    return has_row;
}

TEST_EACH(finds_the_caller_or_gives_no_rule, COUNT_OF(examples))
{
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    int word = step(examples[_i], &sample) ? (int)(sample.state.address - CFI_FIRST_WORD) : NO_RULE;
    ck_assert_int_eq(word, examples[_i].caller_word);
}

TEST(follows_the_old_stack_pointer_in_another_register)
{
    /* nop; mov %rbx,%rsp; pop %rbx; pop %rbp; ret */
    struct example example = {.code = CFI_BYTES(NOP, 0x48, 0x89, 0xdc, POP_RBX, 0x5d, RET)};
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    sample.state.registers[DWARF_RBX] = CFI_STACK_ADDRESS + 20 * sizeof(uint64_t);
    ck_assert(step(example, &sample));
    ck_assert_uint_eq(sample.state.registers[DWARF_RBX], CFI_FIRST_WORD + 20);
    ck_assert_uint_eq(sample.state.registers[DWARF_RBP], CFI_FIRST_WORD + 21);
    ck_assert_uint_eq(sample.state.address, CFI_FIRST_WORD + 22);
}

TEST_EACH(only_the_parent_has_a_caller_after_clone, 2)
{
    /* mov $435,%eax; syscall; test %rax,%rax; jl; je; ret */
    struct bytes code = CFI_CODE(0xb8, 0xb3, 1, 0, 0, 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, 9, 0x74, 1, RET);
    struct cfi_sample sample;
    cfi_make_sample(&sample, CFI_FUNCTION);
    sample.state.registers[DWARF_RAX] = _i ? 4711 : 0;
    enum unwind_result result = unwind_step(&sample.state, unwind_rule_clone(ARCHITECTURE_X86_64, code, 7));
    ck_assert_int_eq(result, _i ? UNWIND_STEPPED : UNWIND_ROOT);
    ck_assert(!_i || sample.state.address == CFI_FIRST_WORD);
    ck_assert_ptr_null(unwind_rule_clone(ARCHITECTURE_X86_64, code, code.size));
}
