/* Full disks, closed pipes, signals and files that change. A FIFO holds the tool at a known step, so that no
 * test depends on timing. */
#include "tests/cli/cli.h"

#include <signal.h>

#define OLD "an older profile"

/* Its output is larger than a pipe holds, even compressed. The tool reads kallsyms after the samples, and
 * before the names of functions. */
static void write_inputs(void)
{
    enum {
        FUNCTIONS = 1000
    };
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    for (unsigned i = 0; i < FUNCTIONS; i++)
        dump_load(dump, recording->time, JIT_BASE + (uint64_t)i * SLOT_SIZE, SLOT_SIZE, text("f%0200u", i));
    for (unsigned i = 0; i < FUNCTIONS; i++)
        add_sample(recording, UNDER_MAIN(app, IN_SYSTEM_CALL, JIT_BASE + (uint64_t)i * SLOT_SIZE + 6));
    dump_write(dump, "jit-5000001.dump");
    recording_write(recording, "perf.data");
    write_text("out", OLD);
    succeed("mkfifo gate");
}

static void expect_nothing_changed(void)
{
    ck_assert_str_eq(read_file("out", NULL), OLD);
    expect_lines(output_of("ls -A"), "app\ngate\njit-5000001.dump\nkallsyms\nout\nperf.data\n");
}

static const char *const writers[] = {"jd2ff", "jd2fold", "jdinfo --json --records jit-5000001.dump",
                                      "jdfix jit-5000001.dump"};

TEST_EACH(a_full_disk_is_an_error_that_names_the_output, COUNT_OF(writers))
{
    write_inputs();
    expect_contains(run_expecting(1, "%s -o /dev/full", writers[_i]).messages,
                    "/dev/full: cannot write: No space");
    expect_contains(run_expecting(1, "ulimit -f 1; %s -o out", writers[_i]).messages,
                    "out: cannot write: File too large");
    run_expecting(1, "ulimit -f 1; %s -o new.gz", writers[_i]);
    expect_nothing_changed();
}

TEST(a_full_disk_under_a_piped_input_is_an_error)
{
    write_inputs();
    expect_contains(run_expecting(1, "cat perf.data | (ulimit -f 1; jd2ff -o out -)").messages,
                    "standard input: ");
    expect_nothing_changed();
}

TEST_EACH(a_closed_pipe_is_a_quiet_failure, COUNT_OF(writers))
{
    write_inputs();
    struct outcome outcome = succeed("{ %s -o -; echo \"status $?\" >&2; } | head -c 1", writers[_i]);
    ck_assert_str_eq(outcome.messages, "status 1\n");
}

static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGKILL};

TEST_EACH(a_signal_leaves_the_old_output, COUNT_OF(interruptions))
{
    write_inputs();
    const char *status = output_of("env --default-signal jd2ff -o out --report report.json --kallsyms gate & "
                                   "exec 3>gate; kill -%d $!; wait $!; echo $?",
                                   interruptions[_i]);
    ck_assert_str_eq(status, text("%d\n", 128 + interruptions[_i]));
    /* Where a file cannot be without a name, nothing can clear up after SIGKILL. */
    if (interruptions[_i] == SIGKILL)
        succeed("rm -f .jd2ff-*");
    expect_nothing_changed();
}

static const char *const new_sizes[] = {"0", "4096", "-8"};

TEST_EACH(a_recording_that_shrinks_is_an_error, COUNT_OF(new_sizes))
{
    write_inputs();
    struct outcome outcome =
        run_expecting(1,
                      "jd2ff -o out perf.data gate & exec 3>gate; truncate -s %s perf.data; "
                      "cat jit-5000001.dump >&3; exec 3>&-; wait $!",
                      new_sizes[_i]);
    expect_contains(outcome.messages, "perf.data: shrank");
    expect_nothing_changed();
}

static const char *const found_files[] = {"app", "jit-5000001.dump"};

TEST_EACH(a_found_file_that_shrinks_is_an_error, COUNT_OF(found_files))
{
    write_inputs();
    struct outcome outcome =
        run_expecting(1,
                      "jd2ff -o out --jobs 1 --kallsyms gate & exec 3>gate; truncate -s 0 %s; "
                      "cat kallsyms >&3; exec 3>&-; wait $!",
                      found_files[_i]);
    expect_contains(outcome.messages, text("/%s: shrank", found_files[_i]));
    expect_nothing_changed();
}

TEST_EACH(output_never_replaces_a_found_file, COUNT_OF(found_files))
{
    write_inputs();
    const char *before = output_of("cksum %s", found_files[_i]);
    expect_contains(run_expecting(1, "jd2ff -o %s", found_files[_i]).messages,
                    text("%s: is an input", found_files[_i]));
    ck_assert_str_eq(output_of("cksum %s", found_files[_i]), before);
}

static const struct {
    const char *command;
    const char *cause;
} impostors[] = {
    {"mkfifo", "is not a regular file"},
    {"ln -s /dev/zero", "is not a regular file"},
    {"mkdir", "is not a regular file"},
    {"truncate -s 10G", "is sparse"},
    {"truncate -s 100G", "is larger than the limit of 64 GiB"},
};

TEST_EACH(what_a_recording_names_cannot_hang_us, COUNT_OF(impostors))
{
    static const char *const names[] = {"app", "jit-5000001.dump", "perf-5000001.map"};
    write_inputs();
    succeed("rm jit-5000001.dump");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        succeed("rm -f %s && %s %s", names[i], impostors[_i].command, names[i]);
        expect_contains(succeed("jd2ff --report report.json").messages,
                        text("%s: %s", names[i], impostors[_i].cause));
        ck_assert_int_eq(json_integer(last_report(), "samples"), 1000);
        succeed("rm -r %s", names[i]);
    }
}
