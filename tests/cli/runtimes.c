/* Real recordings of each runtime, whose programs in testdata/runtimes/programs have one hot function. */
#include "tests/cli/cli.h"

#include <string.h>

#define HOT_JS "/tmp/jd2ff-hot/node/hot.js"

static const struct fixture {
    const char *folder;
    const char *inputs;
    const char *spelling; /* how the collapsed frame starts */
    const char *name;
    const char *category;
    const char *source; /* how it ends, or NULL */
    int first_line;     /* of the function in the program, or 0 if no frame need have a line */
    int last_line;
} fixtures[] = {
    {"node", "dump", "JS:hotLoop " HOT_JS ":2:17 ", "hotLoop", "JavaScript", HOT_JS, 2, 6},
    {"node", "map", "JS:hotLoop " HOT_JS ":2:17 ", "hotLoop", "JavaScript", HOT_JS, 0, 0},
    {"jvm", "map", "int Hot.hotLoop ", "Hot.hotLoop(int)", "JIT", NULL, 0, 0},
    {"dotnet", "dump map", "int32 [Hot] Hot::HotLoop ", "Hot::HotLoop(int32)", "JIT", NULL, 0, 0},
    {"php", "dump", "hot_loop ", "hot_loop", "JIT", NULL, 0, 0},
    {"php", "map", "hot_loop ", "hot_loop", "JIT", NULL, 0, 0},
    {"ruby", "map", "[JIT] hot_loop@hot.rb:2 ", "hot_loop", "JIT", "hot.rb", 0, 0},
    {"erlang", "dump", "hot:hot_loop/2 ", "hot:hot_loop/2", "JIT", "hot.erl", 5, 6},
    {"erlang", "map", "$hot:hot_loop/2 ", "hot:hot_loop/2", "JIT", NULL, 0, 0},
    /* Julia's arithmetic is inlined from another file, whose lines must not pass for the program's. */
    {"julia", "dump", "julia_hot_loop_", "hot_loop", "JIT", "hot.jl", 0, 6},
};

static void unpack(const struct fixture *fixture)
{
    succeed("for name in perf.data %s; do gzip -dc '%s/%s'/$name.gz >$name || exit; done", fixture->inputs,
            source_path("testdata/runtimes"), fixture->folder);
}

/* The rest of the samples are the runtime's start. */
TEST_EACH(the_hot_function_is_the_leaf_of_most_samples, COUNT_OF(fixtures))
{
    const struct fixture *fixture = &fixtures[_i];
    unpack(fixture);
    char *rest =
        text("%s", output_of("jd2fold --script-only --report report.json %s perf.data", fixture->inputs));
    long hot = 0;
    while (rest) {
        const char *leaf = strrchr(strsep(&rest, "\n"), ';');
        if (leaf && strncmp(leaf + 1, fixture->spelling, strlen(fixture->spelling)) == 0)
            hot += strtol(strrchr(leaf, ' '), NULL, 10);
    }
    ck_assert_int_gt(hot, json_integer(last_report(), "samples") / 2);
}

static int count_frames_with_lines(const cJSON *profile, int function, const struct fixture *fixture)
{
    int count = 0;
    for (int i = 0; i < json_length(profile, "shared.frameTable.func"); i++) {
        const cJSON *line = json_at(profile, "shared.frameTable.line.%d", i);
        if (json_integer(profile, "shared.frameTable.func.%d", i) != function || cJSON_IsNull(line))
            continue;
        ck_assert_int_ge(line->valueint, fixture->first_line);
        ck_assert_int_le(line->valueint, fixture->last_line);
        count++;
    }
    return count;
}

TEST_EACH(the_hot_function_is_one_function_with_its_source, COUNT_OF(fixtures))
{
    const struct fixture *fixture = &fixtures[_i];
    unpack(fixture);
    succeed("jd2ff %s perf.data", fixture->inputs);
    const cJSON *profile = firefox_read("profile.json.gz");
    int function = firefox_function(profile, fixture->name);
    ck_assert_str_eq(firefox_category(profile, function), fixture->category);
    if (fixture->source)
        expect_contains(firefox_source(profile, function), fixture->source);
    int frames = count_frames_with_lines(profile, function, fixture);
    if (fixture->first_line)
        ck_assert_int_gt(frames, 0);
}

/* A profile has one name for each thread, so the first field is left out. */
TEST_EACH(the_profile_has_the_stacks_of_the_recording, COUNT_OF(fixtures))
{
    const char *totals = "sed 's/^[^; ]*//' | awk '{ n = $NF; $NF = \"\"; sum[$0] += n } "
                         "END { for (s in sum) print s, sum[s] }'";
    unpack(&fixtures[_i]);
    const char *recorded = output_of("jd2fold --all %s perf.data | %s", fixtures[_i].inputs, totals);
    succeed("jd2ff %s perf.data", fixtures[_i].inputs);
    expect_contains(output_of("jd2fold profile.json.gz"), fixtures[_i].spelling);
    expect_lines(output_of("jd2fold --all profile.json.gz | %s", totals), recorded);
}
