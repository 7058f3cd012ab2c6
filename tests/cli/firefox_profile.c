/* What jd2ff tells the Firefox Profiler about functions, libraries and threads. */
#include "tests/cli/cli.h"

#define TOLERANCE 0.01

static struct recording *record_every_kind(void)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SYSTEM_CALL, app.leaf, IN_SLOT(2), IN_SLOT(1), IN_SLOT(0)));
    write_text("map", text("%s%s%s", map_line(0, "py::Job.run:/srv/job.py"),
                           map_line(1, "JS:*render /srv/page.js:3:14"), map_line(2, "compiled_loop")));
    return recording;
}

static const struct {
    const char *name;
    const char *category;
    const char *source;
} kinds[] = {
    {"Job.run", "Python", "/srv/job.py"},  {"render", "JavaScript", "/srv/page.js"},
    {"compiled_loop", "JIT", NULL},        {"specimen_leaf", "Native", NULL},
    {"enter_system_call", "Kernel", NULL},
};

TEST_EACH(functions_have_a_category_and_scripts_a_source, COUNT_OF(kinds))
{
    const cJSON *profile = convert(record_every_kind(), "--kallsyms kallsyms map");
    int function = firefox_function(profile, kinds[_i].name);
    ck_assert_str_eq(firefox_category(profile, function), kinds[_i].category);
    bool is_script = cJSON_IsTrue(json_at(profile, "shared.funcTable.isJS.%d", function));
    ck_assert(is_script == (kinds[_i].source != NULL));
    ck_assert(cJSON_IsFalse(json_at(profile, "shared.funcTable.relevantForJS.%d", function)));
    if (is_script)
        ck_assert_str_eq(firefox_source(profile, function), kinds[_i].source);
}

TEST(the_profile_needs_no_symbol_server)
{
    const cJSON *profile = convert(record_every_kind(), "--kallsyms kallsyms map");
    expect_lines(firefox_stacks(profile),
                 "app;_start;main;Job.run;render;compiled_loop;specimen_leaf;enter_system_call 1\n");
    ck_assert(cJSON_IsTrue(json_at(profile, "meta.symbolicated")));
    ck_assert_double_eq_tol(json_number(profile, "meta.interval"), 1, TOLERANCE);
}

TEST(a_native_function_points_to_its_library)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    add_sample(recording, UNDER_MAIN(app, app.leaf + 1));
    const cJSON *profile = convert(recording, "");
    int function = firefox_function(profile, "specimen_leaf");
    int resource = json_integer(profile, "shared.funcTable.resource.%d", function);
    const cJSON *library =
        json_at(profile, "libs.%d", json_integer(profile, "shared.resourceTable.lib.%d", resource));
    const char *build_id = "";
    for (int i = 0; i < BUILD_ID_SIZE; i++)
        build_id = text("%s%02x", build_id, app.build_id[i]);
    ck_assert_str_eq(json_string(library, "name"), "app");
    ck_assert_str_eq(json_string(library, "path"), app.code.path);
    ck_assert_str_eq(json_string(library, "codeId"), build_id);
}

TEST(python_functions_are_told_apart_by_file_and_not_by_address)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(2), IN_SLOT(1), IN_SLOT(0)));
    write_text("map", text("%s%s%s", map_line(0, "py::f:a.py"), map_line(1, "py::f:b.py"),
                           map_line(2, "py::f:a.py")));
    const cJSON *profile = convert(recording, "map");
    expect_lines(firefox_stacks(profile), "app;_start;main;f;f;f 1\n");
    ck_assert_int_eq(json_integer(profile, "shared.funcTable.length"), 4);
}

TEST(unnamed_frames_show_where_they_are)
{
    struct recording *recording = recording_new();
    struct specimen app = specimen_install("stripped", "app", SPECIMEN_BASE);
    add_exec(recording, "app");
    add_specimen(recording, &app);
    add_sample(recording, UNDER_MAIN(app, app.private));
    add_sample(recording, UNDER_MAIN(app, 0xabc000));
    expect_lines(firefox_stacks(convert(recording, "")),
                 text("app;_start;main;app+0x%" PRIx64 " 1\napp;_start;main;0xabc000 1\n",
                      app.private - PAST_PROLOGUE - app.bias));
}

/* A thread or a process that starts 100 ms before its only sample and ends 200 ms after it. */
static const cJSON *convert_short_life(uint32_t pid, uint32_t tid)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    recording->tick = 100 * MILLISECOND;
    recording->time += SECOND;
    add_fork(recording, pid, tid);
    recording_switch_to(recording, pid, tid);
    add_sample(recording, UNDER_MAIN(app, app.middle));
    add_rename(recording, "worker");
    add_exit(recording);
    recording_switch_to(recording, FIRST_PID, FIRST_PID);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    return convert(recording, "");
}

TEST(a_thread_has_its_name_and_lifetime)
{
    const cJSON *profile = convert_short_life(FIRST_PID, FIRST_PID + 1);
    const cJSON *thread = firefox_thread(profile, FIRST_PID + 1);
    double sampled = firefox_sample_time(thread, 0);
    ck_assert_str_eq(json_string(thread, "name"), "worker");
    ck_assert_str_eq(json_string(thread, "processName"), "app");
    ck_assert_str_eq(json_string(thread, "pid"), "5000001");
    ck_assert(cJSON_IsFalse(json_at(thread, "isMainThread")));
    ck_assert(cJSON_IsTrue(json_at(firefox_thread(profile, FIRST_PID), "isMainThread")));
    ck_assert_double_eq_tol(json_number(thread, "registerTime"), sampled - 100, TOLERANCE);
    ck_assert_double_eq_tol(json_number(thread, "unregisterTime"), sampled + 200, TOLERANCE);
    ck_assert(cJSON_IsNull(json_at(thread, "processShutdownTime")));
}

TEST(a_process_has_its_name_and_lifetime)
{
    const cJSON *thread = firefox_thread(convert_short_life(FIRST_PID + 1, FIRST_PID + 1), FIRST_PID + 1);
    double sampled = firefox_sample_time(thread, 0);
    ck_assert_str_eq(json_string(thread, "processName"), "worker");
    ck_assert_str_eq(json_string(thread, "pid"), "5000002");
    ck_assert_double_eq_tol(json_number(thread, "processStartupTime"), sampled - 100, TOLERANCE);
    ck_assert_double_eq_tol(json_number(thread, "processShutdownTime"), sampled + 200, TOLERANCE);
}

TEST(cpu_use_is_the_clock_events_period)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    recording->tick = 4 * MILLISECOND;
    add_samples(recording, 10, UNDER_MAIN(app, app.leaf));
    const cJSON *profile = convert(recording, "");
    ck_assert_str_eq(json_string(profile, "meta.sampleUnits.threadCPUDelta"), "µs");
    for (int i = 1; i < 10; i++)
        ck_assert_int_eq(json_integer(profile, "threads.0.samples.threadCPUDelta.%d", i), 1000);
}
