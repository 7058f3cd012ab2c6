/* Reads and patches the hand-written captures in testdata/captures, whole and damaged. */
#include "tests/cli/cli.h"

#define MAP "perf-5000001.map"
#define STACKS "app;main;py::f:/a.py;compiled 5\napp;main;py::f:/a.py 2\n"

static const int versions[] = {49, 70};

static void write_capture(int version, const char *sed_script)
{
    succeed("sed '%s' '%s/format-%d.json' >in.json", sed_script, source_path("testdata/captures"), version);
    write_text(MAP, map_line(1, "compiled"));
}

static void expect_refusal(const char *cause)
{
    const char *messages = run_expecting(1, "jd2ff in.json -o out.json").messages;
    expect_contains(messages, "in.json");
    expect_contains(messages, cause);
    ck_assert(!file_exists("out.json"));
}

TEST_EACH(names_frames_and_keeps_the_rest, COUNT_OF(versions))
{
    write_capture(versions[_i], "");
    expect_lines(output_of("jd2fold in.json " MAP), STACKS);
    succeed("gzip in.json && jd2ff in.json.gz " MAP " -o out.json && rm " MAP);
    const cJSON *profile = json_read("out.json");
    ck_assert_int_eq(json_integer(profile, "meta.preprocessedProfileVersion"), versions[_i]);
    ck_assert_str_eq(json_string(profile, "threads.0.unknown"), "kept");
    ck_assert_int_eq(json_integer(profile, "threads.0.markers.data.0.cause.stack"), 2);
    expect_contains(output_of("jd2fold out.json"), ";compiled 5\n");
}

TEST(leaves_an_input_with_the_default_name_alone)
{
    write_capture(49, "");
    succeed("gzip <in.json >profile.json.gz && cp profile.json.gz before");
    expect_contains(succeed("jd2ff profile.json.gz " MAP).messages, "profile.named.json.gz");
    succeed("cmp before profile.json.gz");
    expect_contains(output_of("jd2fold profile.named.json.gz"), ";compiled 5\n");
}

TEST(reads_our_own_output)
{
    write_plain_recording();
    succeed("jd2ff perf.data -o first.json.gz && jd2ff first.json.gz -o second.json.gz");
    expect_lines(output_of("jd2fold first.json.gz"), PLAIN_STACKS);
    expect_lines(firefox_stacks(firefox_read("second.json.gz")), PLAIN_STACKS);
}

static const struct {
    int version;
    const char *edit;
    const char *cause;
} faults[] = {
    {70, "s/: 70/: 76/", "format 76, newer"},
    {49, "s/: 49/: 40/", "format 40, older"},
    {49, "s/preprocessedProfileVersion/version/", "Gecko format"},
    {49, "s/threads/other/", "not a Firefox profile"},
    {49, "$d", "cut short"},
    {49, "s/\"kept\"/kept/", "not valid JSON"},
    {49, "s/\"length\": 2/\"length\": 4000000000/", "samples.stack has 2 rows"},
    {49, "s/\\[3, 2]/[4, 2]/", "samples.stack refers"},
    {49, "s/\\[3, 2]/[4294967296, 2]/", "samples.stack refers"},
    {49, "s/\\[3, 2]/[-7, 2]/", "samples.stack refers"},
    {49, "s/\"stack\": 3/\"stack\": 4/", "cause.stack refers"},
    {49, "s/null, 0, 1, 2/null, 0, 2, 2/", "stackTable.prefix refers"},
    {49, "s/null, 0, 1, 2/null, 0, 0.5, 2/", "stackTable.prefix refers"},
    {49, "s/\"frame\": \\[0/\"frame\": [4/", "stackTable.frame refers"},
    {49, "s/\"func\": \\[0/\"func\": [4/", "frameTable.func refers"},
    {49, "s/\"name\": \\[0/\"name\": [4/", "funcTable.name refers"},
    {49, "s/\"fileName\": \\[null/\"fileName\": [4/", "funcTable.fileName refers"},
    {70, "s/0, 1, 1, 1/0, 2, 1, 1/", "stackTable.prefix refers"},
    {70, "s/0, 1, 1, 1/0, -1, 1, 1/", "stackTable.prefix refers"},
    {70, "s/-1, 0]/-1, 1]/", "frameTable.lib refers"},
    {70, "s/\"source\": \\[null/\"source\": [0/", "funcTable.source refers"},
};

