/* --merge: several inputs as one. */
#include "tests/cli/cli.h"

static void write_two_recordings(void)
{
    write_plain_recording();
    succeed("cp perf.data other.data");
}

TEST(two_recordings_need_the_option)
{
    write_two_recordings();
    expect_contains(run_expecting(2, "jd2fold perf.data other.data").messages, "--merge");
    ck_assert_str_eq(output_of("jd2fold --merge --report report.json perf.data other.data"),
                     "app;_start;main;specimen_leaf 6\n");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 6);
    ck_assert_int_eq(json_integer(last_report(), "events.0.samples"), 6);
}

TEST(processes_with_one_pid_stay_apart_in_recordings_bundles_and_captures)
{
    write_two_recordings();
    succeed("jdpack other.data -o bundle.tar.gz && jd2ff --merge perf.data bundle.tar.gz -o both.json");
    succeed("cp both.json copy.json && jd2ff --merge both.json copy.json -o all.json");
    const cJSON *profile = firefox_read("all.json");
    expect_lines(output_of("jd2fold all.json"), "app;_start;main;specimen_leaf 12\n");
    ck_assert_int_eq(json_length(profile, "threads"), 4);
    ck_assert_str_eq(output_of("grep -o '\"pid\":\"[0-9.]*\"' all.json | sort -u | wc -l"), "4\n");
}

TEST(a_filter_may_leave_nothing_of_one_input)
{
    write_two_recordings();
    succeed("printf 'a;b 1.5\\n' >one; printf 'c;d 0.25\\na;b 1\\n' >two");
    expect_lines(output_of("jd2fold --merge one two"), "a;b 2.5\nc;d 0.25\n");
    ck_assert_str_eq(output_of("jd2fold --merge --only-comm c one two"), "c;d 0.25\n");
}

#define SAMPLE(period, event) "app 1 1.000000: " #period " " event ": \n\t            1150 main (/app)\n\n"

TEST(unlike_events_and_units_are_never_added_up)
{
    write_text("fast", SAMPLE(1000000, "cpu-clock"));
    write_text("slow", SAMPLE(4000000, "cpu-clock"));
    write_text("faults", SAMPLE(1, "page-faults"));
    write_text("stacks", "app;main 1\n");
    expect_contains(run_expecting(1, "jd2fold --merge fast faults").messages, "unlike events");
    expect_contains(run_expecting(1, "jd2ff --merge fast stacks").messages, "collapsed stacks");
    expect_contains(run_expecting(1, "jdtop --merge fast slow").messages,
                    "1 ms in one and 4 ms in the other");
    ck_assert_str_eq(output_of("jd2fold --merge --weight period fast slow"), "app;main 5000000\n");
    succeed("jd2ff --merge fast faults");
    expect_contains(output_of("zcat profile.json.gz"), "app (page-faults)");
}

TEST(each_input_is_compared_with_all_before_it_and_only_in_its_own_events)
{
    write_text("bare", "app 1 1.000000: cpu-clock: \n\t            1150 main (/app)\n\n");
    write_text("fast", SAMPLE(2000000, "cpu-clock"));
    write_text("slow", SAMPLE(4000000, "cpu-clock"));
    write_text("each", SAMPLE(1, "page-faults"));
    write_text("tenth", SAMPLE(10, "page-faults"));
    expect_contains(run_expecting(1, "jd2fold --merge bare fast slow").messages, "2 ms in one and 4 ms");
    expect_contains(run_expecting(1, "jd2fold --merge --weight period fast bare").messages, "only counts");
    expect_contains(run_expecting(1, "jd2fold --merge each tenth").messages, "another number of events");
    ck_assert_str_eq(output_of("jd2fold --merge --weight period each tenth"), "app;main 11\n");
    succeed("jd2ff --merge each fast");
}
