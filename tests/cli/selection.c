/* The options that choose samples and frames, and weigh them. */
#include "tests/cli/cli.h"

#define MAIN_STACK "app;_start;main;specimen_leaf 1\n"
#define THREAD_STACK "io-worker;_start;main;specimen_middle 2\n"
#define CHILD_STACK "cpu-worker;_start;main;specimen_private 4\n"

/* The main thread runs at 0 s, a second thread at 1 s and a child process at 2 s. */
static struct recording *record_family(void)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_fork(recording, FIRST_PID, FIRST_PID + 1);
    add_fork(recording, FIRST_PID + 2, FIRST_PID + 2);
    recording->time = START_TIME + 10 * SECOND;
    add_sample(recording, UNDER_MAIN(app, app.leaf));

    recording->time += SECOND;
    recording_switch_to(recording, FIRST_PID, FIRST_PID + 1);
    add_rename(recording, "io-worker");
    add_samples(recording, 2, UNDER_MAIN(app, app.middle));

    recording->time += SECOND;
    recording_switch_to(recording, FIRST_PID + 2, FIRST_PID + 2);
    add_rename(recording, "cpu-worker");
    add_samples(recording, 4, UNDER_MAIN(app, app.private));
    return recording;
}

static const struct {
    const char *options;
    const char *stacks;
} selections[] = {
    {"", MAIN_STACK THREAD_STACK CHILD_STACK},
    {"--only-pid 5000001", MAIN_STACK THREAD_STACK},
    {"--only-pid=5000003", CHILD_STACK},
    {"--only-tid 5000001", MAIN_STACK},
    {"--only-tid 5000002", THREAD_STACK},
    {"--only-comm work", THREAD_STACK CHILD_STACK},
    {"--only-comm work --only-pid 5000001", THREAD_STACK},
    {"--time 0.5,1.5", THREAD_STACK},
    {"--time ,1.5", MAIN_STACK THREAD_STACK},
    {"--time 1.5,", CHILD_STACK},
    {"--time 0.5,1.5 --only-comm work", THREAD_STACK},
};

TEST_EACH(both_tools_select_the_same_samples, COUNT_OF(selections))
{
    struct recording *recording = record_family();
    expect_lines(fold(recording, selections[_i].options), selections[_i].stacks);
    expect_lines(firefox_stacks(convert(recording, selections[_i].options)), selections[_i].stacks);
}

TEST(a_selection_of_nothing_is_a_failure)
{
    recording_write(record_family(), "perf.data");
    ck_assert_str_ne(run_expecting(1, "jd2ff --only-pid 7").messages, "");
    ck_assert(!file_exists("profile.json.gz"));
}

static struct recording *record_two_events(void)
{
    struct recording *recording = recording_new();
    recording_add_event(recording, "page-faults", PERF_COUNT_SW_PAGE_FAULTS);
    struct specimen app = start_app(recording);
    add_samples(recording, 2, UNDER_MAIN(app, app.leaf));
    recording->event = 1;
    add_samples(recording, 5, UNDER_MAIN(app, app.middle));
    return recording;
}

#define CLOCK_STACK "app;_start;main;specimen_leaf 2\n"
#define FAULT_STACK "app;_start;main;specimen_middle 5\n"

TEST(collapsed_stacks_take_the_busiest_event_and_say_so)
{
    expect_lines(fold(record_two_events(), ""), FAULT_STACK);
    expect_contains(succeed("jd2fold").messages, "page-faults");
}

TEST(an_event_can_be_chosen)
{
    struct recording *recording = record_two_events();
    expect_lines(fold(recording, "--event cpu-clock"), CLOCK_STACK);
    expect_lines(fold(recording, "--event-filter=cpu-clock"), CLOCK_STACK);
    ck_assert_int_eq(json_length(convert(recording, "--event page-faults"), "threads"), 1);
    ck_assert_int_eq(json_integer(firefox_read("profile.json.gz"), "threads.0.samples.length"), 5);
}

TEST(an_unknown_event_lists_the_real_ones)
{
    recording_write(record_two_events(), "perf.data");
    struct outcome outcome = run("jd2fold --event cycles");
    ck_assert_int_ne(outcome.status, 0);
    expect_contains(outcome.messages, "cpu-clock");
    expect_contains(outcome.messages, "page-faults");
}

TEST(events_get_separate_tracks)
{
    const cJSON *profile = convert(record_two_events(), "");
    ck_assert_int_eq(json_length(profile, "threads"), 2);
    expect_contains(firefox_stacks(profile), ";specimen_leaf 2\n");
    expect_contains(firefox_stacks(profile), ";specimen_middle 5\n");
    const cJSON *report = last_report();
    ck_assert_str_eq(json_string(report, "events.0.name"), "cpu-clock");
    ck_assert_int_eq(json_integer(report, "events.0.samples"), 2);
    ck_assert_str_eq(json_string(report, "events.1.name"), "page-faults");
    ck_assert_int_eq(json_integer(report, "events.1.samples"), 5);
}

TEST(weighs_by_samples_or_by_period)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    recording->period = 7;
    add_samples(recording, 2, UNDER_MAIN(app, app.leaf));
    recording->period = 5000000000;
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, "--weight samples"), PLAIN_STACKS);
    expect_lines(fold(recording, "--weight period"), "app;_start;main;specimen_leaf 5000000014\n");
    expect_lines(firefox_stacks(convert(recording, "--weight period")),
                 "app;_start;main;specimen_leaf 5000000014\n");
}

TEST(script_only_keeps_the_runtime_frames)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SYSTEM_CALL, app.leaf, IN_SLOT(1), app.middle, IN_SLOT(0)));
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(1), IN_SLOT(0)));
    write_text("map", text("%s%s", map_line(0, "py::outer:a.py"), map_line(1, "py::inner:a.py")));
    expect_lines(fold(recording, "--script-only map"), "app;py::outer:a.py;py::inner:a.py 2\n");
    expect_lines(firefox_stacks(convert(recording, "--script-only map")), "app;outer;inner 2\n");
}
