/* Inputs at and past the limits of docs/limits.md, and ones that repeat something very often. Work that grew
 * with the square of those counts would outlast the runner's timeout. */
#include "tests/cli/cli.h"

#include <string.h>

enum {
    VERY_MANY = 300000,
};

static const char *letters(size_t count)
{
    return memset(keep(calloc(count + 1, 1)), 'n', count);
}

TEST(a_name_past_the_limit_is_cut_and_marked)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    add_samples(recording, 2, UNDER_MAIN(app, IN_SLOT(1)));
    write_text("perf-5000001.map", text("%s%s", map_line(0, letters(65536)), map_line(1, letters(65537))));
    const char *expected =
        text("app;_start;main;%s... 2\napp;_start;main;%s 1\n", letters(65533), letters(65536));
    ck_assert(strcmp(fold(recording, ""), expected) == 0);
}

static const char *fold_with_leaf_named(const char *name)
{
    write_plain_recording();
    write_text("names", text("specimen_leaf %s\n", name));
    succeed("objcopy --redefine-syms names app && objcopy --remove-section .dynsym app 2>/dev/null");
    return output_of("jd2fold");
}

TEST(a_symbol_past_the_limit_is_cut_and_marked)
{
    ck_assert(
        strcmp(fold_with_leaf_named(letters(70000)), text("app;_start;main;%s... 3\n", letters(65533))) == 0);
}

/* Each argument is a pair of the one before, so the last would take 2^34 words. */
TEST(a_name_that_expands_without_end_stays_mangled)
{
    const char *name = "_Z1fI1pIiiE";
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        name = text("%sS0_IS%c_S%c_E", name, *digit, *digit);
    name = text("%sEvv", name);
    expect_contains(fold_with_leaf_named(name), name);
}

static struct recording *chain_of_forks(unsigned length)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    for (uint32_t pid = FIRST_PID + 1; pid <= FIRST_PID + length; pid++) {
        add_fork(recording, pid, pid);
        recording_switch_to(recording, pid, pid);
        add_sample(recording, UNDER_MAIN(app, app.leaf));
    }
    return recording;
}

TEST(forks_inherit_up_to_the_limit)
{
    expect_lines(fold(chain_of_forks(1024), ""), "app;_start;main;specimen_leaf 1024\n");
    expect_warnings("");
    expect_contains(fold(chain_of_forks(5000), ""), "app;_start;main;specimen_leaf 1024\n");
    expect_contains(warning_codes(last_report()), "forks-too-deep");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 5000);
}

TEST(very_many_programs_with_one_pid)
{
    struct recording *recording = recording_new();
    for (unsigned i = 0; i < VERY_MANY; i++)
        add_exec(recording, "earlier");
    struct specimen app = start_app(recording);
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), PLAIN_STACKS);
}

TEST(very_many_files_with_one_path)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    for (unsigned i = 1; i <= VERY_MANY; i++)
        add_mapping(recording, (struct recorded_mapping){"/absent", JIT_BASE, JIT_SIZE, .inode = i});
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), PLAIN_STACKS);
}

TEST(very_many_loads_at_one_address)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    for (unsigned i = 0; i < VERY_MANY; i++) {
        dump_load(dump, recording->time - 1, SLOT(0), 8, i % 2 ? "odd" : "even");
        add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    }
    dump_write(dump, "jit-5000001.dump");
    expect_lines(fold(recording, ""), "app;_start;main;even 150000\napp;_start;main;odd 150000\n");
}
