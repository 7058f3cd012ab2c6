/* The DWARF of an ELF file, with a dwz file as its second part; and the same bytes as a .dwp index. */
#include "tests/fuzz/support/target.h"

#include "formats/dwarf/sections.h"
#include "formats/elf/debug_links.h"
#include "libsym/native/sources.h"

enum {
    ADDRESS_COUNT = 64,
    ADDRESS_STEP = 5,
};

static void touch_text(const char *text)
{
    if (text)
        fuzz_touch(bytes_of_string(text));
}

static void look_up(struct dwarf_sources *sources, uint64_t base)
{
    struct arena arena = {0};
    uint64_t addresses[ADDRESS_COUNT];
    struct source_stack stacks[ADDRESS_COUNT] = {0};
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        addresses[i] = i * ADDRESS_STEP;
    bool ok =
        sources_find(sources, base, &(struct source_query){addresses, ADDRESS_COUNT, 1, &arena, stacks});
    for (size_t i = 0; ok && i < ADDRESS_COUNT; i++) {
        for (uint32_t depth = 0; depth < stacks[i].count; depth++) {
            touch_text(stacks[i].frames[depth].function);
            touch_text(stacks[i].frames[depth].file);
            touch_text(stacks[i].frames[depth].function_file);
        }
    }
    touch_text(sources_problem(sources));
    arena_free(&arena);
}

void fuzz_one(struct bytes input)
{
    struct dwarf_sections package = {.of = {[DEBUG_CU_INDEX] = input, [DEBUG_INFO] = input}};
    struct dwarf_sections unit;
    if (dwarf_package_find(&package, 0, &unit))
        fuzz_touch(unit.of[DEBUG_INFO]);

    struct elf_file file = {0};
    struct elf_file supplement = {0};
    struct error err;
    if (elf_file_open_memory(&file, fuzz_next_part(&input), &err))
        return;
    bool has_supplement = input.size && elf_file_open_memory(&supplement, input, &err) == 0;
    struct stored_dwarf stored = elf_stored_dwarf(&file, "");
    struct stored_dwarf shared = elf_stored_dwarf(&supplement, "");
    struct dwarf_sources *sources = sources_open(&stored, has_supplement ? &shared : NULL, "program");
    if (sources) {
        look_up(sources, file.entry_address);
        sources_close(sources);
    }
    elf_file_close(&supplement);
    elf_file_close(&file);
}
