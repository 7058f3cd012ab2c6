/* Usage, exit statuses, gates and messages, which all tools share. */
#include "tests/cli/cli.h"

static const char *const tools[] = {"jd2ff", "jd2fold"};

TEST_EACH(help_and_version_go_to_stdout, COUNT_OF(tools))
{
    struct outcome help = succeed("%s --help", tools[_i]);
    expect_contains(help.output, tools[_i]);
    expect_contains(help.output, "--min-resolved");
    ck_assert_str_eq(help.messages, "");
    expect_contains(output_of("%s --version", tools[_i]), JD2FF_VERSION);
}

static const char *const wrong_usages[] = {
    "--no-such-option",   "-o",
    "--weight heavy",     "--jit-layout narrow",
    "--only-pid twelve",  "--only-tid 12x",
    "--only-pid -5",      "--only-pid 99999999999",
    "--time soon",        "--time 2,1",
    "--clock-offset 1e",  "--clock-offset 99999999999999999999",
    "--min-resolved 101", "--min-resolved nan",
    "--jobs 0",           "--jobs many",
    "perf.data second",   "dump",
};

TEST_EACH(wrong_usage_exits_with_2, COUNT_OF(wrong_usages))
{
    write_plain_recording();
    succeed("cp perf.data second");
    dump_write(dump_new(FIRST_PID), "dump");
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        struct outcome outcome = run_expecting(2, "%s %s", tools[i], wrong_usages[_i]);
        ck_assert_str_eq(outcome.output, "");
        ck_assert_str_ne(outcome.messages, "");
    }
    ck_assert(!file_exists("profile.json.gz"));
}

static const char *const complaints[][2] = {
    {"--outpu x", "unknown option --outpu "},
    {"--outpu", "unknown option --outpu "},
    {"--qui=1", "unknown option --qui "},
    {"--only 1", "unknown option --only "},
    {"--=x", "unknown option -- "},
    {"-qz", "unknown option -z "},
    {"-:", "unknown option -: "},
    {"'-?'", "unknown option -? "},
    {"--quiet=1", "--quiet takes no value"},
    {"--strict=", "--strict takes no value"},
    {"perf.data -qo", "--output needs a value: FILE"},
    {"--event", "--event needs a value: NAME"},
    {"--event=", "--event wants a name, not ''"},
    {"-j -q", "--jobs wants a number from 1 up, not '-q'"},
};

TEST_EACH(a_wrong_option_is_named, COUNT_OF(complaints))
{
    expect_contains(run_expecting(2, "jd2fold %s", complaints[_i][0]).messages, complaints[_i][1]);
}

TEST(options_may_follow_inputs_until_two_dashes)
{
    write_plain_recording();
    succeed("cp perf.data ./-q; POSIXLY_CORRECT=1 jd2fold perf.data -qj1 -o --");
    ck_assert_str_eq(output_of("jd2fold -- -q"), output_of("cat ./--"));
}

static const char *const bad_inputs[] = {
    "true",
    ": >input",
    "echo 'Dear diary, today was slow.' >input",
    "cp app input",
    "mkdir input",
    "printf PERFILE2 >input",
    "head -c 110 perf.data >input",
    "head -c 4096 /dev/zero >input",
};

TEST_EACH(a_bad_input_gives_one_line_and_no_output, COUNT_OF(bad_inputs))
{
    write_plain_recording();
    succeed("%s", bad_inputs[_i]);
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        struct outcome outcome = run_expecting(1, "%s -o output input", tools[i]);
        expect_contains(outcome.messages, "input");
        ck_assert_msg(count_occurrences(outcome.messages, "\n") == 1, "not one line: %s", outcome.messages);
    }
    expect_lines(output_of("ls -A | grep -vx input"), "app\nperf.data\n");
}

TEST_EACH(no_input_means_perf_data, COUNT_OF(tools))
{
    expect_contains(run_expecting(1, "%s", tools[_i]).messages, "perf.data");
    write_plain_recording();
    succeed("%s", tools[_i]);
}

TEST(a_missing_dump_or_kallsyms_that_was_named_is_a_failure)
{
    write_plain_recording();
    expect_contains(run_expecting(1, "jd2ff absent.dump perf.data").messages, "absent.dump");
    expect_contains(run_expecting(1, "jd2ff --kallsyms absent.txt").messages, "absent.txt");
    ck_assert(!file_exists("profile.json.gz"));
}

TEST(a_recording_without_samples_is_a_failure)
{
    struct recording *recording = recording_new();
    start_app(recording);
    recording_write(recording, "perf.data");
    expect_contains(run_expecting(1, "jd2ff").messages, "no samples");
    ck_assert(!file_exists("profile.json.gz"));
}

