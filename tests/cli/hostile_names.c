/* Text from a profile stays text: in JSON, in collapsed stacks and on a terminal. */
#include "tests/cli/cli.h"

#include <string.h>

static const char *const names[] = {
    "a\"b\\c\\",   "a\nfake;b 999",        "a\rb\tc",  "\x1b]0;x\x07\x1b[2J", "\xff\xfe\x80",
    "cut\xe2\x82", "\xed\xa0\x80\xc0\xaf", "%s%n%1$s", "</script><b>",        ";;;",
};

/* The text is the name of a function, its source file, a thread and a missing library. */
static struct recording *record_name(const char *name)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, recording->time, SLOT(0), SLOT_SIZE, text("py::%s:%s", name, name));
    dump_write(dump, "dump");
    add_mapping(recording, (struct recorded_mapping){
                               .path = text("/nowhere/%s", name), .start = 0x10000, .size = 0x1000});
    add_rename(recording, name);
    add_samples(recording, 3, UNDER_MAIN(app, 0x10010, IN_SLOT(0)));
    return recording;
}

TEST_EACH(json_stays_valid, COUNT_OF(names))
{
    const cJSON *profile = convert(record_name(names[_i]), "dump");
    ck_assert_int_eq(json_integer(profile, "threads.0.samples.length"), 3);
    ck_assert_int_eq(json_integer(profile, "shared.stackTable.length"), 4);
    expect_warnings("binary-missing");
}

TEST(json_keeps_valid_text_exactly)
{
    const char *name = "\"\\\n\xc3\xa9\xf0\x9f\x90\x8d";
    const cJSON *profile = convert(record_name(name), "dump");
    ck_assert_str_eq(firefox_source(profile, firefox_function(profile, name)), name);
    ck_assert_str_eq(json_string(profile, "threads.0.name"), name);
}

TEST_EACH(a_collapsed_stack_stays_one_line_of_its_frames, COUNT_OF(names))
{
    const char *stacks = fold(record_name(names[_i]), "dump");
    ck_assert_int_eq(count_occurrences(stacks, "\n"), 1);
    ck_assert_int_eq(count_occurrences(stacks, ";"), 4);
    ck_assert_ptr_null(strpbrk(stacks, "\r\x1b\x07"));
    expect_contains(stacks, "] 3\n");
}

TEST_EACH(messages_carry_no_control_characters, COUNT_OF(names))
{
    recording_write(record_name(names[_i]), "perf.data");
    const char *messages = succeed("jd2ff -v dump perf.data").messages;
    expect_contains(messages, "/nowhere/");
    expect_lacks(messages, "\nfake");
    ck_assert_ptr_null(strpbrk(messages, "\r\x1b\x07"));
}

TEST(a_long_name_is_kept_whole)
{
    enum {
        LENGTH = 3000
    };
    char *name = memset(keep(calloc(LENGTH + 1, 1)), 'x', LENGTH);
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    write_text("map", map_line(0, name));
    expect_lines(fold(recording, "map"), text("app;_start;main;%s 1\n", name));
}
