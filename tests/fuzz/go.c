/* A Go program's function table: finding it, and each function's frames and unwind rules. */
#include "tests/fuzz/support/target.h"

#include <sys/param.h>

#include "libsym/native/binary.h"
#include "libsym/unwind/step.h"

enum {
    MOST_FUNCTIONS = 64,
    ADDRESSES_A_FUNCTION = 32,
};

static void touch_text(const char *text)
{
    if (text)
        fuzz_touch(bytes_of_string(text));
}

static void use_address(struct binary *binary, uint64_t address, struct bytes input, struct arena *arena)
{
    struct source_stack stack = {0};
    binary_find_sources(binary, &(struct source_query){&address, 1, 1, arena, &stack});
    for (uint32_t i = 0; i < stack.count; i++) {
        touch_text(stack.frames[i].function);
        touch_text(stack.frames[i].file);
    }
    const struct unwind_rule *rule = binary_unwind_rule(binary, address, arena);
    struct unwind_state state = {binary->elf.architecture, .known_registers = UINT32_MAX, .stack = input};
    if (rule)
        unwind_step(&state, rule);
}

void fuzz_one(struct bytes input)
{
    struct binary binary;
    struct error err;
    if (binary_open_memory(&binary, input, &err))
        return;
    struct arena arena = {0};
    const symbol_table *table = binary_symbols(&binary);
    for (uint32_t i = 0; table && i < MIN(table->count, MOST_FUNCTIONS); i++) {
        fuzz_touch(table->items[i].name);
        for (uint64_t offset = 0; offset <= MIN(table->items[i].size, ADDRESSES_A_FUNCTION); offset++)
            use_address(&binary, table->items[i].address + offset, input, &arena);
    }
    arena_free(&arena);
    binary_close(&binary);
}
