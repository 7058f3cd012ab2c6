/* jd2fold's text, and the flags that it shares with stackcollapse-perf.pl. */
#include "tests/cli/cli.h"

static const struct {
    const char *options;
    const char *line;
} annotations[] = {
    {"", "app;_start;main;compiled;specimen_leaf;enter_system_call 1\n"},
    {"--pid", "app-5000001;_start;main;compiled;specimen_leaf;enter_system_call 1\n"},
    {"--tid", "app-5000001/5000002;_start;main;compiled;specimen_leaf;enter_system_call 1\n"},
    {"--pid --tid", "app-5000001/5000002;_start;main;compiled;specimen_leaf;enter_system_call 1\n"},
    {"--kernel", "app;_start;main;compiled;specimen_leaf;enter_system_call_[k] 1\n"},
    {"--jit", "app;_start;main;compiled_[j];specimen_leaf;enter_system_call 1\n"},
    {"--all", "app;_start;main;compiled_[j];specimen_leaf;enter_system_call_[k] 1\n"},
};

TEST_EACH(annotates_as_stackcollapse_does, COUNT_OF(annotations))
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_jit_app(recording);
    add_fork(recording, FIRST_PID, FIRST_PID + 1);
    recording->tid = FIRST_PID + 1;
    add_sample(recording, UNDER_MAIN(app, IN_SYSTEM_CALL, app.leaf, IN_SLOT(0)));
    write_text("map", map_line(0, "compiled"));
    expect_lines(fold(recording, text("--kallsyms kallsyms map %s", annotations[_i].options)),
                 annotations[_i].line);
}

TEST(unnamed_frames_merge_unless_addresses_are_asked_for)
{
    struct recording *recording = recording_new();
    struct specimen app = specimen_install("stripped", "app", SPECIMEN_BASE);
    add_exec(recording, "app");
    add_specimen(recording, &app);
    for (uint64_t i = 0; i < 2; i++) {
        add_sample(recording, UNDER_MAIN(app, app.private + i));
        add_sample(recording, UNDER_MAIN(app, 0xabc000 + i));
    }
    expect_lines(fold(recording, ""), "app;_start;main;[app] 2\napp;_start;main;[unknown] 2\n");

    uint64_t offset = app.private - app.bias;
    expect_lines(fold(recording, "--addrs"), text("app;_start;main;[app <%" PRIx64 ">] 1\n"
                                                  "app;_start;main;[app <%" PRIx64 ">] 1\n"
                                                  "app;_start;main;[unknown <abc000>] 1\n"
                                                  "app;_start;main;[unknown <abc001>] 1\n",
                                                  offset, offset + 1));
}

TEST(equal_stacks_of_different_threads_and_addresses_are_one_line)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_fork(recording, FIRST_PID, FIRST_PID + 1);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    add_sample(recording, UNDER_MAIN(app, app.leaf + 1));
    recording->tid = FIRST_PID + 1;
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    ck_assert_str_eq(fold(recording, ""), PLAIN_STACKS);
}

static const struct {
    const char *name;
    const char *shown;
} spellings[] = {
    {"py::Table.sort.<locals>.key:/srv/a b.py", "py::Table.sort.<locals>.key:/srv/a b.py"},
    {"py::f:/srv/a;b.py", "py::f:/srv/a:b.py"},
    {"py::größe:/srv/日本 (copy).py", "py::größe:/srv/日本 (copy).py"},
    {"JS:*work /srv/a.js:3:14", "JS:work /srv/a.js:3:14"},
    {"JS:~work /srv/a.js:3:14", "JS:work /srv/a.js:3:14"},
    {"engine::step(int, char const*)", "engine::step"},
};

TEST_EACH(spells_jit_names, COUNT_OF(spellings))
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    write_text("map", map_line(0, spellings[_i].name));
    expect_lines(fold(recording, "map"), text("app;_start;main;%s 1\n", spellings[_i].shown));
}

TEST(a_thread_name_is_one_word_and_one_frame)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_rename(recording, "my pool;1");
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), "my_pool:1;_start;main;specimen_leaf 1\n");
}
