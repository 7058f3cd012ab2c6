/* Filters, limits and figures mean the same for a recording, a Firefox profile and collapsed stacks. */
#include "tests/cli/cli.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_FRAMES = 16384,
};

/* Thread "app" has three whole stacks of three frames. Then thread "odd" has two that end in nameless code.
 */
static void write_two_threads(void)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_fork(recording, FIRST_PID, FIRST_PID + 1);
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    recording_switch_to(recording, FIRST_PID, FIRST_PID + 1);
    add_rename(recording, "odd");
    recording->time += SECOND;
    add_samples(recording, 2, UNDER_MAIN(app, IN_SLOT(0), app.middle));
    recording_write(recording, "perf.data");
    succeed("jd2ff perf.data -o profile.json");
}

static const char *figures_of(const char *command)
{
    succeed("%s -o output --report report.json", command);
    const cJSON *report = last_report();
    return text("%d of %d samples, %d of %d frames, %d of %d innermost", json_integer(report, "samples"),
                json_integer(report, "events.0.samples"), json_integer(report, "frames.resolved"),
                json_integer(report, "frames.total"), json_integer(report, "innermost_frames.resolved"),
                json_integer(report, "innermost_frames.total"));
}

static const struct {
    const char *options;
    const char *figures;
} filters[] = {
    {"", "5 of 5 samples, 15 of 17 frames, 3 of 5 innermost"},
    {"--script-only", "5 of 5 samples, 15 of 17 frames, 3 of 5 innermost"},
    {"--only-comm odd", "2 of 5 samples, 6 of 8 frames, 0 of 2 innermost"},
    {"--only-tid 5000001", "3 of 5 samples, 9 of 9 frames, 3 of 3 innermost"},
    {"--time 0.5,", "2 of 5 samples, 6 of 8 frames, 0 of 2 innermost"},
};

TEST_EACH(the_figures_follow_the_filters, COUNT_OF(filters))
{
    const char *const commands[] = {"jd2ff perf.data", "jdtop perf.data", "jd2ff profile.json",
                                    "jdtop profile.json"};
    write_two_threads();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        ck_assert_str_eq(figures_of(text("%s %s", commands[i], filters[_i].options)), filters[_i].figures);
}

TEST(collapsed_stacks_count_their_event_before_the_filters)
{
    write_text("stacks", "app;main;leaf 3\nodd;main;[unknown] 2\n");
    ck_assert_str_eq(figures_of("jdtop stacks --only-comm odd --event samples"),
                     "2 of 5 samples, 4 of 6 frames, 0 of 2 innermost");
}

TEST(each_input_says_that_no_sample_passes)
{
    const char *const inputs[] = {"perf.data", "profile.json", "stacks"};
    write_two_threads();
    succeed("jd2fold perf.data -o stacks");
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        struct outcome outcome = run("jdtop --only-comm nobody %s", inputs[i]);
        ck_assert_int_eq(outcome.status, 1);
        expect_contains(outcome.messages, text("%s: no sample passes the filters, of 5", inputs[i]));
    }
}

/* One line: a thread's name, and then f1 to fCOUNT. */
static void write_deep_line(int count)
{
    succeed("echo \"app;$(seq -s ';' -f 'f%%.0f' %d) 1\" >stacks", count);
}

static void expect_innermost_frames(const char *stacks, int count)
{
    expect_contains(stacks, text(";[truncated];f%d;", count - MOST_FRAMES + 2));
    expect_contains(stacks, text(";f%d 1\n", count));
    ck_assert_int_eq(count_occurrences(stacks, ";"), MOST_FRAMES);
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 1);
}

TEST(collapsed_stacks_keep_their_innermost_frames)
{
    write_deep_line(MOST_FRAMES);
    succeed("jd2fold stacks | cmp - stacks");
    write_deep_line(MOST_FRAMES + 1);
    expect_innermost_frames(output_of("jd2fold stacks --report report.json"), MOST_FRAMES + 1);
    succeed("jd2fold stacks -o cut && jd2fold cut | cmp - cut");
}

