/* jdtop's arithmetic, its matching across builds, its gate and its forms. */
#include "tests/cli/cli.h"

#include <string.h>

/* A function that calls itself and then a native one in `hot` samples; the rest of `all` are in main. */
static void write_recording(const char *path, const char *name, unsigned hot, unsigned all)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, recording->time, SLOT(0), SLOT_SIZE, name);
    dump_write(dump, text("jit-%d.dump", FIRST_PID));
    add_samples(recording, hot, UNDER_MAIN(app, app.leaf, IN_SLOT(0), IN_SLOT(0)));
    add_samples(recording, all - hot, CHAIN(app.main, app.start));
    fold(recording, "-o stacks");
    succeed("mv perf.data %s", path);
}

TEST(counts_recursion_once)
{
    write_recording("new", "py::work:/a/job.py", 3, 4);
    ck_assert_str_eq(output_of("jdtop new | tr -s ' ' | cut -d' ' -f2-4"),
                     "Self Total Function\n75.00% 75.00% specimen_leaf\n25.00% 100.00% main\n"
                     "0.00% 100.00% _start\n0.00% 75.00% work\n");
    expect_contains(output_of("jdtop new --script-only"), " 75.00%  75.00%  work ");
    expect_contains(output_of("jdtop new --limit 1"), "(3 more;");
}

TEST(lists_callers)
{
    write_recording("new", "py::work:/a/job.py", 3, 4);
    succeed("jdtop new --callers specimen_leaf --json -o top.json");
    const cJSON *top = json_read("top.json");
    ck_assert_int_eq(json_length(top, "functions"), 1);
    ck_assert_str_eq(json_string(top, "functions.0.name"), "work");
    ck_assert_int_eq(json_integer(top, "functions.0.total"), 3);
    expect_contains(run_expecting(1, "jdtop new --callers absent").messages, "'absent'");
}

TEST_EACH(gate_needs_both_size_and_evidence, 2)
{
    const char *command = text("jdtop --base old new --weight %s --max-increase", _i ? "period" : "samples");
    write_recording("old", "py::work:/a/job.py", 4, 20);
    write_recording("new", "py::work:/a/job.py", 7, 20);
    succeed("%s 5", command);
    write_recording("old", "py::work:/a/job.py", 200, 1000);
    write_recording("new", "py::work:/a/job.py", 350, 1000);
    succeed("%s 15", command);
    expect_contains(run_expecting(3, "%s 5", command).messages, "specimen_leaf grew from 20.00% to 35.00%");
}

TEST(compares_with_collapsed_stacks)
{
    write_recording("new", "py::work:/a/job.py", 350, 1000);
    write_text("same", "app;main;py::work:/b/job.py;specimen_leaf.isra.0 350\napp;main 650\n");
    succeed("jdtop --base same new --max-increase 0");
    write_text("faster", "app;main;specimen_leaf 200\napp;main 800\n");
    run_expecting(3, "jdtop --base faster new --max-increase 5");
}

TEST(matches_collapsed_frames_without_lines_and_marks)
{
    write_text("old", "f (x/a.py:10) 500\nf (x/a.py:10);read_[k] 500\n");
    write_text("new", "f (y/a.py:11) 500\nf (y/a.py:12);read 500\n");
    expect_contains(output_of("jdtop --base old new --max-increase 0"), " f (a.py)\n");
}

TEST(says_when_only_noise_lets_a_rise_pass)
{
    write_text("old", "main;a 0.2\nmain;b 0.8\n");
    write_text("new", "main;a 0.9\nmain;b 0.1\n");
    expect_contains(run_expecting(0, "jdtop --base old new --max-increase 5").messages,
                    "a grew from 20.00% to 90.00%, but passes");
    expect_lacks(run_expecting(0, "jdtop --base old new --max-increase 70").messages, "but passes");
}

TEST(names_a_collapsed_line_without_frames)
{
    write_text("stacks", "main;a 3\n 1\n");
    expect_contains(output_of("jdtop stacks"), " 25.00%  25.00%  [no frames]\n");
}

TEST(names_stay_text)
{
    static const char *const forms[] = {"", "--json", "--markdown", "--lines", "--callers specimen_leaf"};
    write_recording("new", "py::\x1b[2J\xc2\x9b|`<b>:/a/\x1b]0;x\x07.py", 3, 4);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *output = output_of("jdtop new %s 2>&1", forms[i]);
        ck_assert_ptr_null(strpbrk(output, "\x1b\x07\x9b"));
        expect_contains(output, "2J");
    }
    expect_contains(output_of("jdtop new --markdown"), "&#124;&#96;&#60;b&#62;</code>");
}

TEST(fits_a_terminal)
{
    write_recording("new", text("py::\x1b[2J%0200d:/a/job.py", 0), 3, 4);
    const char *shown = run_on_terminal("NO_COLOR=1 jdtop -q new >&2").messages;
    expect_contains(shown, "0…  job.py");
    expect_lacks(shown, text("%060d", 0));
    expect_lacks(shown, "\x1b");
    shown = run_on_terminal("NO_COLOR= TERM=xterm jdtop -q new >&2").messages;
    expect_contains(shown, "\x1b[1m");
    expect_lacks(shown, "\x1b[2J");
}

TEST(refuses_options_that_clash)
{
    write_plain_recording();
    run_expecting(2, "jdtop --max-increase 5");
    run_expecting(2, "jdtop --json --markdown");
    run_expecting(2, "jdtop --base perf.data --lines");
    run_expecting(2, "jdtop --base perf.data --max-increase nan");
}
