/* Names from jitdumps and perf maps: finding them, their layouts and their clocks. */
#include "tests/cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define WORK "py::work:/srv/job.py"
#define WORK_STACK "app;_start;main;" WORK ";specimen_leaf 1\n"

static struct recording *record_work(uint32_t pid)
{
    struct recording *recording = recording_new();
    recording_switch_to(recording, pid, pid);
    struct specimen app = start_jit_app(recording);
    recording->time = START_TIME + SECOND;
    add_sample(recording, UNDER_MAIN(app, app.leaf, IN_SLOT(0)));
    return recording;
}

static struct dump *dump_of(uint32_t pid, bool wide_tid, const char *name)
{
    struct dump *dump = dump_new(pid);
    dump->wide_tid = wide_tid;
    dump_load(dump, START_TIME + 10 * MILLISECOND, SLOT(0), SLOT_SIZE, name);
    dump_load(dump, START_TIME + 11 * MILLISECOND, SLOT(1), SLOT_SIZE, "py::idle:/srv/job.py");
    return dump;
}

/* Runtimes map their dump so that perf records its path. */
static void announce_dump(struct recording *recording, const char *path)
{
    recording->time = START_TIME + 10 * MILLISECOND - MILLISECOND / 5;
    add_mapping(recording, (struct recorded_mapping){.path = path, .start = JIT_BASE - 4096, .size = 4096});
}

static const char *const layouts[] = {"standard", "wide-tid"};

TEST_EACH(reads_a_named_dump_of_either_layout, COUNT_OF(layouts))
{
    dump_write(dump_of(FIRST_PID, _i, WORK), "python.jit.dump");
    expect_lines(fold(record_work(FIRST_PID), "python.jit.dump"), WORK_STACK);
    const cJSON *report = last_report();
    expect_warnings("");
    ck_assert_int_eq(json_length(report, "jit"), 1);
    ck_assert_str_eq(json_string(report, "jit.0.path"), "python.jit.dump");
    ck_assert_str_eq(json_string(report, "jit.0.layout"), layouts[_i]);
    ck_assert_str_eq(json_string(report, "jit.0.clock_offset_ns"), "0");
    ck_assert_int_eq(json_integer(report, "jit.0.pid"), FIRST_PID);
    ck_assert_int_eq(json_integer(report, "jit.0.loads"), 2);
}

TEST_EACH(the_layout_can_be_forced, COUNT_OF(layouts))
{
    struct recording *recording = record_work(FIRST_PID);
    dump_write(dump_of(FIRST_PID, _i, WORK), "dump");
    expect_lines(fold(recording, text("--jit-layout %s dump", layouts[_i])), WORK_STACK);
    expect_lacks(run("jd2fold --jit-layout %s dump perf.data", layouts[!_i]).output, WORK_STACK);
}

TEST(inputs_are_known_by_content_in_any_order)
{
    recording_write(record_work(FIRST_PID), "jit-1.dump");
    dump_write(dump_of(FIRST_PID, false, WORK), "perf.data");
    write_text("profile.json", map_line(0, WORK));
    expect_lines(output_of("jd2fold perf.data jit-1.dump"), WORK_STACK);
    expect_lines(output_of("jd2fold jit-1.dump perf.data"), WORK_STACK);
    expect_lines(output_of("jd2fold profile.json jit-1.dump"), WORK_STACK);
}

TEST(a_path_that_cannot_be_followed_is_not_taken_for_an_absent_dump)
{
    struct recording *recording = record_work(FIRST_PID);
    announce_dump(recording, scratch_path("closed/jit-5000001.dump"));
    fold(recording, "");
    expect_warnings("jit-file-missing");

    ck_assert_int_eq(symlink("closed", "closed"), 0);
    expect_contains(run("jd2fold perf.data").messages, text("cannot be looked at: %s", strerror(ELOOP)));

    dump_write(dump_of(FIRST_PID, false, WORK), text("jit-%u.dump", FIRST_PID));
    expect_lines(output_of("jd2fold perf.data --report report.json"), WORK_STACK);
    expect_warnings("");
}

