/* jdfix gives the bytes that a faultless runtime would have written. */
#include "tests/cli/cli.h"

#define LOAD_TIME (START_TIME + 10 * MILLISECOND)

static struct dump *two_functions(uint32_t pid, bool wide_tid, int64_t clock_shift)
{
    struct dump *dump = dump_new(pid);
    dump->wide_tid = wide_tid;
    dump->clock_shift = clock_shift;
    dump_load(dump, LOAD_TIME, SLOT(0), SLOT_SIZE, "first");
    dump_load(dump, LOAD_TIME + MILLISECOND, SLOT(1), SLOT_SIZE, "two\nlines");
    return dump;
}

/* A record of 64-bit fields after the ids: a move, or a load that lacks its code. */
static void add_record(struct dump *dump, uint32_t type, uint64_t time, const uint64_t fields[5])
{
    bytes_u32(&dump->bytes, type);
    bytes_u32(&dump->bytes, 64);
    bytes_u64(&dump->bytes, time);
    bytes_u32(&dump->bytes, dump->pid);
    bytes_u32(&dump->bytes, dump->pid);
    for (int i = 0; i < 5; i++)
        bytes_u64(&dump->bytes, fields[i]);
}

static void write_recording(void)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    recording->time = START_TIME + SECOND;
    add_sample(recording, UNDER_MAIN(app, IN_SLOT(0)));
    recording_write(recording, "perf.data");
}

TEST(mends_the_layout_the_clock_and_the_tail)
{
    struct dump *faulty = two_functions(FIRST_PID, true, 3 * DAY);
    dump_load(faulty, LOAD_TIME + SECOND, SLOT(2), SLOT_SIZE, "cut");
    faulty->bytes.size -= 9;
    dump_write(faulty, "faulty");
    dump_write(two_functions(FIRST_PID, false, 0), "sound");
    run_expecting(3, "jdfix faulty -o fixed --clock-offset %" PRId64 " --strict --report report.json",
                  -3 * DAY);
    succeed("cmp fixed sound");
    expect_warnings("jitdump-truncated");
    ck_assert_str_eq(json_string(last_report(), "jit.0.layout"), "wide-tid");
}

TEST(takes_the_clock_from_the_recording)
{
    write_recording();
    dump_write(two_functions(FIRST_PID, true, 3 * DAY), "faulty");
    succeed("jdfix faulty perf.data -o fixed");
    expect_lines(output_of("jd2fold --clock-offset 0 --jit-layout standard fixed perf.data"),
                 "app;_start;main;first 1\n");
}

TEST(refuses_the_dump_of_another_run)
{
    write_recording();
    struct dump *dump = dump_new(FIRST_PID + 9);
    dump_load(dump, LOAD_TIME, JIT_BASE / 2, SLOT_SIZE, "elsewhere");
    dump_write(dump, "other");
    expect_contains(run_expecting(1, "jdfix other perf.data -o fixed").messages, "belongs to no process");
    ck_assert(!file_exists("fixed"));
}

TEST(fills_in_absent_code)
{
    struct dump *dump = dump_new(FIRST_PID);
    add_record(dump, 0, LOAD_TIME, (uint64_t[]){SLOT(0), SLOT(0), SLOT_SIZE, 1, 'f'});
    dump_write(dump, "bare");
    size_t size;
    succeed("jdfix bare -o fixed");
    read_file("fixed", &size);
    ck_assert_uint_eq(size, 40 + 56 + sizeof "f" + SLOT_SIZE);
}

TEST(a_map_has_moved_code_at_its_last_address)
{
    struct dump *dump = two_functions(FIRST_PID, false, 0);
    dump_write(dump, "still");
    add_record(dump, 1, LOAD_TIME + SECOND, (uint64_t[]){SLOT(5), SLOT(0), SLOT(5), SLOT_SIZE, 1});
    dump_write(dump, "moved");
    ck_assert_str_eq(output_of("jdfix --map --strict still -o -"),
                     "7f0000000000 40 first\n7f0000000100 40 two lines\n");
    ck_assert_str_eq(output_of("jdfix --map moved -o - --report report.json"),
                     "7f0000000100 40 two lines\n7f0000000500 40 first\n");
    expect_warnings("map-loses-times");
    succeed("jdfix moved -o fixed && cmp moved fixed");
}

TEST(wants_one_dump_and_an_output)
{
    write_recording();
    dump_write(two_functions(FIRST_PID, true, 0), "dump");
    run_expecting(2, "jdfix dump");
    run_expecting(2, "jdfix perf.data -o fixed");
    run_expecting(2, "jdfix dump -o dump");
    expect_contains(run_expecting(1, "jdfix --jit-layout standard dump -o fixed").messages, "--jit-layout");
}
