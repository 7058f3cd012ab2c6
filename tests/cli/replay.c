/* Each sample sees its process as it was at the sample's time. */
#include "tests/cli/cli.h"

enum {
    CHILD = FIRST_PID + 1
};

/* Two programs for one address. Only "other" lacks the name of specimen_private. */
static struct specimen install_other(void)
{
    return specimen_install("stripped", "other", SPECIMEN_BASE);
}

TEST(records_are_put_in_time_order)
{
    struct recording *recording = recording_new();
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    recording->time = START_TIME + SECOND;
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    recording->time = START_TIME;
    add_exec(recording, "app");
    add_specimen(recording, &app);
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n");
}

TEST(a_record_may_be_a_round_late)
{
    struct recording *recording = recording_new();
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    add_exec(recording, "app");
    add_round(recording);
    recording->time = START_TIME + SECOND;
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    add_round(recording);
    recording->time = START_TIME + MILLISECOND;
    add_specimen(recording, &app);
    add_round(recording);
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n");
}

TEST(samples_from_two_processors_are_interleaved)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    recording->tick = 2 * MILLISECOND;
    recording->time = START_TIME + SECOND + MILLISECOND;
    add_samples(recording, 50, UNDER_MAIN(app, app.leaf));
    recording->time = START_TIME + SECOND;
    add_samples(recording, 50, UNDER_MAIN(app, app.middle));
    const cJSON *thread = firefox_thread(convert(recording, ""), FIRST_PID);
    for (int i = 1; i < 100; i++)
        ck_assert_double_eq_tol(firefox_sample_time(thread, i) - firefox_sample_time(thread, 0), i, 0.001);
}

TEST(samples_may_share_a_time)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    recording->tick = 0;
    add_samples(recording, 4, UNDER_MAIN(app, app.leaf));
    expect_lines(firefox_stacks(convert(recording, "")), "app;_start;main;specimen_leaf 4\n");
}

TEST(a_later_mapping_does_not_name_an_earlier_sample)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen library = specimen_install("pie", "library", JIT_BASE);
    add_sample(recording, UNDER_MAIN(app, library.leaf));
    add_specimen(recording, &library);
    add_samples(recording, 2, UNDER_MAIN(app, library.leaf));
    expect_lines(fold(recording, ""), "app;_start;main;[unknown] 1\n"
                                      "app;_start;main;specimen_leaf 2\n");
}

TEST(a_new_mapping_replaces_the_old)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen other = install_other();
    add_sample(recording, UNDER_MAIN(app, app.private));
    add_specimen(recording, &other);
    add_samples(recording, 2, UNDER_MAIN(app, app.private));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_private 1\n"
                                      "app;_start;main;[other] 2\n");
}

TEST(anonymous_code_in_the_place_of_a_programs_own_is_a_copy)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_anonymous_mapping(recording, app.private - 4, 8);
    add_sample(recording, UNDER_MAIN(app, app.private));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_private 1\n");
}

TEST(a_mapping_inside_another_leaves_both_ends)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_mapping(recording, (struct recorded_mapping){.path = "/gone", .start = app.private - 4, .size = 8});
    add_sample(recording, UNDER_MAIN(app, app.leaf, app.private, app.middle));
    const char *stacks = fold(recording, "");
    expect_contains(stacks, "app;_start;main;specimen_middle;[");
    expect_contains(stacks, "];specimen_leaf 1\n");
}

TEST(a_child_inherits_mappings_as_of_the_fork)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen other = install_other();
    add_fork(recording, CHILD, CHILD);
    add_specimen(recording, &other);
    add_sample(recording, UNDER_MAIN(app, app.private));
    recording_switch_to(recording, CHILD, CHILD);
    add_samples(recording, 2, UNDER_MAIN(app, app.private));
    expect_lines(fold(recording, "--pid"), "app-5000001;_start;main;[other] 1\n"
                                           "app-5000002;_start;main;specimen_private 2\n");
}

TEST(threads_share_mappings)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen other = install_other();
    add_fork(recording, FIRST_PID, CHILD);
    add_specimen(recording, &other);
    recording_switch_to(recording, FIRST_PID, CHILD);
    add_sample(recording, UNDER_MAIN(app, app.private));
    expect_lines(fold(recording, ""), "app;_start;main;[other] 1\n");
}

TEST(exec_starts_afresh)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen next = specimen_install("fixed", "next", 0);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    add_exec(recording, "next");
    add_specimen(recording, &next);
    add_samples(recording, 2, UNDER_MAIN(next, app.leaf));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n"
                                      "next;_start;main;[unknown] 2\n");
}

TEST(a_new_name_keeps_the_mappings_and_holds_from_then_on)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    add_rename(recording, "renamed");
    add_samples(recording, 2, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n"
                                      "renamed;_start;main;specimen_leaf 2\n");
}

TEST(threads_outlive_the_main_thread)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_fork(recording, FIRST_PID, CHILD);
    add_exit(recording);
    recording_switch_to(recording, FIRST_PID, CHILD);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n");
}

TEST(a_sample_just_after_the_exit_is_kept)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_exit(recording);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n");
}

TEST(a_reused_pid_is_a_new_process)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen other = install_other();
    add_fork(recording, CHILD, CHILD);
    recording_switch_to(recording, CHILD, CHILD);
    add_exec(recording, "other");
    add_specimen(recording, &other);
    add_sample(recording, UNDER_MAIN(app, app.private));
    add_exit(recording);

    recording_switch_to(recording, FIRST_PID, FIRST_PID);
    add_fork(recording, CHILD, CHILD);
    recording_switch_to(recording, CHILD, CHILD);
    add_samples(recording, 2, UNDER_MAIN(app, app.private));
    expect_lines(fold(recording, ""), "other;_start;main;[other] 1\n"
                                      "app;_start;main;specimen_private 2\n");
}

/* As on Linux before 3.16, where an exec is a change of name that is followed by a program's mappings. */
TEST_EACH(an_exec_that_is_not_flagged_starts_afresh, 3)
{
    static const char *const last_mappings[] = {"[vdso]", "/nowhere/ld-2.15.so", "/nowhere/plugin.so"};
    struct recording *recording = recording_new();
    struct specimen python = specimen_install("pie", "python3", SPECIMEN_BASE);
    struct specimen next = specimen_install("fixed", "next", 0);
    add_rename(recording, "python3");
    add_specimen(recording, &python);
    add_rename(recording, "next");
    add_specimen(recording, &next);
    add_mapping(recording,
                (struct recorded_mapping){.path = last_mappings[_i], .start = JIT_BASE, .size = 4096});
    add_sample(recording, UNDER_MAIN(next, python.leaf));
    bool is_exec = _i < 2;
    expect_lines(fold(recording, ""),
                 is_exec ? "next;_start;main;[unknown] 1\n" : "next;_start;main;specimen_leaf 1\n");
    expect_warnings(is_exec ? "" : "python-frames-missing");
}
