/* What jdpy does without an interpreter at hand: usage, other programs, and stored core files. */
#include "tests/cli/cli.h"

static const char *const wrong_usages[] = {
    "",
    "dump",
    "dump -p 0",
    "dump -p 12x",
    "dump -p 1 --core core",
    "dump --core core --rate 5",
    "dump --core core extra",
    "dump -p 1 --tasks --nonblocking",
    "record",
    "record -p 1 -- true",
    "record --core core",
    "record --json -- true",
    "record --rate 0 -- true",
    "record --duration nan -- true",
    "record --format svg -- true",
    "record --native --nonblocking -- true",
    "record --tasks --native -- true",
    "record --locals -- true",
    "record --delay 1 -- true",
    "dump --core core --states",
    "dump --core core --subprocesses",
    "top",
    "top --format collapsed -- true",
};

TEST_EACH(wrong_usage_exits_with_2, COUNT_OF(wrong_usages))
{
    struct outcome outcome = run_expecting(2, "jdpy %s", wrong_usages[_i]);
    ck_assert_str_eq(outcome.output, "");
    ck_assert_str_ne(outcome.messages, "");
}

static const struct {
    const char *command;
    const char *message;
} failures[] = {
    {"jdpy dump -p 2147483647", "process 2147483647: there is no such process"},
    {"jdpy record -p 2147483647", "process 2147483647: there is no such process"},
    {"jdpy record -- ./absent", "./absent: cannot run"},
    {"jdpy record -- sleep 0.05", "never seen running CPython"},
    {"jdpy dump --core absent", "absent: cannot open"},
    {"echo words >notes; jdpy dump --core notes", "notes: is not a core file"},
    {": >empty; jdpy dump --core empty", "empty: is not a core file"},
    {"jdpy dump --core /bin/sh", "/bin/sh: is not a core file"},
};

TEST_EACH(a_failure_names_its_cause_and_writes_nothing, COUNT_OF(failures))
{
    struct outcome outcome = run_expecting(1, "%s", failures[_i].command);
    expect_contains(outcome.messages, failures[_i].message);
    ck_assert_str_eq(outcome.output, "");
    ck_assert(!file_exists("profile.json.gz"));
}

static const char *const versions[] = {"3.11", "3.14t"};

static const char *core_of(const char *version)
{
    return source_path(text("testdata/python/%s.core.gz", version));
}

TEST_EACH(a_core_gives_the_stacks_that_its_process_printed, COUNT_OF(versions))
{
    succeed("jdpy dump --core '%s' --json --strict -o dump.json", core_of(versions[_i]));
    const cJSON *dump = json_read("dump.json");
    const cJSON *truths = json_read(source_path(text("testdata/python/%s.json", versions[_i])));
    ck_assert_int_eq(json_length(dump, "threads"), cJSON_GetArraySize(truths));
    for (const cJSON *thread = json_at(dump, "threads")->child; thread; thread = thread->next) {
        const cJSON *truth = cJSON_GetObjectItem(truths, text("%d", json_integer(thread, "tid")));
        ck_assert_str_eq(json_string(thread, "name"), json_string(truth, "name"));
        ck_assert_int_eq(json_length(thread, "frames"), json_length(truth, "frames"));
        for (int i = 0; i < json_length(truth, "frames"); i++) {
            const cJSON *frame = json_at(thread, "frames.%d", i);
            ck_assert_str_eq(json_string(frame, "name"), json_string(truth, "frames.%d.0", i));
            ck_assert_str_eq(json_string(frame, "file"), json_string(truth, "frames.%d.1", i));
            ck_assert_int_eq(json_integer(frame, "line"), json_integer(truth, "frames.%d.2", i));
        }
    }
}

TEST(a_core_may_come_on_standard_input)
{
    expect_contains(output_of("gzip -dc '%s' | jdpy dump --core -", core_of("3.11")),
                    "\"helper\": idle\n    rest (");
}

TEST(the_output_may_not_be_the_core)
{
    succeed("gzip -dc '%s' >core && cp core before", core_of("3.11"));
    ck_assert_int_ne(run("jdpy dump --core core -o core").status, 0);
    succeed("cmp core before");
}
