/* A Breakpad symbol file: its symbols, and the frames in each of its functions. */
#include "tests/fuzz/support/target.h"

#include <fcntl.h>
#include <unistd.h>

#include "libsym/native/breakpad.h"
#include "libsym/native/respell.h"

static void ask_about(struct binary *binary, const struct symbol *symbol)
{
    struct arena arena = {0};
    uint64_t addresses[] = {symbol->address, symbol->address + symbol->size / 2};
    struct source_stack stacks[COUNT_OF(addresses)] = {0};
    fuzz_touch(respell_name_only(symbol->name));
    binary_find_sources(binary, &(struct source_query){addresses, COUNT_OF(addresses), 1, &arena, stacks});
    for (uint32_t i = 0; i < stacks[1].count; i++) {
        if (stacks[1].frames[i].function)
            fuzz_touch(bytes_of_string(stacks[1].frames[i].function));
    }
    arena_free(&arena);
}

void fuzz_one(struct bytes input)
{
    if (!breakpad_is_symbol_file(input))
        return;
    int descriptor = open(fuzz_file(input), O_RDONLY);
    FUZZ_REQUIRE(descriptor >= 0);
    struct binary binary;
    struct error err;
    if (binary_open(&binary, descriptor, "fuzz", (struct image_choice){0}, &err) == 0) {
        breakpad_stand_in(&binary, &(struct module_identity){.mapped_size = 0x2000}, &err);
        const symbol_table *table = binary_symbols(&binary);
        for (uint32_t i = 0; table && i < table->count; i++)
            ask_about(&binary, &table->items[i]);
        binary_close(&binary);
    }
    close(descriptor);
}