static void write_jit_file(bool as_map, const char *folder, uint32_t pid, const char *name)
{
    if (as_map)
        write_text(text("%s/perf-%u.map", folder, pid), map_line(0, name));
    else
        dump_write(dump_of(pid, false, name), text("%s/jit-%u.dump", folder, pid));
}

TEST_EACH(finds_dumps_and_maps_beside_the_recording, 2)
{
    succeed("mkdir moved");
    recording_write(record_work(FIRST_PID), "moved/perf.data");
    write_jit_file(_i, "moved", FIRST_PID, WORK);
    expect_lines(output_of("jd2fold moved/perf.data"), WORK_STACK);
}

TEST_EACH(finds_dumps_and_maps_in_the_jit_folder, 2)
{
    struct recording *recording = record_work(FIRST_PID);
    succeed("mkdir elsewhere");
    write_jit_file(_i, "elsewhere", FIRST_PID, WORK);
    expect_lacks(fold(recording, ""), WORK);
    expect_lines(fold(recording, "--jit-dir elsewhere"), WORK_STACK);
}

/* Tests that run meanwhile look in /tmp too, so this one's code is where theirs is not. */
TEST_EACH(finds_dumps_and_maps_in_tmp, 2)
{
    uint32_t pid = 2 * FIRST_PID + (uint32_t)getpid();
    uint64_t address = JIT_BASE / 2 + pid * JIT_SIZE;
    struct recording *recording = recording_new();
    recording_switch_to(recording, pid, pid);
    struct specimen app = start_app(recording);
    add_anonymous_mapping(recording, address, JIT_SIZE);
    struct dump *dump = dump_new(pid);
    dump_load(dump, recording->time, address, SLOT_SIZE, WORK);
    add_sample(recording, UNDER_MAIN(app, address));
    recording_write(recording, "perf.data");
    const char *path = _i ? text("/tmp/perf-%u.map", pid) : text("/tmp/jit-%u.dump", pid);
    if (_i)
        write_text(path, text("%" PRIx64 " %x %s\n", address, SLOT_SIZE, WORK));
    else
        dump_write(dump, path);
    struct outcome outcome = run("jd2fold");
    remove(path);
    expect_lines(outcome.output, "app;_start;main;" WORK " 1\n");
}

TEST(finds_a_dump_by_its_mapping)
{
    struct recording *recording = record_work(FIRST_PID);
    succeed("mkdir elsewhere");
    write_jit_file(false, "elsewhere", FIRST_PID, WORK);
    announce_dump(recording, scratch_path("elsewhere/jit-5000001.dump"));
    expect_lines(fold(recording, ""), WORK_STACK);
    expect_warnings("");
}

TEST(a_named_dump_wins_over_a_found_one)
{
    write_jit_file(false, ".", FIRST_PID, "py::found:/srv/job.py");
    dump_write(dump_of(FIRST_PID, false, WORK), "named");
    expect_lines(fold(record_work(FIRST_PID), "named"), WORK_STACK);
}

TEST(a_named_map_wins_over_a_found_one)
{
    write_jit_file(true, ".", FIRST_PID, "py::found:/srv/job.py");
    write_text("named", map_line(0, WORK));
    expect_lines(fold(record_work(FIRST_PID), "named"), WORK_STACK);
}

TEST(an_announced_dump_that_is_gone_is_reported)
{
    struct recording *recording = record_work(FIRST_PID);
    announce_dump(recording, "/nowhere/jit-5000001.dump");
    expect_lacks(fold(recording, ""), "py::");
    expect_contains(warning_message(last_report(), "jit-file-missing"), "jit-5000001.dump");
}

TEST(a_dump_of_other_addresses_is_refused)
{
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME, JIT_BASE + 2 * JIT_SIZE, SLOT_SIZE, WORK);
    dump_write(dump, "stale.dump");
    expect_lacks(fold(record_work(FIRST_PID), "stale.dump"), "py::");
    expect_contains(warning_message(last_report(), "jit-file-stale"), "stale.dump");
}

