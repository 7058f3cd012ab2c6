/* Inline frames and lines in the builds of testdata/programs/inlined.c, which prints what they should be. */
#include <string.h>

#include "formats/base/vector.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

struct truth {
    const char *address;
    const char *frames;
};

static struct truth ask_program(void)
{
    const char *output = output_of("./app");
    int length = (int)strcspn(output, "\n");
    return (struct truth){text("%.*s", length, output), output + length + 1};
}

static struct truth install(const char *build)
{
    succeed("cp %s app", build_path(text("tests/inlined.%s", build)));
    return ask_program();
}

static struct outcome look_up(struct truth truth)
{
    return succeed("jdsym --relative -f -i -s -e app %s", truth.address);
}

static void expect_truth(struct truth truth)
{
    struct outcome outcome = look_up(truth);
    ck_assert_str_eq(outcome.output, truth.frames);
    ck_assert_str_eq(outcome.messages, "");
}

/* A split build, whose .dwo file the binary names as "app.dwo" in the test's folder. */
static struct truth install_split(const char *flags)
{
    const char *compile = text("cc -O2 -g -gsplit-dwarf %s", flags);
    succeed("%s -c %s -o app.o && cc app.o -o app", compile, source_path("testdata/programs/inlined.c"));
    return ask_program();
}

TEST(reads_each_version)
{
    for (int version = 2; version <= 5; version++)
        expect_truth(install(text("%d", version)));
}

TEST(reads_compressed_sections)
{
    const char *const methods[] = {"zlib", "zlib-gnu", "zstd"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        struct truth truth = install("5");
        succeed("objcopy --compress-debug-sections=%s app", methods[i]);
        expect_truth(truth);
    }
}

TEST(needs_no_aranges)
{
    struct truth truth = install("5");
    succeed("objcopy --remove-section .debug_aranges app");
    expect_truth(truth);
}

TEST(discarded_code_captures_nothing)
{
    for (int version = 2; version <= 5; version++) {
        install(text("%d", version));
        const char *output = output_of("jdsym -f -i -e app $(nm app | awk '$3 == \"_start\" { print $1 }')");
        expect_contains(output, "_start\n??:");
        expect_lacks(output, "inlined.c");
    }
}

TEST(tells_of_a_damaged_line_table)
{
    struct truth truth = install("5");
    succeed("echo damage >lines && objcopy --update-section .debug_line=lines app");
    struct outcome outcome = look_up(truth);
    expect_contains(outcome.output, "inner\n??:");
    expect_contains(outcome.messages, "a line table that cannot be read");
}

TEST(finds_a_dwo_file_beside_a_moved_binary)
{
    expect_truth(install_split("-gdwarf-4"));
    struct truth truth = install_split("-gdwarf-5");
    succeed("mkdir moved && mv app app.dwo moved");
    ck_assert_str_eq(output_of("jdsym --relative -f -i -s -e moved/app %s", truth.address), truth.frames);
}

TEST(does_not_open_a_fifo_in_place_of_a_dwo_file)
{
    struct truth truth = install_split("");
    succeed("rm app.dwo && mkfifo app.dwo");
    struct outcome outcome = look_up(truth);
    expect_contains(outcome.output, "main\ninlined.c:");
    expect_contains(outcome.messages, "app.dwo was not found");
}

TEST(refuses_the_dwo_file_of_another_build)
{
    install_split("-Dinner=other");
    succeed("mv app.dwo other.dwo");
    struct truth truth = install_split("");
    succeed("mv other.dwo app.dwo");
    struct outcome outcome = look_up(truth);
    expect_lacks(outcome.output, "other");
    expect_contains(outcome.messages, "from another build");
}
