/* An ELF file: segments, notes, dynamic entries, symbols with their demangled names, and unwind rules. */
#include "tests/fuzz/support/target.h"

#include "formats/elf/dynamic.h"
#include "libsym/native/binary.h"
#include "libsym/native/clones.h"
#include "libsym/native/demangle.h"

static void use_symbols(struct binary *binary)
{
    struct arena arena = {0};
    const symbol_table *table = binary_symbols(binary);
    for (uint32_t i = 0; table && i < table->count; i++) {
        const struct symbol *symbol = symbol_table_find(table, table->items[i].address);
        FUZZ_REQUIRE(symbol == &table->items[i]);
        fuzz_touch(symbol->name);
        demangle_name(&arena, clones_original(symbol->name), i % 2 ? DEMANGLE_FULL : DEMANGLE_NAME_ONLY);
        binary_unwind_rule(binary, symbol->address + symbol->size / 2, &arena);
    }
    for (uint32_t i = 0; i < binary->elf.segments.count; i++) {
        uint64_t address;
        if (binary_code_address(binary, binary->elf.segments.items[i].file_offset, &address))
            binary_unwind_rule(binary, address, &arena);
    }
    arena_free(&arena);
}

static void use_dynamic_entries(const struct elf_file *file)
{
    elf_is_program(file);
    struct elf_dynamic dynamic = elf_open_dynamic(file);
    for (const char *name; (name = elf_next_dynamic_name(&dynamic, DT_NEEDED));)
        fuzz_touch(bytes_of_string(name));
}

void fuzz_one(struct bytes input)
{
    struct binary binary = {0};
    struct error err;
    elf_build_id_from_notes(input, input.size & 1, input.size & 2 ? 8 : 4);
    if (binary_open_memory(&binary, input, &err) == 0) {
        fuzz_touch(build_id_bytes(&binary.elf.build_id));
        elf_has_section_of_type(&binary.elf, SHT_SYMTAB);
        use_dynamic_entries(&binary.elf);
        use_symbols(&binary);
    }
    binary_close(&binary);
}
