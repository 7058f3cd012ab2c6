/* jdinfo: what it says of recordings, dumps and maps, alone and together. */
#include "tests/cli/cli.h"

static const cJSON *info(int status, const char *arguments)
{
    run_expecting(status, "jdinfo --json %s > info.json", arguments);
    return json_read("info.json");
}

static void write_jit_recording(const char *path, uint32_t pid)
{
    struct recording *recording = recording_new();
    recording_switch_to(recording, pid, pid);
    struct specimen app = start_jit_app(recording);
    recording->time = START_TIME + SECOND;
    add_samples(recording, 2, UNDER_MAIN(app, app.leaf, IN_SLOT(0)));
    recording_write(recording, path);
}

static void write_dump(const char *path, uint32_t pid, const char *second_name)
{
    struct dump *dump = dump_new(pid);
    dump->wide_tid = true;
    dump_load(dump, START_TIME + 10 * MILLISECOND, SLOT(0), SLOT_SIZE, "py::work:/srv/job.py");
    dump_load(dump, START_TIME + 260 * MILLISECOND, SLOT(1), SLOT_SIZE, second_name);
    dump_write(dump, path);
}

TEST(describes_a_recording)
{
    write_plain_recording();
    const char *output = output_of("jdinfo");
    expect_contains(output, "perf.data: perf recording");
    expect_contains(output, "cpu-clock: 3 samples, 1000 Hz, frame-pointer stacks");
    const cJSON *facts = info(0, "");
    ck_assert_int_eq(json_integer(facts, "schema"), 1);
    ck_assert_int_eq(json_integer(facts, "events.0.samples"), 3);
    ck_assert_int_eq(json_integer(facts, "frames.total"), 9);
    ck_assert_int_eq(json_integer(facts, "frames.resolved"), 9);
    ck_assert_str_eq(json_string(facts, "recordings.0.clock"), "monotonic");
    ck_assert_int_eq(json_integer(facts, "recordings.0.processes.0.pid"), FIRST_PID);
    ck_assert_str_eq(json_string(facts, "recordings.0.processes.0.name"), "app");
    ck_assert_str_eq(json_string(facts, "recordings.0.processes.0.started"), "exec");
    ck_assert_str_eq(json_string(facts, "recordings.0.modules.0.status"), "found");
}

TEST(cuts_long_lists_and_keeps_what_matters)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_mapping(recording,
                (struct recorded_mapping){.path = "/gone/lib.so", .start = JIT_BASE, .size = 4096});
    for (uint32_t i = 1; i <= 20; i++)
        add_fork(recording, FIRST_PID + i, FIRST_PID + i);
    recording_switch_to(recording, FIRST_PID + 20, FIRST_PID + 20);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    recording_write(recording, "perf.data");
    const char *output = output_of("jdinfo");
    expect_contains(output, text("%d", FIRST_PID + 20));
    expect_contains(output, "more, which -v shows");
    ck_assert_int_eq(count_occurrences(output_of("jdinfo -v"), text("fork of %d", FIRST_PID)), 20);
    ck_assert_str_eq(json_string(info(0, ""), "recordings.0.modules.1.status"), "missing");
}

TEST(a_recording_without_samples_is_a_warning)
{
    struct recording *recording = recording_new();
    start_app(recording);
    recording_write(recording, "perf.data");
    const cJSON *facts = info(0, "");
    ck_assert_str_eq(warning_codes(facts), "no-samples");
    ck_assert_int_eq(json_integer(facts, "events.0.samples"), 0);
    run_expecting(3, "jdinfo --strict");
}

