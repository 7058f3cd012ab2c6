/* What else goes into a profile: source text, the summary, and a program's own markers. */
#include "tests/cli/cli.h"

#include <string.h>

/* A profile whose one sample is on line 2 of a script of this name. */
static void write_profile_naming(const char *file)
{
    write_text("stacks", text("app;py::f:%s 1\n", file));
    succeed("jd2ff stacks -o - | sed 's/\"line\":\\[null,null\\]/\"line\":[null,2]/' >in.json");
}

static const char *embedded_text(const char *options)
{
    succeed("jd2ff in.json -o out.json %s", options);
    const cJSON *profile = json_read("out.json");
    ck_assert_int_eq(json_integer(profile, "meta.preprocessedProfileVersion"), 64);
    const char *content = cJSON_GetStringValue(json_at(profile, "shared.sources.content.0"));
    return content ? content : "nothing";
}

static void write_tree(void)
{
    succeed("mkdir -p src/deep src-other && printf 'def f():\\n    work()\\n' >src/a.py && echo secret "
            ">src-other/b.py &&"
            "ln -s ../src-other/b.py src/out.py && ln -s ../src-other src/folder && ln -s a.py src/in.py &&"
            "ln -s src alias && mkfifo src/pipe.py && printf 'a\\0b' >src/binary.py");
}

#define TEXT "def f():\n    work()\n"

static const struct {
    const char *name; /* $ stands for the test's folder */
    const char *options;
    const char *text;
} namings[] = {
    {"$/src/a.py", "--sources src", TEXT},
    {"$/src/a.py", "--sources src-other --sources alias/", TEXT},
    {"$/src/deep/../in.py", "--sources src", TEXT},
    {"a.py", "--sources src", TEXT},
    {"/build/x/a.py", "--sources src --source-prefix /build/x/=src", TEXT},
    {"/build/xa.py", "--sources src --source-prefix /build/x=src", "nothing"},
    {"$/src-other/b.py", "--sources src", "nothing"},
    {"$/src/../src-other/b.py", "--sources src", "nothing"},
    {"../src-other/b.py", "--sources src", "nothing"},
    {"$/src/out.py", "--sources src", "nothing"},
    {"$/src/folder/b.py", "--sources src", "nothing"},
    {"/build/b.py", "--sources src --source-prefix /build=src-other", "nothing"},
    {"$/src/pipe.py", "--sources src", "nothing"},
    {"$/src/binary.py", "--sources src", "nothing"},
};

TEST_EACH(only_text_below_a_folder_of_sources_is_embedded, COUNT_OF(namings))
{
    write_tree();
    const char *name = namings[_i].name;
    write_profile_naming(*name == '$' ? text("%s%s", output_of("printf %%s \"$PWD\""), name + 1) : name);
    ck_assert_str_eq(embedded_text(namings[_i].options), namings[_i].text);
    ck_assert(!strstr(read_file("out.json", NULL), "secret"));
}

TEST(lines_show_their_text_however_the_file_was_saved)
{
    write_profile_naming("a.py");
    write_text("a.py", "\xef\xbb\xbf"
                       "def f():\r\n\twork('\033[2J\xe9')\r\n");
    expect_contains(output_of("jdtop --lines --sources . in.json"),
                    "f         a.py:2  work('\xef\xbf\xbd[2J\xef\xbf\xbd')\n");
    expect_contains(output_of("jdtop --lines --sources . --markdown in.json"), "| `a.py:2` | `work(");
    ck_assert_str_eq(output_of("jd2fold --lines in.json"), "stacks;app;py::f:a.py (a.py:2) 1\n");
    expect_contains(output_of("jd2svg --lines in.json -o -"), "f (a.py:2)");
    run_expecting(2, "jd2ff in.json --sources . -o a.py --source-prefix none");
    run_expecting(1, "jd2ff in.json --sources . -o a.py");
}

TEST(a_terminal_cuts_the_name_of_a_file_and_not_the_line)
{
    const char *file = "a_file_with_a_name_that_is_too_long_for_the_column_of_any_terminal.py";
    write_profile_naming(file);
    write_text(file, TEXT);
    expect_contains(run_on_terminal("jdtop -q --lines in.json >&2").messages, "…:2");
    expect_contains(run_on_terminal("jdtop -q --lines --sources . in.json >&2").messages,
                    "a_file_with_a_name_…:2");
}

static const char *const rewritings[] = {
    "",
    "--focus f",
    "--merge bare.json",
    "--sources .",
};

