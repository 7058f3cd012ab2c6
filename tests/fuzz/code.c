/* Deriving unwind rules from x86-64 instructions. The input is the code, and also the stack. */
#include "tests/fuzz/support/target.h"

#include "formats/disassembly/disassembler.h"
#include "libsym/unwind/clone.h"
#include "libsym/unwind/derive.h"
#include "libsym/unwind/machine.h"
#include "libsym/unwind/step.h"

enum {
    PLACES_ASKED = 16,
    FUNCTION_SIZE = 64,
};

static struct bytes code_at(void *context, uint64_t address)
{
    return bytes_from(*(const struct bytes *)context, address);
}

static bool find_function(void *context, uint64_t address, struct function_bounds *bounds)
{
    if (((const struct bytes *)context)->size % 2)
        return false;
    uint64_t start = address - address % FUNCTION_SIZE;
    *bounds = (struct function_bounds){start, start + FUNCTION_SIZE, true};
    return true;
}

static bool never_returns(void *context, uint64_t slot)
{
    (void)context;
    return slot % 2;
}

static void step(const struct unwind_rule *rule, struct bytes stack)
{
    struct unwind_state state = {ARCHITECTURE_X86_64, .known_registers = UINT16_MAX, .stack = stack};
    if (rule)
        unwind_step(&state, rule);
}

void fuzz_one(struct bytes input)
{
    struct disassembler disassembler;
    struct error err;
    FUZZ_REQUIRE(disassembler_open(&disassembler, ARCHITECTURE_X86_64, &err) == 0);
    struct deriver *deriver =
        derive_new(&disassembler, (struct derive_source){code_at, find_function, never_returns, &input});
    FUZZ_REQUIRE(deriver);
    struct arena arena = {0};
    for (uint64_t i = 0; i < PLACES_ASKED; i++) {
        uint64_t address = i * input.size / PLACES_ASKED;
        struct cfi_row row;
        if (derive_find_row(deriver, address, derive_follows_call(deriver, address), &arena, &row))
            step(unwind_rule_compile(&unwind_machine_x86_64, &row, &arena), input);
        step(unwind_rule_clone(ARCHITECTURE_X86_64, input, address), input);
    }
    arena_free(&arena);
    derive_free(deriver);
    disassembler_close(&disassembler);
}
