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

/* A split build names its .dwo file as "app.dwo" in the test's folder. */
static struct truth install_built(const char *flags)
{
    succeed("cc -O2 -g %s -c %s -o app.o && cc -O2 -Wl,--build-id %s app.o -o app", flags,
            source_path("testdata/programs/inlined.c"), flags);
    return ask_program();
}

static struct truth install_split(const char *flags)
{
    return install_built(text("-gsplit-dwarf %s", flags));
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

/* A copied section would lose the flag that says that it is compressed. */
static void add_sections_of(const char *source, const char *target)
{
    succeed("objcopy --decompress-debug-sections %s", source);
    succeed(
        "for name in $(readelf -SW %s | grep -o '[.]debug_[a-z_.]*'); do "
        "objcopy --dump-section $name=part %s unused && objcopy --add-section $name=part %s || exit; done",
        source, source, target);
}

static void move_dwarf_to_debug_file(void)
{
    succeed("mkdir .debug && objcopy --only-keep-debug app .debug/app.debug && "
            "objcopy -g --add-gnu-debuglink=.debug/app.debug app");
}

static const char *const split_versions[] = {"-gdwarf-4", "-gdwarf-5"};

TEST_EACH(reads_a_split_unit_inside_the_binary_or_its_debug_file, COUNT_OF(split_versions))
{
    struct truth truth = install_split(split_versions[_i]);
    add_sections_of("app.dwo", "app");
    succeed("rm app.dwo");
    expect_truth(truth);
    move_dwarf_to_debug_file();
    succeed("objcopy --compress-debug-sections .debug/app.debug");
    expect_truth(truth);
}

/* The program's unit is the second of two. */
static struct truth install_two_units(const char *compiler_flags)
{
    write_text("other.c", "int other(int unrelated) { return unrelated; }\n");
    succeed("for source in other.c %s; do cc -O2 -g -gdwarf-4 -gsplit-dwarf %s $source; done",
            source_path("testdata/programs/inlined.c"), compiler_flags);
    succeed("sed -i 's/,\"e\",/,\"\",/' *.s; cc -Wl,--build-id other.[os] inlined.[os] -o app");
    return ask_program();
}

TEST(reads_a_package_inside_the_debug_file_or_beside_the_binary)
{
    struct truth truth = install_two_units("-c");
    succeed("dwp -o app.dwp other.dwo inlined.dwo && rm *.dwo");
    move_dwarf_to_debug_file();
    expect_truth(truth);
    add_sections_of("app.dwp", ".debug/app.debug");
    succeed("rm app.dwp");
    expect_truth(truth);
}

TEST(split_units_that_a_linker_joined_give_no_wrong_names)
{
    struct outcome outcome = look_up(install_two_units("-S"));
    expect_contains(outcome.output, "main\ninlined.c:");
    ck_assert_int_eq(count_occurrences(outcome.output, "\n"), 2);
    expect_contains(outcome.messages, "joined without an index");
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

TEST(reads_wide_offsets_and_type_units)
{
    const char *const flags[] = {"-gdwarf-4 -gdwarf64", "-gdwarf-5 -gdwarf64",
                                 "-gdwarf-5 -fdebug-types-section", "-gdwarf-5 -gdwarf64 -gsplit-dwarf",
                                 "-g -flto"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        expect_truth(install_built(flags[i]));
}

static void expect_truth_or_warning(struct truth truth, const char *harm)
{
    struct outcome outcome = look_up(truth);
    ck_assert_msg(strcmp(outcome.output, truth.frames) == 0 || strstr(outcome.messages, "[dwarf-incomplete]"),
                  "with %s, there is no warning about:\n%s", harm, outcome.output);
}

static const char *const harmed_builds[] = {"-gdwarf-4", "-gdwarf-5", "-gdwarf-4 -gsplit-dwarf",
                                            "-gdwarf-5 -gsplit-dwarf"};

TEST_EACH(no_section_is_lost_in_silence, COUNT_OF(harmed_builds))
{
    const char *const harms[] = {"head -c 9 part", "head -c $(wc -c <part) /dev/zero",
                                 "head -c $(wc -c <part) /dev/zero | tr '\\0' '\\377'"};
    struct truth truth = install_built(harmed_builds[_i]);
    succeed("cp app whole");
    char *names = text("%s", output_of("readelf -SW app | grep -o '[.]debug_[a-z_]*'"));
    ck_assert_int_ge(count_occurrences(names, "\n"), 6);
    for (const char *name; *(name = strsep(&names, "\n"));) {
        succeed("objcopy --dump-section %s=part whole unused", name);
        /* Zeros are valid texts, addresses and lists. */
        bool takes_zeros = strstr(name, "str") || strstr(name, "addr") || strstr(name, "_r");
        for (size_t i = 0; i < COUNT_OF(harms); i += takes_zeros ? COUNT_OF(harms) : 1) {
            succeed("%s >harmed && objcopy --update-section %s=harmed whole app", harms[i], name);
            expect_truth_or_warning(truth, text("%s from `%s`", name, harms[i]));
        }
        succeed("objcopy --remove-section %s whole app", name);
        if (strcmp(name, ".debug_info") != 0)
            expect_truth_or_warning(truth, text("no %s", name));
    }
}

TEST(tells_of_a_version_that_it_does_not_know)
{
    struct truth truth = install("5");
    succeed("objcopy --dump-section .debug_info=info app && printf '\\6' | dd of=info bs=1 seek=4 "
            "conv=notrunc && "
            "objcopy --update-section .debug_info=info app");
    struct outcome outcome = look_up(truth);
    ck_assert_str_eq(outcome.output, "main\n??:0\n");
    expect_contains(outcome.messages, "DWARF units cannot be read");
}

TEST(tells_of_a_binary_that_is_cut_short)
{
    struct truth truth = install("5");
    succeed("truncate -s -100 app");
    expect_contains(look_up(truth).messages, "[dwarf-incomplete] app: is cut short");
}

TEST(tells_of_a_debug_file_that_cannot_be_read)
{
    struct truth truth = install("5");
    succeed("objcopy --only-keep-debug app app.debug && objcopy -g --add-gnu-debuglink=app.debug app");
    expect_truth(truth);
    succeed("truncate -s -100 app.debug");
    expect_contains(look_up(truth).messages, "app.debug: is cut short");
    succeed(": >app.debug");
    expect_contains(look_up(truth).messages, "[dwarf-incomplete]");
    succeed("rm app.debug");
    ck_assert_str_eq(look_up(truth).messages, "");
}

TEST(reads_a_dwo_file_with_type_units)
{
    write_text("type.h", "struct pair { int left, right; } pair;\n");
    expect_truth(install_split("-gdwarf-5 -fdebug-types-section -include type.h"));
}

#define SECTION(name) ".section .debug_" name "\n"
#define UNIT(version_fields, entries) ".long 2f - 1f\n1: " version_fields "\n" entries "\n2:\n"
#define VERSION_4 ".short 4; .long 0; .byte 8"
#define VERSION_5 ".short 5; .byte 1, 8; .long 0"
#define MANY(lines) ".rept 2000\n" lines "\n.endr\n"
#define MANY_FUNCTIONS ".byte 1; .quad _start; .byte 64\n" MANY(".byte 2; .long 0") ".byte 0"
#define LINE_HEADER ".short 2; .long 7; .byte 1, 1, 0, 1, 1, 0, 0"

/* Abbreviation 1 is a unit with bounds, 2 a function with a range list, and 3 a unit with only lines. */
static const char shared_list_start[] = ".globl _start\n_start: .fill 64\n.section .debug_abbrev\n"
                                        ".byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0\n"
                                        ".byte 2, 0x2e, 0, 0x55, 0x17, 0, 0\n"
                                        ".byte 3, 0x11, 0, 0x10, 0x17, 0, 0, 0\n"
                                        ".section .debug_info\n";

static const char *const shared_lists[] = {
    UNIT(VERSION_4, MANY_FUNCTIONS) SECTION("ranges") MANY(".quad 0, 2") ".quad 0, 0\n",
    UNIT(VERSION_5, MANY_FUNCTIONS) SECTION("rnglists") MANY(".byte 4, 0, 2") ".byte 0\n",
    MANY(UNIT(VERSION_4, ".byte 3; .long 0")) SECTION("line")
        UNIT(LINE_HEADER, MANY(".byte 0, 9, 2; .quad _start; .byte 1, 3, 0, 1, 1")),
};

TEST_EACH(one_list_is_not_read_for_thousands_of_entries, COUNT_OF(shared_lists))
{
    write_text("app.s", text("%s%s", shared_list_start, shared_lists[_i]));
    succeed("cc -nostdlib -static app.s -o app");
    expect_contains(succeed("jdsym -e app $(nm app | awk '$3 == \"_start\" { print $1 }')").messages,
                    "[dwarf-incomplete]");
}
