/* Two real recordings of CPython: one by perf, and the bundle that `make demo` converts. */
#include "tests/cli/cli.h"

#include <string.h>

#define TREE_FILE ":generated_tree.py"

static const char *recorded_inputs(void)
{
    const char *folder = source_path("testdata/cpython-3.15");
    return text("'%s/python.jit.dump' '%s/perf.data'", folder, folder);
}

static long perf_sample_count(void)
{
    return strtol(read_file(source_path("testdata/cpython-3.15/samples.txt"), NULL), NULL, 10);
}

TEST(a_recording_has_perfs_samples_and_python_functions)
{
    succeed("jd2ff --report report.json %s", recorded_inputs());
    const cJSON *profile = firefox_read("profile.json.gz");
    long samples = 0;
    for (int i = 0; i < json_length(profile, "threads"); i++)
        samples += json_integer(profile, "threads.%d.samples.length", i);
    ck_assert_int_eq(samples, perf_sample_count());
    ck_assert_int_eq(json_integer(last_report(), "samples"), perf_sample_count());

    int root = firefox_function(profile, "node");
    ck_assert_str_eq(firefox_category(profile, root), "Python");
    ck_assert_str_eq(firefox_source(profile, root), "generated_tree.py");
}

/* In call_tree.py a function's name spells its callers, so the leaf gives the whole true stack. */
TEST(a_recordings_stacks_are_the_true_ones)
{
    long whole = 0;
    for (char *rest = text("%s", output_of("jd2fold --script-only %s", recorded_inputs())); rest;) {
        const char *line = strsep(&rest, "\n");
        const char *leaf = strrchr(line, ';');
        const char *path = leaf && strncmp(leaf, ";py::node_", 10) == 0 ? leaf + 10 : "";
        if (strcspn(path, ":") != 3)
            continue;
        expect_contains(line, text(";py::main:/tmp/jd2ff-fixtures/call_tree.py;py::node" TREE_FILE
                                   ";py::node_%.1s" TREE_FILE ";py::node_%.2s" TREE_FILE "%s",
                                   path, path, leaf));
        whole += strtol(strrchr(line, ' '), NULL, 10);
    }
    ck_assert_int_ge(whole, perf_sample_count() * 9 / 10);
}

TEST(the_demo_names_every_frame_and_warns_of_nothing)
{
    const char *bundle = source_path("testdata/demo/python.tar.zst");
    succeed("jd2ff '%s' --strict --min-resolved 100 --report report.json", bundle);
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 0);
    expect_contains(output_of("jd2fold --script-only profile.json.gz"),
                    ";py::SequenceMatcher.find_longest_match:");
    expect_contains(output_of("jdinfo '%s'", bundle), "unwound stacks");
}
