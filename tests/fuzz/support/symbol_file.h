/* Asks a file of names alone about each of its symbols. */
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "libsym/native/modules.h"
#include "libsym/native/respell.h"
#include "libsym/native/symbol_source.h"
#include "tests/fuzz/support/target.h"

static inline void fuzz_ask_about(struct binary *binary, const struct symbol *symbol)
{
    struct arena arena = {0};
    uint64_t addresses[] = {symbol->address, symbol->address + symbol->size / 2};
    struct source_stack stacks[COUNT_OF(addresses)] = {0};
    fuzz_touch(respell_name_only(symbol->name));
    binary_symbol_at(binary, addresses[1]);
    binary_code_address(binary, addresses[0], &(uint64_t){0});
    binary_find_sources(binary, &(struct source_query){addresses, COUNT_OF(addresses), 1, &arena, stacks});
    for (uint32_t i = 0; i < stacks[1].count; i++) {
        if (stacks[1].frames[i].function)
            fuzz_touch(bytes_of_string(stacks[1].frames[i].function));
        if (stacks[1].frames[i].file)
            fuzz_touch(bytes_of_string(stacks[1].frames[i].file));
    }
    arena_free(&arena);
}

static inline void fuzz_symbol_file(struct bytes input)
{
    int descriptor = open(fuzz_file(input), O_RDONLY);
    FUZZ_REQUIRE(descriptor >= 0);
    struct binary binary;
    struct error err;
    if (binary_open(&binary, descriptor, "fuzz", (struct image_choice){0}, &err) == 0) {
        binary.format->stand_in(&binary, &(struct module_identity){.mapped_size = 0x2000}, &err);
        const symbol_table *table = binary_symbols(&binary);
        for (uint32_t i = 0; table && i < table->count; i++)
            fuzz_ask_about(&binary, &table->items[i]);
        binary_close(&binary);
    }
    close(descriptor);
}
