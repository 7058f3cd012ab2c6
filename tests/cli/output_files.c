/* Where output goes: whole or not at all, never over an input, and the same every time. */
#include "tests/cli/cli.h"

TEST(the_name_decides_on_gzip)
{
    write_plain_recording();
    succeed("jd2ff && jd2ff -o plain.json && jd2ff -o - >piped.json");
    succeed("gzip -dc profile.json.gz | cmp - plain.json && cmp plain.json piped.json");
    expect_lines(firefox_stacks(firefox_read("plain.json")), PLAIN_STACKS);

    ck_assert_str_eq(output_of("jd2fold -o stacks.gz && jd2fold -o stacks.txt"), "");
    ck_assert_str_eq(output_of("gzip -dc stacks.gz"), PLAIN_STACKS);
    ck_assert_str_eq(read_file("stacks.txt", NULL), PLAIN_STACKS);
}

TEST(nothing_else_is_left_behind)
{
    write_plain_recording();
    write_text("profile.json.gz", "an older profile");
    succeed("jd2ff");
    expect_lines(firefox_stacks(firefox_read("profile.json.gz")), PLAIN_STACKS);
    expect_lines(output_of("ls -A"), "app\nperf.data\nprofile.json.gz\n");
}

TEST(output_has_the_usual_permissions)
{
    write_plain_recording();
    ck_assert_str_eq(output_of("umask 027 && jd2ff && stat -c %%a profile.json.gz"), "640\n");
}

static const char *const clashes[] = {
    "jd2ff -o perf.data",
    "jd2fold -o ./perf.data perf.data",
    "ln -s perf.data alias && jd2ff -o alias perf.data",
    "ln -s perf.data alias && jd2ff -o perf.data alias",
    "jd2ff -o map map perf.data",
    "jd2ff --report perf.data",
    "jd2ff -o perf.data - <perf.data",
    "jd2ff -o kallsyms --kallsyms kallsyms",
};

TEST_EACH(output_never_replaces_an_input, COUNT_OF(clashes))
{
    write_plain_recording();
    write_text("map", map_line(0, "compiled"));
    write_text("kallsyms", "ffffffff81000000 T _text\n");
    const char *before = output_of("cksum perf.data map kallsyms");
    struct outcome outcome = run("%s", clashes[_i]);
    ck_assert_msg(outcome.status == 1 || outcome.status == 2, "`%s` gave %d", clashes[_i], outcome.status);
    ck_assert_str_eq(output_of("cksum perf.data map kallsyms"), before);
}

TEST(a_failure_leaves_the_old_output)
{
    write_text("perf.data", "PERFILE2");
    write_text("profile.json.gz", "an older profile");
    run_expecting(1, "jd2ff");
    ck_assert_str_eq(read_file("profile.json.gz", NULL), "an older profile");
}

TEST(an_output_that_cannot_be_written_is_a_failure)
{
    write_plain_recording();
    expect_contains(run_expecting(1, "jd2ff -o absent/profile.json").messages, "absent/profile.json");
    expect_contains(run_expecting(1, "jd2ff --report absent/report.json").messages, "absent/report.json");
    expect_contains(run_expecting(1, "jd2fold >/dev/full").messages, "No space");
}

TEST(a_pipe_is_written_to_and_not_replaced)
{
    write_plain_recording();
    const char *stacks =
        output_of("mkfifo pipe; timeout 60 cat pipe & jd2fold -o pipe && test -p pipe && wait");
    ck_assert_str_eq(stacks, PLAIN_STACKS);
}

/* Enough threads, stacks and rounds for the work to be shared out. */
static void write_busy_recording(bool copies_stacks)
{
    enum {
        SAMPLES = 40000,
        THREADS = 5,
        FUNCTIONS = 200
    };
    struct recording *recording = recording_new();
    if (copies_stacks)
        recording_copy_stacks(recording, 6 * SYNTHETIC_FRAME_SIZE);
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    for (unsigned i = 0; i < FUNCTIONS; i++)
        dump_load(dump, recording->time, SLOT(i), SLOT_SIZE, text("py::f%u:m%u.py", i, i % 7));
    for (unsigned i = 1; i < THREADS; i++)
        add_fork(recording, FIRST_PID, FIRST_PID + i);
    for (unsigned i = 0; i < SAMPLES; i++) {
        recording->tid = FIRST_PID + i % THREADS;
        struct chain chain = UNDER_MAIN(app, app.leaf + i % 3, IN_SLOT(i % 197), IN_SLOT(i * 7 % FUNCTIONS));
        (copies_stacks ? add_stack_sample : add_sample)(recording, chain);
        if (i % 1000 == 0)
            add_round(recording);
    }
    dump_write(dump, "jit-5000001.dump");
    recording_write(recording, "perf.data");
}

TEST_EACH(the_bytes_do_not_depend_on_jobs, 2)
{
    write_busy_recording(_i);
    succeed("jd2ff --jobs 1 -o first.gz --report first.json && jd2fold --jobs 1 -o first.txt");
    ck_assert_int_eq(json_integer(json_read("first.json"), "samples"), 40000);
    for (int jobs = 2; jobs <= 8; jobs *= 2) {
        succeed("jd2ff --jobs %d -o next.gz --report next.json && jd2fold --jobs %d -o next.txt", jobs, jobs);
        succeed("cmp first.gz next.gz >&2 && cmp first.json next.json >&2 && cmp first.txt next.txt >&2");
    }
}
