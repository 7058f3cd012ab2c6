/* jdfix --unwind and jdpack --compact, which put call chains in place of stack copies. */
#include "tests/cli/cli.h"

#define STACKS                                                                                               \
    "app;_start;main;specimen_middle;specimen_private;specimen_leaf 1\n"                                     \
    "app;_start;main;specimen_leaf;enter_system_call;pick_next_task 1\n"                                     \
    "app;_start;main;outer;specimen_leaf 1\n"                                                                \
    "app;[truncated];specimen_middle;specimen_middle;specimen_middle;specimen_middle;specimen_middle;"       \
    "specimen_middle;specimen_leaf 1\n"

static void write_recording_with_copies(void)
{
    require_x86_64();
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 6 * SYNTHETIC_FRAME_SIZE + 8);
    add_kernel(recording);
    struct specimen app = start_jit_app(recording);
    uint64_t middle = app.middle;
    add_stack_sample(recording, UNDER_MAIN(app, app.leaf, app.private, middle));
    add_stack_sample(recording, UNDER_MAIN(app, IN_SCHEDULER, IN_SYSTEM_CALL, app.leaf));
    add_stack_sample(recording, UNDER_MAIN(app, app.leaf, IN_SLOT(0)));
    add_stack_sample(recording,
                     UNDER_MAIN(app, app.leaf, middle, middle, middle, middle, middle, middle, middle));
    write_text("map", map_line(0, "outer"));
    expect_lines(fold(recording, "--kallsyms kallsyms map"), STACKS);
}

TEST(the_new_recording_has_the_same_stacks_and_the_same_cuts)
{
    write_recording_with_copies();
    succeed("jdfix --unwind perf.data -o small.data");
    expect_lines(output_of("jd2fold --report report.json --kallsyms kallsyms map small.data"), STACKS);
    expect_warnings("stack-copy-too-small");
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 1);
    succeed("test $(stat -c %%s small.data) -lt $(stat -c %%s perf.data)");
    expect_contains(run_expecting(1, "jdfix --unwind small.data -o again.data").messages, "no stack copies");
}

TEST(it_keeps_the_date_and_the_privacy_of_the_old_one)
{
    write_recording_with_copies();
    succeed("chmod 600 perf.data && touch -d '1 hour' perf.data && jdfix --unwind perf.data -o small.data");
    ck_assert_str_eq(output_of("stat -c '%%a %%y' small.data"), output_of("stat -c '%%a %%y' perf.data"));
}

TEST(a_compact_bundle_gives_the_same_stacks_without_the_programs_files)
{
    write_recording_with_copies();
    succeed("jdpack --compact --kallsyms kallsyms map perf.data -o run.tar && rm app map kallsyms");
    expect_lines(output_of("jd2fold run.tar"), STACKS);
    succeed("tar xf run.tar capture/data && test $(stat -c %%s capture/data) -lt $(stat -c %%s perf.data)");
}

TEST(a_compact_bundle_holds_indexes_and_no_binary)
{
    write_recording_with_copies();
    succeed("jdpack --compact perf.data -o run.tar && tar xf run.tar");
    ck_assert_str_eq(output_of("head -c 4 binary/*/app"), "MYSG");
    expect_contains(output_of("cat jd2ff-bundle.json"), "\"version\":\t2");
    succeed("jdpack perf.data -o whole.tar && tar xf whole.tar jd2ff-bundle.json");
    expect_contains(output_of("cat jd2ff-bundle.json"), "\"version\":\t1");
}

static const char *const wrong_usages[] = {
    "jdfix --unwind --map perf.data -o out",
    "jdrec",
    "jdrec -p 1 -- true",
    "jdrec -e no-such-event -- true",
    "jdrec -f svg -- true",
    "jdrec --open -o out.svg -- true",
    "jdrec --script-only -o out.data -- true",
    "jdpy record -f perf -- true",
};

TEST_EACH(wrong_usage_is_refused_before_anything_runs, COUNT_OF(wrong_usages))
{
    write_plain_recording();
    expect_contains(run_expecting(2, "%s", wrong_usages[_i]).messages, "--help");
}