TEST_EACH(embedded_text_is_shown_and_kept, COUNT_OF(rewritings))
{
    write_profile_naming("a.py");
    write_text("a.py", TEXT);
    succeed("mv in.json bare.json && jd2ff bare.json --sources . -o in.json");
    write_text("a.py", "edited\nsince\n");
    succeed("jd2ff %s in.json -o out.json", rewritings[_i]);
    ck_assert_str_eq(json_string(json_read("out.json"), "shared.sources.content.0"), TEXT);
    expect_contains(output_of("jdtop --lines out.json"), "a.py:2  work()\n");
}

TEST(profile_info_has_the_summary_and_the_warnings)
{
    write_plain_recording();
    succeed("rm app && jd2ff -o a.json && sed 's/\"extra\"/\"other\"/' a.json >b.json && jd2ff a.json -o "
            "again.json && jd2ff b.json -o patched.json");
    static const char *const profiles[] = {"a.json", "again.json", "patched.json"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        const cJSON *profile = firefox_read(profiles[i]);
        ck_assert_int_eq(json_length(profile, "meta.extra"), 1);
        expect_contains(json_string(profile, "meta.extra.0.entries.0.value"),
                        "3 samples, 0.0% of user-space");
        ck_assert_str_eq(json_string(profile, "meta.extra.0.entries.1.label"), "Warning binary-missing");
    }
}

static const char *const marker_places[][2] = {
    {"marker-5000001.txt", ""},
    {"marker-5000001-5000001.txt", ""},
    {"folder/marker-5000001-5000001.txt", "--jit-dir folder"},
    {"folder/marker-5000001.txt", "--jit-dir folder"},
    {"folder/marker-5000001-5000001.txt", "folder/marker-5000001-5000001.txt"},
    {"mapped/marker-5000001.txt", ""},
};

TEST_EACH(marker_files_are_found_as_dumps_are, COUNT_OF(marker_places))
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    const char *mapped = output_of("mkdir folder mapped; printf %%s \"$PWD/mapped/marker-5000001.txt\"");
    add_mapping(recording, (struct recorded_mapping){mapped, JIT_BASE, .size = JIT_SIZE});
    uint64_t start = recording->time;
    add_samples(recording, 9, UNDER_MAIN(app, app.leaf));
    write_text(marker_places[_i][0],
               text("5 6 of an earlier process\r\n%" PRIu64 " %" PRIu64 " load \"it\"\r\n",
                    start + 2 * MILLISECOND, start + 5 * MILLISECOND));
    const cJSON *profile = convert(recording, marker_places[_i][1]);
    expect_warnings("");
    ck_assert_int_eq(json_integer(profile, "threads.0.markers.length"), 1);
    ck_assert_int_eq(json_integer(profile, "threads.0.markers.startTime.0"), 2);
    ck_assert_int_eq(json_integer(profile, "threads.0.markers.endTime.0"), 5);
    int name = (int)json_integer(profile, "threads.0.markers.name.0");
    ck_assert_str_eq(json_string(profile, "shared.stringArray.%d", name), "load \"it\"");
}

/* Nine samples, a millisecond apart, and a marker from the second to the eighth. */
static struct recording *record_with_marker_in(const char *path)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    uint64_t start = recording->time;
    add_samples(recording, 9, UNDER_MAIN(app, app.leaf));
    write_text(path, text("%" PRIu64 " %" PRIu64 " phase\n", start + MILLISECOND, start + 7 * MILLISECOND));
    return recording;
}

static const struct {
    const char *range;
    int markers;
} ranges[] = {{"0.003,0.005", 1}, {"0,0.002", 1}, {"0.006,0.008", 1}, {"0,0.0005", 0}, {"0.0075,0.009", 0}};

TEST_EACH(a_time_range_keeps_the_markers_that_overlap_it, COUNT_OF(ranges))
{
    const cJSON *profile =
        convert(record_with_marker_in("marker-5000001.txt"), text("--time %s", ranges[_i].range));
    ck_assert_int_eq(json_integer(profile, "threads.0.markers.length"), ranges[_i].markers);
}

TEST(a_process_and_its_first_thread_may_each_have_a_marker_file)
{
    struct recording *recording = record_with_marker_in("marker-5000001.txt");
    succeed("mkdir copies && cp marker-5000001.txt marker-5000001-5000001.txt && cp marker-* copies");
    ck_assert_int_eq(json_integer(convert(recording, "--jit-dir copies"), "threads.0.markers.length"), 2);
}

TEST(a_named_marker_file_that_is_not_used_gets_a_note)
{
    convert(record_with_marker_in("marker-5000001.txt"), "");
    expect_contains(succeed("jd2ff -o in.json && jd2ff in.json marker-5000001.txt -o out.json").messages,
                    "marker-5000001.txt is not used for in.json");
    expect_contains(succeed("jd2fold perf.data marker-5000001.txt").messages,
                    "marker-5000001.txt is not used");
}