static void write_column(FILE *file, const char *format, int first, int count)
{
    for (int i = 0; i < count; i++)
        fprintf(file, i ? text(",%s", format) : format, first + i);
}

/* A chain of frames named f1 to fDEPTH, with a sample in each of its last `samples` rows. */
static void write_deep_capture(int depth, int samples)
{
    FILE *file = fopen("profile.json", "w");
    fputs("{\"meta\":{\"preprocessedProfileVersion\":49},\"libs\":[],\"threads\":[{\"name\":\"app\","
          "\"pid\":\"1\",\"tid\":1,\"stringArray\":[",
          file);
    write_column(file, "\"f%d\"", 1, depth);
    fprintf(file, "],\"funcTable\":{\"length\":%d,\"name\":[", depth);
    write_column(file, "%d", 0, depth);
    fprintf(file, "]},\"frameTable\":{\"length\":%d,\"func\":[", depth);
    write_column(file, "%d", 0, depth);
    fprintf(file, "]},\"stackTable\":{\"length\":%d,\"frame\":[", depth);
    write_column(file, "%d", 0, depth);
    fputs("],\"prefix\":[null,", file);
    write_column(file, "%d", 0, depth - 1);
    fprintf(file, "]},\"samples\":{\"length\":%d,\"stack\":[", samples);
    write_column(file, "%d", depth - samples, samples);
    fputs("],\"time\":[", file);
    write_column(file, "%d", 0, samples);
    fputs("]}}]}", file);
    fclose(file);
}

TEST(a_capture_keeps_its_innermost_frames)
{
    write_deep_capture(3 * MOST_FRAMES, 1);
    expect_innermost_frames(output_of("jd2fold profile.json --report report.json"), 3 * MOST_FRAMES);
}

TEST(many_deep_stacks_keep_their_samples_and_leaves)
{
    write_deep_capture(2 * MOST_FRAMES, 1000);
    const char *top = output_of("jdtop profile.json --limit 0 --report report.json");
    expect_contains(top, text(" f%d", 2 * MOST_FRAMES));
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 1000);
}

/* A return type, a template and a tier are spelt in ways that do not follow from the name that is shown. */
TEST(a_profile_gives_the_stacks_of_its_recording)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    const char *const names[] = {"int32 [App] A::F(int32)[QuickJitted]", "int A.f(int)", "julia_f_7",
                                 "julia_f_9", "LazyCompile:*f /a.js:2:17"};
    const char *map = "";
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        map = text("%s%s", map, map_line(i, names[i]));
        add_sample(recording, UNDER_MAIN(app, IN_SLOT(i), app.private));
    }
    write_text("perf-5000001.map", map);
    succeed("objcopy --redefine-sym specimen_private=_Z4leafIiEvT_ app");
    const char *expected =
        "app;_start;main;leaf<int>;int32 [App] A::F 1\napp;_start;main;leaf<int>;int A.f 1\n"
        "app;_start;main;leaf<int>;julia_f_7 1\napp;_start;main;leaf<int>;julia_f_9 1\n"
        "app;_start;main;leaf<int>;LazyCompile:f /a.js:2:17 1\n";
    expect_lines(fold(recording, ""), expected);
    expect_lines(output_of("jd2ff perf.data && jd2fold profile.json.gz"), expected);
    expect_lines(output_of("jd2ff profile.json.gz -o again.json && jd2fold again.json"), expected);

    /* The same when a second run names the frames, and so adds the column. */
    succeed("mkdir away && mv app *.map away && jd2ff perf.data -o bare.json && mv away/* .");
    expect_lacks(read_file("bare.json", NULL), "\"spelling\"");
    expect_lines(output_of("jd2ff bare.json perf-5000001.map -o named.json && jd2fold named.json"), expected);
}
