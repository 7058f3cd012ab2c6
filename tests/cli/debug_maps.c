/* Mach-O files that have no dSYM yet, against what llvm-symbolizer says of the dSYM that dsymutil makes. */
#include "tests/cli/cli.h"

#define LINKED_TIME "@1700000000"

static const char *const architectures[] = {"arm64", "x86_64"};

static const char *fixture(const char *architecture, const char *name)
{
    return source_path(text("testdata/macho/map/%s/%s", architecture, name));
}

/* The library, and in `moved` its object and its archive, with the times that were linked. */
static void lay_out(const char *architecture)
{
    succeed("mkdir -p moved/deep && cp %s . && cp %s moved/deep && touch -d " LINKED_TIME
            " moved/deep/front.o && cp %s moved",
            fixture(architecture, "libmap.dylib"), fixture(architecture, "front.o"),
            fixture(".", "libparts.a"));
}

static struct outcome look_up(const char *architecture)
{
    return succeed("jdsym -a -f -i -e libmap.dylib --symbol-dir moved <%s | sed 's/^0x0*/0x/'",
                   fixture(architecture, "addresses.txt"));
}

static const char *expect_all_frames(const char *architecture)
{
    struct outcome outcome = look_up(architecture);
    expect_lines(outcome.output, read_file(fixture(architecture, "frames.txt"), NULL));
    ck_assert(strcmp(outcome.output, read_file(fixture(architecture, "frames.txt"), NULL)) == 0);
    return outcome.messages;
}

/* Only front.o's lines are lost. */
static void expect_front_refused(const char *cause)
{
    struct outcome outcome = look_up("arm64");
    expect_contains(outcome.messages, "[dwarf-incomplete]");
    expect_contains(outcome.messages, cause);
    expect_lacks(outcome.output, "front.c");
    expect_contains(outcome.output, "front\n??:0\n");
    expect_contains(outcome.output, "two/util.c");
}

TEST_EACH(moved_objects_and_members_give_the_frames_of_a_dsym, COUNT_OF(architectures))
{
    lay_out(architectures[_i]);
    ck_assert_str_eq(expect_all_frames(architectures[_i]), "");
}

TEST(members_without_times_are_told_apart_by_their_code)
{
    lay_out("arm64");
    succeed("cp %s moved/libparts.a", fixture("arm64", "reproducible.a"));
    ck_assert_str_eq(expect_all_frames("arm64"), "");
}

TEST(a_copy_with_a_new_time_serves_with_a_note)
{
    lay_out("arm64");
    succeed("touch moved/deep/front.o");
    expect_contains(expect_all_frames("arm64"), "have other times than were linked");
}

static const char *const impostors[][2] = {
    {"arm64/other-code.o", "a function has other code"},
    {"arm64/other-name.o", "it lacks a function (helper)"},
    {"arm64/other-size.o", "is not the object that was linked"},
    {"x86_64/front.o", "is for another processor"},
};

TEST_EACH(another_object_of_that_name_lends_no_lines, COUNT_OF(impostors))
{
    lay_out("arm64");
    succeed("cp %s moved/deep/front.o && touch -d " LINKED_TIME " moved/deep/front.o",
            fixture(".", impostors[_i][0]));
    expect_front_refused(impostors[_i][1]);
}

TEST(the_time_decides_between_objects_with_the_same_code)
{
    lay_out("arm64");
    succeed("mkdir moved/other && cp %s moved/other/front.o", fixture("arm64", "other-lines.o"));
    expect_all_frames("arm64");
    succeed("touch moved/deep/front.o");
    expect_front_refused("cannot be told from another object");
}

TEST(a_missing_or_damaged_object_costs_only_its_own_lines)
{
    lay_out("arm64");
    succeed("truncate -s 300 moved/deep/front.o");
    expect_front_refused("moved/deep/front.o");
    succeed("rm moved/deep/front.o");
    expect_front_refused("front.o, which holds its DWARF, was not found");
}

TEST(an_archive_that_is_cut_short_still_lends_its_whole_members)
{
    lay_out("arm64");
    succeed("head -c -600 %s >moved/libparts.a", fixture("arm64", "reproducible.a"));
    struct outcome outcome = look_up("arm64");
    expect_contains(outcome.messages, "cut short");
    expect_contains(outcome.output, "two/util.c");
    expect_lacks(outcome.output, "a_member_with_a_long_name.cpp");
}

/* `list` has an address and a symbol on each line, as LLVM's tools print them. */
static void expect_stubs(const char *file, const char *list, const char *suffix)
{
    const char *expected = output_of("sed 's/.* _//; s/$/%s/' %s", suffix, list);
    ck_assert_int_eq(count_occurrences(expected, "\n"), 2);
    ck_assert_str_eq(output_of("cut -d ' ' -f 1 %s | jdsym -f -e %s | grep -v '^?'", list, file), expected);
}

TEST_EACH(stubs_are_named, COUNT_OF(architectures))
{
    const char *architecture = architectures[_i];
    expect_stubs(fixture(architecture, "libmap.dylib"), fixture(architecture, "stubs.txt"), "@plt");
    succeed("gzip -dc %s >messages.dylib", fixture(architecture, "messages.dylib.gz"));
    expect_stubs("messages.dylib", fixture(architecture, "messages.txt"), "");
}