TEST(a_cut_dump_keeps_its_whole_records)
{
    struct dump *dump = dump_of(FIRST_PID, false, WORK);
    dump->bytes.size -= SLOT_SIZE + 5;
    dump_write(dump, "dump");
    expect_lines(fold(record_work(FIRST_PID), "dump"), WORK_STACK);
    expect_warnings("jitdump-truncated");
    ck_assert_int_eq(json_integer(last_report(), "jit.0.loads"), 1);
}

TEST_EACH(the_byte_after_a_function_is_not_in_it, 2)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    recording->time = START_TIME + SECOND;
    add_sample(recording, UNDER_MAIN(app, SLOT(0)));
    add_sample(recording, UNDER_MAIN(app, SLOT(0) + SLOT_SIZE - 1));
    add_sample(recording, UNDER_MAIN(app, SLOT(0) + SLOT_SIZE));
    write_jit_file(_i, ".", FIRST_PID, WORK);
    expect_contains(fold(recording, ""), ";" WORK " 2\n");
}

TEST(two_processes_keep_their_own_names_for_one_address)
{
    struct recording *recording = record_work(FIRST_PID);
    recording_switch_to(recording, FIRST_PID + 1, FIRST_PID + 1);
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    dump_write(dump_of(FIRST_PID, false, WORK), "first");
    dump_write(dump_of(FIRST_PID + 1, false, "py::rest:/srv/job.py"), "second");
    expect_lines(fold(recording, "second first"), WORK_STACK "app;_start;main;py::rest:/srv/job.py 1\n");
}

/* One address holds `early` for 30 samples and then `late` for 70, with the dump's clock shifted. */
static struct recording *record_reuse(int64_t shift, bool wide_tid)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    dump->clock_shift = shift;
    dump->wide_tid = wide_tid;
    announce_dump(recording, "/nowhere/jit-5000001.dump");
    recording->tick = 10 * MILLISECOND;
    for (int i = 0; i < 2; i++) {
        recording->time = START_TIME + 10 * MILLISECOND + i * SECOND;
        dump_load(dump, recording->time, SLOT(0), SLOT_SIZE, i == 0 ? "early" : "late");
        recording->time += recording->tick;
        add_samples(recording, i == 0 ? 30 : 70, UNDER_MAIN(app, IN_SLOT(0)));
    }
    dump_write(dump, "dump");
    return recording;
}

#define REUSE_STACKS "app;_start;main;early 30\napp;_start;main;late 70\n"

static const int64_t shifts[] = {0, 3 * DAY, 200 * DAY, -900 * (int64_t)SECOND, 2 * (int64_t)SECOND};

TEST_EACH(time_decides_a_reused_address_on_any_clock, 2 * COUNT_OF(shifts))
{
    int64_t shift = shifts[_i / 2];
    expect_lines(fold(record_reuse(shift, _i % 2), "dump"), REUSE_STACKS);
    int64_t offset = strtoll(json_string(last_report(), "jit.0.clock_offset_ns"), NULL, 10);
    ck_assert_int_le(llabs(offset + shift), 10 * MILLISECOND);
}

TEST(the_clock_offset_can_be_forced)
{
    struct recording *recording = record_reuse(3 * DAY, false);
    expect_lines(fold(recording, "--clock-offset -259200000000000 dump"), REUSE_STACKS);
    ck_assert_str_eq(json_string(last_report(), "jit.0.clock_offset_ns"), "-259200000000000");
    expect_lines(fold(recording, "--clock-offset -259205000000000 dump"), "app;_start;main;late 100\n");
}

TEST(an_address_used_once_needs_no_clock)
{
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME + 3 * DAY, SLOT(0), SLOT_SIZE, WORK);
    dump_write(dump, "dump");
    expect_lines(fold(record_work(FIRST_PID), "dump"), WORK_STACK);
}
