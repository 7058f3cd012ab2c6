/* Which process a JIT name belongs to, and when it is lost or only a guess. */
#include "tests/cli/cli.h"

#include <stdio.h>

#define SECOND_PID (FIRST_PID + 1)
#define THIRD_PID (FIRST_PID + 2)
#define IN_JIT(name) "app;_start;main;" name " "

enum {
    FLAGS_OFFSET = 32,
    TICKS_PER_NANOSECOND = 3,
};

static void sample_slot(struct recording *recording, const struct specimen *app, unsigned slot, int count)
{
    add_samples(recording, count, UNDER_MAIN(*app, IN_SLOT(slot)));
}

static void write_one_load(uint32_t pid, uint64_t time, unsigned slot, const char *name, const char *path)
{
    struct dump *dump = dump_new(pid);
    dump_load(dump, time, SLOT(slot), SLOT_SIZE, name);
    dump_write(dump, path);
}

/* The parent loads slot 0, forks twice, and then all three run slots 0 and 1: once, twice and four times. */
static struct recording *record_family(void)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    recording->time = START_TIME + SECOND;
    add_fork(recording, SECOND_PID, SECOND_PID);
    add_fork(recording, THIRD_PID, THIRD_PID);
    recording->time = START_TIME + 3 * SECOND;
    for (uint32_t i = 0; i < 3; i++) {
        recording_switch_to(recording, FIRST_PID + i, FIRST_PID + i);
        sample_slot(recording, &app, 0, 1 << i);
        sample_slot(recording, &app, 1, 1 << i);
    }
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME + SECOND / 2, SLOT(0), SLOT_SIZE, "before");
    dump_load(dump, START_TIME + 2 * SECOND, SLOT(1), SLOT_SIZE, "parents");
    dump_write(dump, "parent.dump");
    return recording;
}

TEST(children_inherit_code_as_of_the_fork_and_siblings_share_none)
{
    write_one_load(SECOND_PID, START_TIME + 2 * SECOND, 1, "firsts", "first.dump");
    expect_lines(
        fold(record_family(), "parent.dump first.dump"),
        IN_JIT("[unknown]") "4\n" IN_JIT("before") "7\n" IN_JIT("firsts") "2\n" IN_JIT("parents") "1\n");
    expect_warnings("jit-file-missing");
}

TEST(children_that_write_to_their_parents_dump_keep_their_own_names)
{
    struct recording *recording = record_family();
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME + SECOND / 2, SLOT(0), SLOT_SIZE, "before");
    for (uint32_t i = 0; i < 3; i++) {
        dump->pid = FIRST_PID + i;
        dump_load(dump, START_TIME + 2 * SECOND + i, SLOT(1), SLOT_SIZE,
                  (const char *[]){"parents", "firsts", "seconds"}[i]);
    }
    dump_write(dump, "shared.dump");
    expect_lines(fold(recording, "shared.dump"), IN_JIT("before") "7\n" IN_JIT("firsts") "2\n" IN_JIT(
                                                     "parents") "1\n" IN_JIT("seconds") "4\n");
    expect_warnings("");
    ck_assert_int_eq(json_length(last_report(), "jit"), 1);
    succeed("jdpack perf.data shared.dump -o bundle.tar");
    expect_contains(output_of("tar -xOf bundle.tar jd2ff-bundle.json"), text("\"%d\"", FIRST_PID));
    expect_contains(output_of("jd2fold bundle.tar"), IN_JIT("seconds") "4\n");
}

TEST(a_childs_empty_dump_labels_its_code_as_lost)
{
    write_one_load(SECOND_PID, START_TIME + 2 * SECOND, 1, "firsts", "first.dump");
    write_file("jit-5000003.dump", "", 0);
    expect_contains(fold(record_family(), "parent.dump first.dump jit-5000003.dump"),
                    IN_JIT("[JIT name lost]") "4\n");
    expect_warnings("jitdump-truncated");
    expect_contains(warning_message(last_report(), "jitdump-truncated"), "-X perf");
    ck_assert_int_eq(
        json_integer(last_report(), "frames.total") - json_integer(last_report(), "frames.resolved"), 4);
}

static void write_map(const char *path, const char *first_line, const char *second_line)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s%s", first_line, second_line);
    fclose(file);
}

TEST(a_parents_map_is_only_a_guess_for_a_child_without_one)
{
    write_map("perf-5000001.map", map_line(0, "before"), map_line(1, "parents"));
    write_map("perf-5000002.map", map_line(1, "firsts"), "");
    expect_lines(fold(record_family(), ""),
                 IN_JIT("before") "7\n" IN_JIT("firsts") "2\n" IN_JIT("parents") "5\n");
    expect_contains(warning_message(last_report(), "jit-address-ambiguous"), "10 of 14 samples");
}

