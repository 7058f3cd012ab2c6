/* The figures of the summary and the report, for each kind of input. */
#include "tests/cli/cli.h"

static void expect_innermost(int resolved, int total)
{
    ck_assert_int_eq(json_integer(last_report(), "innermost_frames.total"), total);
    ck_assert_int_eq(json_integer(last_report(), "innermost_frames.resolved"), resolved);
}

static void expect_no_figure_for_cuts(const char *input, int samples)
{
    const char *messages = succeed("jd2fold --report report.json %s", input).messages;
    expect_contains(messages, "frames named");
    ck_assert_int_eq(count_occurrences(messages, "cut short"), 0);
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 0);
    ck_assert_int_eq(json_integer(last_report(), "stacks.unjudged"), samples);
}

/* 100 samples in user code, of which `nameless` are in a function without a symbol, and 7 in a kernel thread.
 */
static struct recording *record_stripped(int nameless)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = specimen_install("stripped", "app", SPECIMEN_BASE);
    add_exec(recording, "app");
    add_specimen(recording, &app);
    add_samples(recording, nameless - 1, UNDER_MAIN(app, app.private, app.middle));
    add_sample(recording, UNDER_MAIN(app, IN_SCHEDULER, IN_SYSTEM_CALL, app.private, app.middle));
    add_samples(recording, 100 - nameless, UNDER_MAIN(app, app.leaf, app.private));
    add_samples(recording, 7, CHAIN(IN_SCHEDULER));
    return recording;
}

TEST(hot_code_without_symbols_is_a_warning_that_strict_sees)
{
    fold(record_stripped(80), "--kallsyms kallsyms");
    expect_innermost(20, 100);
    expect_warnings("symbols-missing");
    expect_contains(warning_message(last_report(), "symbols-missing"),
                    "app has no symbols for 75% of the samples");
    const char *messages = run_expecting(3, "jd2fold --strict --kallsyms kallsyms").messages;
    expect_contains(messages,
                    ", 0.0% of stacks cut short, 20.0% of samples have a named innermost user frame");
    ck_assert_int_eq(count_occurrences(messages, "has no symbols"), 1);
    succeed("jd2fold --strict --allow symbols-missing --kallsyms kallsyms");
}

TEST(callers_without_symbols_are_a_note)
{
    fold(record_stripped(2), "--kallsyms kallsyms");
    expect_innermost(98, 100);
    expect_warnings("");
    expect_contains(json_string(last_report(), "notes.0.message"),
                    "app has no symbols for 25% of the frames");
}

TEST(every_form_of_a_recording_has_the_same_innermost_frames)
{
    convert(record_stripped(80), "--kallsyms kallsyms");
    succeed("jdpack --kallsyms kallsyms perf.data -o bundle.tar");
    const char *const commands[] = {"jd2fold --script-only --kallsyms kallsyms perf.data",
                                    "jd2fold bundle.tar", "jd2fold profile.json.gz",
                                    "jd2ff profile.json.gz -o again.json"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        succeed("%s --report report.json", commands[i]);
        expect_innermost(20, 100);
        expect_contains(warning_message(last_report(), "symbols-missing"), "75% of the samples");
    }
    succeed("cp perf.data copy.data");
    succeed("jdinfo --json --kallsyms kallsyms perf.data copy.data -o report.json");
    expect_innermost(40, 200);
    expect_contains(output_of("jdinfo --kallsyms kallsyms"), "innermost with names: 20 of 100");
}

TEST(collapsed_stacks_have_innermost_frames)
{
    write_text("stacks",
               "app;main;[libz.so] 3\napp;[unknown];work;read_[k] 4\napp;main;[unknown];read_[k] 1\n");
    expect_no_figure_for_cuts("stacks", 8);
    expect_innermost(4, 8);
    write_text("stacks", "app;[truncated];work 1\napp;main 3\n");
    expect_contains(succeed("jd2fold stacks").messages, ", 25.0% of stacks cut short");
}

TEST(samples_without_call_stacks_give_no_figure_for_cuts)
{
    struct recording *recording = recording_new();
    recording->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    struct specimen app = start_app(recording);
    add_samples(recording, 2, CHAIN(app.leaf));
    convert(recording, "");
    expect_no_figure_for_cuts("perf.data", 2);
    expect_innermost(2, 2);
    expect_no_figure_for_cuts("profile.json.gz", 2);
    expect_contains(output_of("jdinfo"), "stacks cut short: not known");
}

TEST(chains_that_end_in_unknown_code_give_no_figure_for_cuts)
{
    write_plain_recording();
    succeed("rm app");
    expect_no_figure_for_cuts("perf.data", 3);
}

TEST(cuts_among_unjudged_stacks_are_a_lower_bound)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_sample(recording, CHAIN(app.leaf, 0x1234));
    add_samples(recording, 3, CHAIN(IN_SLOT(0)));
    recording_write(recording, "perf.data");
    expect_contains(succeed("jd2fold").messages, ", at least 25.0% of stacks cut short");
}
