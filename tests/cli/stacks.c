/* Stacks from copied memory, stacks cut short, and the advice that goes with them. */
#include "tests/cli/cli.h"

enum {
    KERNEL_CHAIN_LIMIT = 127
};

static struct chain recursion(const struct specimen *app, size_t depth)
{
    uint64_t *addresses = keep(calloc(depth, sizeof *addresses));
    for (size_t i = 0; i < depth; i++)
        addresses[i] = app->middle;
    return (struct chain){addresses, depth};
}

TEST(unwinds_a_copied_stack_to_its_root)
{
    require_x86_64();
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 1024);
    add_kernel(recording);
    struct specimen app = start_app(recording);
    add_stack_sample(recording, UNDER_MAIN(app, app.leaf, app.private, app.middle));
    add_stack_sample(recording, UNDER_MAIN(app, IN_SCHEDULER, IN_SYSTEM_CALL, app.leaf));
    expect_lines(fold(recording, "--kallsyms kallsyms"),
                 "app;_start;main;specimen_middle;specimen_private;specimen_leaf 1\n"
                 "app;_start;main;specimen_leaf;enter_system_call;pick_next_task 1\n");
    expect_warnings("");
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 0);
}

TEST(falls_back_on_the_frame_pointer_in_jit_code)
{
    require_x86_64();
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 1024);
    struct specimen app = start_jit_app(recording);
    add_stack_sample(recording, UNDER_MAIN(app, app.leaf, IN_SLOT(1), IN_SLOT(0)));
    write_text("map", text("%s%s", map_line(0, "outer"), map_line(1, "inner")));
    expect_lines(fold(recording, "map"), "app;_start;main;outer;inner;specimen_leaf 1\n");
}

/* 100 samples, of which `cut` are deeper than the copy. */
static struct recording *record_small_copies(int cut)
{
    require_x86_64();
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 3 * SYNTHETIC_FRAME_SIZE + 8);
    struct specimen app = start_app(recording);
    for (int i = 0; i < 100; i++)
        add_stack_sample(recording, i < cut ? recursion(&app, 20) : UNDER_MAIN(app, app.leaf));
    return recording;
}

#define CUT_STACKS                                                                                           \
    "app;[truncated];specimen_middle;specimen_middle;specimen_middle;specimen_middle 40\n"                   \
    "app;_start;main;specimen_leaf 60\n"

TEST(a_stack_deeper_than_its_copy_hangs_under_truncated)
{
    struct recording *recording = record_small_copies(40);
    expect_lines(firefox_stacks(convert(recording, "")), CUT_STACKS);
    expect_lines(fold(recording, ""), CUT_STACKS);
    const cJSON *report = last_report();
    ck_assert_int_eq(json_integer(report, "stacks.total"), 100);
    ck_assert_int_eq(json_integer(report, "stacks.truncated"), 40);
    expect_warnings("stack-copy-too-small");
    expect_contains(warning_message(report, "stack-copy-too-small"), "--call-graph dwarf,");
    expect_contains(succeed("jd2fold").messages, "40");
}

TEST(a_few_cut_stacks_are_marked_without_a_warning)
{
    expect_contains(fold(record_small_copies(4), ""), "[truncated]");
    expect_warnings("");
    fold(record_small_copies(5), "");
    expect_warnings("stack-copy-too-small");
}

TEST(a_stack_that_leads_nowhere_is_cut_there)
{
    require_x86_64();
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 1024);
    struct specimen app = start_app(recording);
    add_stack_sample(recording, CHAIN(app.leaf, app.middle, 0x1234));
    const char *stacks = fold(recording, "");
    expect_contains(stacks, "app;[truncated];");
    expect_contains(stacks, ";specimen_middle;specimen_leaf 1\n");
    expect_warnings("unwind-failed");
    expect_contains(warning_message(last_report(), "unwind-failed"), "/app, whose unwind rules");
}

TEST(a_chain_at_the_kernels_limit_is_cut_short)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_sample(recording, recursion(&app, KERNEL_CHAIN_LIMIT));
    const char *stacks = fold(recording, "");
    expect_contains(stacks, "app;[truncated];specimen_middle;");
    ck_assert_int_eq(count_occurrences(stacks, "specimen_middle"), KERNEL_CHAIN_LIMIT);
    expect_warnings("call-chain-too-deep");
}

TEST(chains_that_end_in_garbage_bring_advice_on_frame_pointers)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_samples(recording, 100, CHAIN(app.leaf, 0x1234));
    expect_contains(fold(recording, ""), "app;[truncated];");
    expect_contains(warning_message(last_report(), "no-frame-pointers"), "--call-graph dwarf");
}

TEST(a_recording_without_stacks_gives_the_sampled_functions)
{
    struct recording *recording = recording_new();
    recording->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    struct specimen app = start_app(recording);
    add_samples(recording, 2, CHAIN(app.leaf));
    expect_lines(fold(recording, ""), "app;specimen_leaf 2\n");
}
