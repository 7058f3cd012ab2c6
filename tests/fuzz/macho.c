/* A Mach-O file: each of its images, their symbols, and their DWARF. */
#include "tests/fuzz/support/target.h"

#include <fcntl.h>
#include <unistd.h>

#include "libsym/native/symbol_source.h"

static void use_image(int descriptor, const struct build_id *uuid)
{
    struct binary binary;
    struct error err;
    if (binary_open(&binary, descriptor, "fuzz", (struct image_choice){.uuid = uuid}, &err))
        return;
    binary_attach(&binary, BINARY_DEBUG, descriptor, "fuzz", &err);
    const symbol_table *table = binary_symbols(&binary);
    for (uint32_t i = 0; table && i < table->count; i++) {
        uint64_t address = table->items[i].address;
        FUZZ_REQUIRE(symbol_table_find(table, address) == &table->items[i]);
        fuzz_touch(table->items[i].name);
        binary_code_address(&binary, address, &address);
    }
    struct arena arena = {0};
    struct source_stack stack = {0};
    if (table && table->count)
        binary_find_sources(&binary, &(struct source_query){&table->items[0].address, 1, 1, &arena, &stack});
    arena_free(&arena);
    binary_close(&binary);
}

void fuzz_one(struct bytes input)
{
    if (bytes_start_with(input, ELFMAG))
        return;
    struct build_id ids[4];
    const struct symbol_source *format = symbol_source_recognising(input);
    size_t count = format && format->list_images ? format->list_images(input, ids, COUNT_OF(ids)) : 0;
    int descriptor = open(fuzz_file(input), O_RDONLY);
    FUZZ_REQUIRE(descriptor >= 0);
    use_image(descriptor, NULL);
    for (size_t i = 0; i < count; i++)
        use_image(descriptor, &ids[i]);
    close(descriptor);
}
