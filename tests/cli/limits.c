/* Inputs at and past the limits of docs/limits.md, and ones that repeat something very often. Work that grew
 * with the square of those counts would outlast the runner's timeout. */
#include "tests/cli/cli.h"

#include <string.h>

enum {
    VERY_MANY = 300000,
};

static const char *letters(size_t count)
{
    return memset(keep(calloc(count + 1, 1)), 'n', count);
}

TEST(a_name_past_the_limit_is_cut_and_marked)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    add_samples(recording, 2, UNDER_MAIN(app, IN_SLOT(1)));
    write_text("perf-5000001.map", text("%s%s", map_line(0, letters(65536)), map_line(1, letters(65537))));
    const char *expected =
        text("app;_start;main;%s... 2\napp;_start;main;%s 1\n", letters(65533), letters(65536));
    ck_assert(strcmp(fold(recording, ""), expected) == 0);
}

static const char *fold_with_leaf_named(const char *name)
{
    write_plain_recording();
    write_text("names", text("specimen_leaf %s\n", name));
    succeed("objcopy --redefine-syms names app && objcopy --remove-section .dynsym app 2>/dev/null");
    return output_of("jd2fold");
}

TEST(a_symbol_past_the_limit_is_cut_and_marked)
{
    ck_assert(
        strcmp(fold_with_leaf_named(letters(70000)), text("app;_start;main;%s... 3\n", letters(65533))) == 0);
}

/* Each argument is a pair of the one before, so the last would take 2^34 words. */
TEST(a_name_that_expands_without_end_stays_mangled)
{
    const char *name = "_Z1fI1pIiiE";
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        name = text("%sS0_IS%c_S%c_E", name, *digit, *digit);
    name = text("%sEvv", name);
    expect_contains(fold_with_leaf_named(name), name);
}

static struct recording *chain_of_forks(unsigned length)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    for (uint32_t pid = FIRST_PID + 1; pid <= FIRST_PID + length; pid++) {
        add_fork(recording, pid, pid);
        recording_switch_to(recording, pid, pid);
        add_sample(recording, UNDER_MAIN(app, app.leaf));
    }
    return recording;
}

TEST(forks_inherit_through_any_number_of_generations)
{
    expect_lines(fold(chain_of_forks(5000), "--allow forks-too-deep"),
                 "app;_start;main;specimen_leaf 5000\n");
    expect_warnings("");
}

TEST(very_many_programs_with_one_pid)
{
    struct recording *recording = recording_new();
    for (unsigned i = 0; i < VERY_MANY; i++)
        add_exec(recording, "earlier");
    struct specimen app = start_app(recording);
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), PLAIN_STACKS);
}

TEST(very_many_files_with_one_path)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    for (unsigned i = 1; i <= VERY_MANY; i++)
        add_mapping(recording, (struct recorded_mapping){"/absent", JIT_BASE, JIT_SIZE, .inode = i});
    add_samples(recording, 3, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), PLAIN_STACKS);
}

TEST(very_many_loads_at_one_address)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    struct dump *dump = dump_new(FIRST_PID);
    for (unsigned i = 0; i < VERY_MANY; i++) {
        dump_load(dump, recording->time - 1, SLOT(0), 8, i % 2 ? "odd" : "even");
        add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    }
    dump_write(dump, "jit-5000001.dump");
    expect_lines(fold(recording, ""), "app;_start;main;even 150000\napp;_start;main;odd 150000\n");
}

/* In the pipe form, with one sample of each. */
static void write_events(uint64_t count)
{
    enum {
        RECORD_ATTRIBUTES = 64
    };
    struct bytes file = {0};
    bytes_append(&file, "PERFILE2", 8);
    bytes_u64(&file, 16);
    for (uint64_t id = 1; id <= count; id++) {
        struct perf_event_attr event = {.type = PERF_TYPE_RAW,
                                        .size = sizeof event,
                                        .config = id,
                                        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP};
        struct perf_event_header header = {RECORD_ATTRIBUTES, 0, sizeof header + sizeof event + sizeof id};
        bytes_append(&file, &header, sizeof header);
        bytes_append(&file, &event, sizeof event);
        bytes_u64(&file, id);
    }
    for (uint64_t id = 1; id <= count; id++) {
        struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                                           sizeof header + 2 * sizeof id};
        bytes_append(&file, &header, sizeof header);
        bytes_u64(&file, id);
        bytes_u64(&file, JIT_BASE);
    }
    write_file("perf.data", file.data, file.size);
}

TEST(events_are_read_up_to_the_limit)
{
    write_events(16384);
    succeed("jd2ff --report report.json");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 16384);
    const char *messages = succeed("jd2fold --report report.json").messages;
    ck_assert_uint_lt(strlen(messages) + strlen(run_expecting(1, "jd2fold --event absent").messages), 4096);
    write_events(16385);
    expect_contains(run_expecting(1, "jd2ff").messages, "more than 16384 events");
}

TEST(jdfix_fills_in_only_so_much_absent_code)
{
    enum {
        CODE_SIZE_OFFSET = 40,
        CLAIMED_SIZE = 60 << 20
    };
    struct dump *dump = dump_new(FIRST_PID);
    for (uint64_t i = 0; i < 20; i++) {
        size_t start = dump->bytes.size;
        dump_load(dump, START_TIME + i, JIT_BASE + i * CLAIMED_SIZE, 0, "absent");
        bytes_patch(&dump->bytes, start + CODE_SIZE_OFFSET, CLAIMED_SIZE, sizeof(uint64_t));
    }
    dump_write(dump, "in.dump");
    expect_contains(run_expecting(1, "ulimit -f 100; jdfix in.dump -o out.dump").messages,
                    "too many to fill in");
    ck_assert_int_eq(count_occurrences(output_of("jdfix --map in.dump -o -"), " absent\n"), 20);
}