TEST(describes_a_dump_alone)
{
    write_dump("a.dump", FIRST_PID, "idle");
    expect_contains(output_of("jdinfo a.dump"), "0.250000 s, from 1000.010000");
    const cJSON *facts = info(0, "a.dump");
    ck_assert_int_eq(json_integer(facts, "jit.0.pid"), FIRST_PID);
    ck_assert_str_eq(json_string(facts, "jit.0.layout"), "wide-tid");
    ck_assert_str_eq(json_string(facts, "jit.0.byte_order"), "little-endian");
    ck_assert_int_eq(json_integer(facts, "jit.0.loads"), 2);
    succeed("truncate -s -5 a.dump");
    facts = info(0, "a.dump");
    ck_assert_str_eq(warning_codes(facts), "jitdump-truncated");
    ck_assert_int_gt(json_integer(facts, "jit.0.damage.cut_bytes"), 0);
}

TEST(describes_a_map_alone)
{
    write_text("perf-77.map", "1000 40 one\n1020 40 two\n2000 10 three\n1060 10 four\n");
    const cJSON *facts = info(0, "--records perf-77.map");
    ck_assert_int_eq(json_integer(facts, "jit.0.pid"), 77);
    ck_assert_int_eq(json_integer(facts, "jit.0.loads"), 4);
    ck_assert_int_eq(json_integer(facts, "jit.0.overlaps"), 1);
    ck_assert_str_eq(json_string(facts, "records.2.address"), "0x2000");
    ck_assert_int_eq(json_integer(facts, "records.2.size"), 16);
}

TEST(lists_records_as_plain_text)
{
    write_dump("a.dump", FIRST_PID, "red\x1b[31m\n\xff");
    const char *output = output_of("jdinfo --records a.dump");
    expect_contains(output, "address=0x7f0000000000 size=64");
    expect_contains(output, "py::work:/srv/job.py\n");
    expect_lacks(output, "\x1b");
    expect_lacks(output, "\xff");
    const cJSON *facts = info(0, "--records a.dump");
    ck_assert_int_eq(json_length(facts, "records"), 2);
    ck_assert_str_eq(json_string(facts, "records.1.time"), "1000260000000");
    write_plain_recording();
    run_expecting(2, "jdinfo --records");
}

TEST(gives_each_recording_its_own_dump)
{
    write_jit_recording("a.data", FIRST_PID);
    write_jit_recording("b.data", FIRST_PID + 1);
    write_dump("a.dump", FIRST_PID, "idle");
    write_dump("b.dump", FIRST_PID + 1, "idle");
    const cJSON *facts = info(0, "a.dump b.dump a.data b.data");
    ck_assert_str_eq(warning_codes(facts), "");
    ck_assert_int_eq(json_length(facts, "jit"), 2);
    ck_assert_str_eq(json_string(facts, "jit.0.recording"), "a.data");
    ck_assert_str_eq(json_string(facts, "jit.1.recording"), "b.data");
    ck_assert_str_eq(json_string(facts, "recordings.1.processes.0.jitdump"), "b.dump");
    ck_assert_int_eq(json_integer(facts, "frames.resolved"), 16);
}

TEST(says_why_a_dump_was_refused)
{
    write_plain_recording();
    write_dump("a.dump", FIRST_PID + 9, "idle");
    const cJSON *facts = info(0, "a.dump perf.data");
    ck_assert_str_eq(warning_codes(facts), "jit-file-unmatched");
    ck_assert(cJSON_IsFalse(json_at(facts, "jit.0.used")));
    ck_assert_int_eq(json_integer(facts, "jit.0.loads"), 2);
    expect_contains(output_of("jdinfo a.dump perf.data"), "refused");
}

TEST(a_bad_input_does_not_hide_the_others)
{
    write_plain_recording();
    write_text("notes", "not a profile\n");
    succeed("head -c 20 perf.data > cut.data");
    const cJSON *facts = info(1, "absent notes cut.data perf.data");
    ck_assert_int_eq(json_length(facts, "errors"), 3);
    ck_assert_int_eq(json_integer(facts, "samples"), 3);
    ck_assert_str_eq(run_expecting(1, "jdinfo absent cut.data").output, "");
    run_expecting(2, "jdinfo notes perf.data -o notes");
    ck_assert_str_eq(read_file("notes", NULL), "not a profile\n");
}