TEST(a_map_with_two_names_for_an_address_gives_the_later_and_a_warning)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    sample_slot(recording, &app, 0, 3);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    write_map("perf-5000001.map", map_line(0, "earlier"), map_line(0, "later"));
    expect_contains(fold(recording, ""), IN_JIT("later") "3\n");
    expect_contains(warning_message(last_report(), "jit-address-ambiguous"), "3 of 4 samples");
}

TEST(an_exec_starts_without_the_old_programs_jit_code)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    sample_slot(recording, &app, 0, 1);
    start_app(recording);
    add_anonymous_mapping(recording, JIT_BASE + 4 * JIT_SIZE, JIT_SIZE);
    add_samples(recording, 2, CHAIN(IN_SLOT(0)));
    write_one_load(FIRST_PID, START_TIME, 0, "old", "old.dump");
    expect_lines(fold(recording, "old.dump"), "app;[unknown] 2\n" IN_JIT("old") "1\n");
}

TEST(two_containers_with_one_inner_pid_are_told_apart_by_address)
{
    struct recording *recording = recording_new();
    for (uint32_t i = 0; i < 2; i++) {
        recording_switch_to(recording, FIRST_PID + i, FIRST_PID + i);
        struct specimen app = start_app(recording);
        add_anonymous_mapping(recording, SLOT(64 * i), 4096);
        add_mapping(recording,
                    (struct recorded_mapping){.path = "/container/jit-7.dump", .start = 4096, .size = 4096});
        write_one_load(7, recording->time, 64 * i, i ? "in_second" : "in_first", i ? "b.dump" : "a.dump");
        sample_slot(recording, &app, 64 * i, (int)i + 1);
    }
    expect_lines(fold(recording, "b.dump a.dump"), IN_JIT("in_first") "1\n" IN_JIT("in_second") "2\n");
    expect_warnings("");
    ck_assert_int_eq(json_integer(last_report(), "jit.0.pid"), SECOND_PID);
}

TEST(a_childs_samples_in_inherited_code_do_not_move_its_clock)
{
    struct recording *recording = record_family();
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    write_one_load(THIRD_PID, recording->time + SECOND, 0, "overwritten", "child.dump");
    recording->time += 2 * SECOND;
    sample_slot(recording, &app, 0, 1);
    const char *stacks = fold(recording, "parent.dump child.dump");
    expect_contains(stacks, IN_JIT("before") "7\n");
    expect_contains(stacks, IN_JIT("overwritten") "1\n");
}

/* The recording is from another machine and has no TIME_CONV, so only the samples give the rate. */
TEST(the_tick_rate_follows_from_when_code_first_runs)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    recording->tick = 1000;
    add_mapping(recording,
                (struct recorded_mapping){.path = "/gone/jit-5000001.dump", .start = 4096, .size = 4096});
    struct dump *dump = dump_new(FIRST_PID);
    bytes_patch(&dump->bytes, FLAGS_OFFSET, 1, sizeof(uint64_t));
    recording->tick = MILLISECOND;
    for (unsigned round = 0; round < 6; round++) {
        dump_load(dump, recording->time * TICKS_PER_NANOSECOND + 77 * SECOND, SLOT(round / 2), SLOT_SIZE,
                  round % 2 ? "odd" : "even");
        sample_slot(recording, &app, round / 2, round % 2 ? 30 : 10);
        recording->time += 3 * MILLISECOND;
    }
    dump_write(dump, "ticks.dump");
    expect_lines(fold(recording, "ticks.dump"), IN_JIT("even") "30\n" IN_JIT("odd") "90\n");
}

/* Each generation loads a slot of its own, and overwrites slot 0 once it has forked. */
TEST(a_long_line_of_forks_inherits_code_as_of_each_fork)
{
    const uint32_t generations = 1500;
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_anonymous_mapping(recording, JIT_BASE, SLOT(generations + 1) - JIT_BASE);
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, recording->time, SLOT(0), SLOT_SIZE, "founders");
    for (uint32_t i = 1; i <= generations; i++) {
        dump_load(dump, recording->time, SLOT(i), SLOT_SIZE, text("f%u", i));
        recording->time += MILLISECOND;
        add_fork(recording, FIRST_PID + i, FIRST_PID + i);
        recording->time += MILLISECOND;
        dump_load(dump, recording->time, SLOT(0), SLOT_SIZE, "too_late");
        dump->pid = FIRST_PID + i;
        recording_switch_to(recording, dump->pid, dump->pid);
    }
    for (unsigned slot = 0; slot <= generations; slot += 500)
        sample_slot(recording, &app, slot, 1);
    dump_write(dump, "shared.dump");
    expect_lines(fold(recording, "shared.dump --clock-offset 0"),
                 IN_JIT("f1000") "1\n" IN_JIT("f1500") "1\n" IN_JIT("f500") "1\n" IN_JIT("founders") "1\n");
    expect_warnings("");
}
