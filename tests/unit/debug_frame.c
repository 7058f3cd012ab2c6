/* Rules from .debug_frame equal those that the compiler puts in .eh_frame for the same code. */
#include <fcntl.h>
#include <unistd.h>

#include "libsym/native/finder.h"
#include "libsym/unwind/machine.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#define NO_EH_FRAME "-g -fno-asynchronous-unwind-tables -fno-unwind-tables"
#define SPLIT_OFF "objcopy --only-keep-debug app app.debug && objcopy --add-gnu-debuglink=app.debug "

static const struct {
    const char *both_flags;
    const char *flags;
    const char *afterwards;
    bool skips_dwarf;
} builds[] = {
    {"", "", "true", false},
    {"", "-gz", "true", false},
    {"", "", "objcopy --compress-debug-sections=zlib-gnu app", false},
    {"", "-gdwarf64 -fno-dwarf2-cfi-asm", "true", false},
    {"", "-Wa,--gdwarf-cie-version=4", "true", false},
    {"-ffunction-sections -Wl,--gc-sections,-e,make_calls", "", "true", false},
    {"", "-gz", SPLIT_OFF "--strip-all app", false},
    {"", "", SPLIT_OFF "--strip-debug app", true},
    {"-m32", "", "true", false},
    {"-m32 -fno-pie -no-pie", "-fno-dwarf2-cfi-asm", "true", false},
};

static void compile(const char *name, const char *flags)
{
    struct outcome outcome = run("cc -O2 -nostdlib -Wl,--unresolved-symbols=ignore-all,-e,main %s %s -o %s",
                                 flags, source_path("testdata/programs/native_work.c"), name);
    if (outcome.status && strstr(flags, "-m32"))
        test_skip("the compiler cannot build 32-bit x86 programs");
    ck_assert_msg(outcome.status == 0, "%s", outcome.messages);
}

static void open_with_debug_files(struct binary *binary, const char *name, bool skips_dwarf)
{
    struct error err;
    int descriptor = open(name, O_RDONLY);
    ck_assert_int_eq(binary_open(binary, descriptor, scratch_path(name), (struct image_choice){0}, &err), 0);
    close(descriptor);
    struct report report = {0};
    struct finder finder = {.options = &(struct native_options){.skips_dwarf = skips_dwarf},
                            .report = &report};
    finder_seek_debug_files(&finder, binary);
    finder_free(&finder);
    report_free(&report);
}

static bool is_same_rule(const struct unwind_rule *left, const struct unwind_rule *right)
{
    if (!left || !right)
        return left == right;
    if (left->form == UNWIND_FORM_ROW && right->form == UNWIND_FORM_ROW)
        return left->row->cfa.kind == right->row->cfa.kind && left->row->cfa.offset == right->row->cfa.offset;
    return left->form == right->form && left->cfa_register == right->cfa_register &&
           left->cfa_offset == right->cfa_offset && left->saved_registers == right->saved_registers &&
           memcmp(left->save_offsets, right->save_offsets, sizeof left->save_offsets) == 0;
}

TEST_EACH(gives_the_rules_of_eh_frame, COUNT_OF(builds))
{
    scratch_enter();
    compile("twin", text("%s -fasynchronous-unwind-tables", builds[_i].both_flags));
    compile("app", text("%s " NO_EH_FRAME " %s", builds[_i].both_flags, builds[_i].flags));
    succeed("%s", builds[_i].afterwards);
    struct binary twin;
    struct binary app;
    open_with_debug_files(&twin, "twin", false);
    open_with_debug_files(&app, "app", builds[_i].skips_dwarf);
    GElf_Shdr twin_code;
    GElf_Shdr code;
    ck_assert(elf_find_section(&twin.elf, ".text", &twin_code) && elf_find_section(&app.elf, ".text", &code));
    struct arena arena = {0};
    uint64_t covered = 0;
    for (uint64_t offset = 0; offset < code.sh_size; offset++) {
        const struct unwind_rule *rule =
            binary_unwind_rule(&app, code.sh_addr + offset - app.base_address, &arena);
        ck_assert_msg(is_same_rule(rule, binary_unwind_rule(
                                             &twin, twin_code.sh_addr + offset - twin.base_address, &arena)),
                      "they differ at .text+%zu", (size_t)offset);
        covered += rule != NULL;
    }
    ck_assert_uint_gt(covered, code.sh_size * 3 / 4);
    /* The entries of discarded functions start at 0. */
    uint64_t unused;
    ck_assert(!binary_unwind_bounds(&app, 1, &unused, &unused));
    arena_free(&arena);
    binary_close(&app);
    binary_close(&twin);
}

TEST(a_damaged_section_is_told_of)
{
    scratch_enter();
    compile("app", NO_EH_FRAME " -gz");
    struct binary app;
    open_with_debug_files(&app, "app", false);
    GElf_Shdr frame;
    ck_assert(elf_find_section(&app.elf, ".debug_frame", &frame));
    binary_close(&app);
    succeed("printf junk | dd of=app bs=1 seek=%zu conv=notrunc",
            (size_t)(frame.sh_offset + frame.sh_size / 2));
    open_with_debug_files(&app, "app", false);
    struct arena arena = {0};
    ck_assert_ptr_null(binary_unwind_rule(&app, app.elf.entry_address - app.base_address, &arena));
    ck_assert_str_eq(app.sources_problem,
                     ".debug_frame cannot be decompressed, so its unwind rules are lost");
    binary_close(&app);
}