TEST_EACH(says_what_is_wrong, COUNT_OF(faults))
{
    write_capture(faults[_i].version, faults[_i].edit);
    expect_refusal(faults[_i].cause);
}

TEST(refuses_deep_nesting)
{
    succeed("{ printf '{\"meta\":'; head -c 100000 /dev/zero | tr '\\0' '['; } >in.json");
    expect_refusal("nested more than 256 deep");
}

/* Out of order, as the format allows, and with two stacks taking turns. */
#define FIVE_SAMPLES                                                                                         \
    "s/\"samples\": .*/\"samples\": {\"stack\": [3, 2, 3, 2, 3], \"time\": [2, 1, 5, 3, 4], "                \
    "\"weight\": [1, 20, 300, 4000, 50000], \"length\": 5},/"

TEST(adds_up_the_samples_of_a_stack_and_counts_each)
{
    write_capture(49, FIVE_SAMPLES);
    expect_lines(output_of("jd2fold in.json " MAP " --report report.json"),
                 "app;main;py::f:/a.py;compiled 50301\napp;main;py::f:/a.py 4020\n");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 5);
    expect_lines(output_of("jd2fold in.json " MAP " --time 0.0005,0.0025 --report report.json"),
                 "app;main;py::f:/a.py;compiled 50000\napp;main;py::f:/a.py 4000\n");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 2);
}

TEST(a_stack_whose_weights_pass_64_bits_does_not_wrap_around)
{
    const char *stacks = "0";
    const char *weights = "1e18";
    for (int i = 1; i < 19; i++) {
        stacks = text("%s, 0", stacks);
        weights = text("%s, 1e18", weights);
    }
    write_capture(49, text("s/\"samples\": .*/\"samples\": {\"stack\": [%s], \"time\": [%s], \"weight\": "
                           "[%s], \"length\": 19},/",
                           stacks, stacks, weights));
    expect_contains(run_expecting(1, "jd2svg in.json -o out.svg").messages, "more than 64 bits");
}

TEST(a_flame_graph_gives_no_file_for_namesakes_from_two)
{
    const char *script = "s/\"name\": \\[0, 1, 2, 3], \"fileName\": [^]]*]/\"name\": [0, 0, 0, 0], "
                         "\"fileName\": [1, 1, 1, %d], \"isJS\": [true, true, true, true]/";
    write_capture(49, text(script, 1));
    expect_contains(output_of("jd2svg in.json -o -"), "<title>main: 100.00%\nf:/a.py</title>");
    write_capture(49, text(script, 2));
    expect_contains(output_of("jd2svg in.json -o -"), "<title>main: 100.00%</title>");
}

TEST(a_filtered_profile_keeps_each_sample_in_time_order)
{
    write_capture(49, FIVE_SAMPLES);
    succeed("jd2ff in.json " MAP " --only-comm app -o out.json");
    expect_contains(output_of("cat out.json"), "\"weight\":[20,1,4000,50000,300]");
}

/* It is the capture of format 70 with its columns as typed arrays. */
TEST(slabs_give_what_their_json_gives)
{
    succeed("cp %s in.jslb && cp %s in.json", source_path("testdata/captures/format-70.jslb"),
            source_path("testdata/captures/format-70.json"));
    succeed("jd2ff in.jslb -o out.jslb.gz && jd2ff in.jslb -o out.json && zcat out.jslb.gz | grep -q JSLB");
    ck_assert_str_eq(output_of("jd2fold in.jslb"), output_of("jd2fold in.json"));
    const char *expected = output_of("jd2ff in.json -o - | jd2fold -");
    ck_assert_str_eq(output_of("jd2fold out.jslb.gz"), expected);
    ck_assert_str_eq(output_of("jd2fold out.json"), expected);
    expect_lacks(read_file("out.json", NULL), "$s");
}