TEST(a_dash_is_stdin)
{
    write_plain_recording();
    expect_lines(output_of("jd2fold - <perf.data"), PLAIN_STACKS);
    expect_lines(output_of("cat perf.data | jd2fold -"), PLAIN_STACKS);
}

/* Three of four user-space frames have names, and there is one warning. */
static void write_flawed_recording(void)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_app(recording);
    add_mapping(recording,
                (struct recorded_mapping){.path = "/nowhere/lib.so", .start = 0x10000, .size = 4096});
    add_samples(recording, 123, UNDER_MAIN(app, IN_SYSTEM_CALL, 0x10010, app.leaf));
    recording_write(recording, "perf.data");
}

static const struct {
    const char *options;
    int status;
} gates[] = {
    {"", 0},
    {"--min-resolved 75", 0},
    {"--min-resolved 75.5", 3},
    {"--strict", 3},
    {"--strict -q", 3},
    {"--strict --allow binary-missing", 0},
    {"--strict --allow binary-changed", 3},
    {"--strict --allow binary-missing --allow binary-changed", 0},
};

TEST_EACH(a_failed_gate_exits_with_3_and_keeps_the_output, COUNT_OF(gates))
{
    write_flawed_recording();
    run_expecting(gates[_i].status, "jd2ff --kallsyms kallsyms --report report.json %s", gates[_i].options);
    ck_assert_int_eq(json_integer(firefox_read("profile.json.gz"), "threads.0.samples.length"), 123);
    expect_warnings("binary-missing");
    expect_contains(
        run_expecting(gates[_i].status, "jd2fold --kallsyms kallsyms %s", gates[_i].options).output,
        " 123\n");
}

TEST(a_clean_run_passes_every_gate_and_can_be_silent)
{
    write_plain_recording();
    struct outcome outcome = succeed("jd2ff -q --strict --min-resolved 100");
    ck_assert_str_eq(outcome.output, "");
    ck_assert_str_eq(outcome.messages, "");
}

TEST_EACH(the_summary_and_the_report_give_the_counts, COUNT_OF(tools))
{
    write_flawed_recording();
    const char *messages = succeed("%s --kallsyms kallsyms --report report.json", tools[_i]).messages;
    expect_contains(messages, "123 samples");
    expect_contains(messages, "75");
    ck_assert_int_eq(count_occurrences(messages, "/nowhere/lib.so"), 1);

    const cJSON *report = last_report();
    ck_assert_int_eq(json_integer(report, "schema"), 1);
    ck_assert_int_eq(json_integer(report, "samples"), 123);
    ck_assert_str_eq(json_string(report, "events.0.name"), "cpu-clock");
    ck_assert_int_eq(json_integer(report, "events.0.samples"), 123);
    ck_assert_int_eq(json_integer(report, "frames.total"), 4 * 123);
    ck_assert_int_eq(json_integer(report, "frames.resolved"), 3 * 123);
    ck_assert_int_eq(json_integer(report, "stacks.total"), 123);
    ck_assert_int_eq(json_length(report, "jit"), 0);
}

TEST(verbose_lists_the_paths_tried)
{
    write_plain_recording();
    expect_lacks(succeed("jd2ff").messages, scratch_path("app"));
    expect_contains(succeed("jd2ff -v").messages, scratch_path("app"));
}

TEST(only_a_terminal_gets_colour)
{
    write_flawed_recording();
    expect_contains(run_on_terminal("jd2ff").messages, "\x1b[");
    expect_lacks(run_on_terminal("NO_COLOR=1 jd2ff").messages, "\x1b[");
    expect_lacks(run_on_terminal("jd2fold").output, "\x1b");
    expect_lacks(succeed("jd2ff").messages, "\x1b");
}

/* The input comes late, so that the run is long on any machine. */
#define SLOW_RUN "(sleep 1; cat perf.data) | jd2ff -"

/* A terminal ends each line with CR LF, so any other CR is a redraw. */
static int count_redraws(struct outcome outcome)
{
    ck_assert_int_eq(outcome.status, 0);
    return count_occurrences(outcome.messages, "\r") - count_occurrences(outcome.messages, "\r\n");
}

TEST(only_a_terminal_gets_a_progress_bar)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    for (int round = 0; round < 100; round++) {
        add_samples(recording, 1000, UNDER_MAIN(app, app.leaf));
        add_round(recording);
    }
    recording_write(recording, "perf.data");
    ck_assert_int_gt(count_redraws(run_on_terminal(SLOW_RUN)), 0);
    ck_assert_int_eq(count_redraws(run_on_terminal(SLOW_RUN " -q")), 0);
    ck_assert_int_eq(count_redraws(run(SLOW_RUN)), 0);
}
