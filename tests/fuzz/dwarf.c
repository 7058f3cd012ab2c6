/* The DWARF of an ELF file, with a dwz file as its second part; and the same bytes as a .dwp index. */
#include "tests/fuzz/support/target.h"

#include "libsym/native/symbol_source.h"

enum {
    ADDRESS_COUNT = 64,
    ADDRESS_STEP = 5,
};

static void touch_text(const char *text)
{
    if (text)
        fuzz_touch(bytes_of_string(text));
}

static void look_up(struct binary *binary)
{
    struct arena arena = {0};
    uint64_t addresses[ADDRESS_COUNT];
    struct source_stack stacks[ADDRESS_COUNT] = {0};
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        addresses[i] = i * ADDRESS_STEP;
    bool ok =
        binary_find_sources(binary, &(struct source_query){addresses, ADDRESS_COUNT, 1, &arena, stacks});
    for (size_t i = 0; ok && i < ADDRESS_COUNT; i++) {
        for (uint32_t depth = 0; depth < stacks[i].count; depth++) {
            touch_text(stacks[i].frames[depth].function);
            touch_text(stacks[i].frames[depth].file);
            touch_text(stacks[i].frames[depth].function_file);
        }
    }
    touch_text(binary->sources_problem);
    arena_free(&arena);
}

void fuzz_one(struct bytes input)
{
    struct dwarf_sections package = {.of = {[DEBUG_CU_INDEX] = input, [DEBUG_INFO] = input}};
    struct dwarf_sections unit;
    if (dwarf_package_find(&package, 0, &unit))
        fuzz_touch(unit.of[DEBUG_INFO]);

    struct binary binary = {.format = &native_elf_source, .wants_scopes = true};
    struct error err;
    if (elf_file_open_memory(&binary.elf, fuzz_next_part(&input), &err))
        return;
    if (input.size)
        elf_file_open_memory(&binary.supplement, input, &err);
    binary.files[BINARY_OWN].path = strdup("program");
    binary.base_address = binary.elf.entry_address;
    look_up(&binary);
    binary_close(&binary);
}
