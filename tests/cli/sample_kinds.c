/* What samples mean: their fields, group reads, hybrid pairs, LBR stacks, switches, losses and throttling. */
#include "tests/cli/cli.h"

#include <stdio.h>

#include "tests/support/recording_layout.h"
#include "tests/support/recording_words.h"

static const char *fold_with_attribute(const struct recording *recording, long offset, uint64_t value,
                                       const char *options)
{
    recording_write(recording, "perf.data");
    set_attribute("perf.data", 0, offset, value);
    return output_of("jd2fold --report report.json %s", options);
}

/* In the order of a sample, each with what it holds when it is not of interest. */
static const struct {
    uint64_t field;
    uint64_t words[4];
    size_t count;
} other_fields[] = {
    {PERF_SAMPLE_ADDR, {1}, 1},
    {PERF_SAMPLE_CPU, {1}, 1},
    {PERF_SAMPLE_PERIOD, {1}, 1},
    {PERF_SAMPLE_READ, {1}, 1},
    {PERF_SAMPLE_CALLCHAIN, {0}, 0},
    {PERF_SAMPLE_RAW, {12, 1}, 2},
    {PERF_SAMPLE_BRANCH_STACK, {1, 2, 3, 4}, 4},
    {PERF_SAMPLE_REGS_USER, {0}, 1},
    {PERF_SAMPLE_WEIGHT, {1}, 1},
    {PERF_SAMPLE_DATA_SRC, {1}, 1},
    {PERF_SAMPLE_PHYS_ADDR, {1}, 1},
};

TEST_EACH(the_call_chain_is_found_among_any_other_fields, 24)
{
    struct recording *recording = recording_new();
    uint32_t chosen = (uint32_t)_i * 2654435761U >> 16;
    recording->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    for (size_t i = 0; i < COUNT_OF(other_fields); i++)
        recording->sample_type |= chosen >> i & 1 ? other_fields[i].field : 0;
    struct specimen app = start_app(recording);
    struct bytes body = {0};
    put_words(&body, WORDS(app.leaf, IDS(recording), recording->time));
    for (size_t i = 0; i < COUNT_OF(other_fields); i++) {
        if (other_fields[i].field == PERF_SAMPLE_CALLCHAIN)
            put_words(&body, WORDS(4, PERF_CONTEXT_USER, app.leaf, app.main, app.start));
        else if (recording->sample_type & other_fields[i].field)
            put_words(&body, (struct chain){other_fields[i].words, other_fields[i].count});
    }
    add_record(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &body);
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n");
    expect_warnings("");
}

TEST(a_group_read_gives_a_sample_for_each_member_that_moved)
{
    static const uint64_t readings[][2] = {{100, 0}, {250, 7}, {300, 7}, {420, 9}};
    struct recording *recording = recording_new();
    recording_add_event(recording, "page-faults", PERF_COUNT_SW_PAGE_FAULTS);
    struct specimen app = start_app(recording);
    recording->sample_type |= PERF_SAMPLE_READ;
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        add_words(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                  WORDS(FIRST_EVENT_ID, app.start, IDS(recording), recording->time, 1, 2, readings[i][0],
                        FIRST_EVENT_ID, readings[i][1], FIRST_EVENT_ID + 1, 0));
    uint64_t format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    expect_lines(fold_with_attribute(recording, READ_FORMAT_OFFSET, format, "--weight period"),
                 "app;_start 420\n");
    ck_assert_int_eq(json_integer(last_report(), "events.0.samples"), 4);
    ck_assert_int_eq(json_integer(last_report(), "events.1.samples"), 2);
    expect_lines(output_of("jd2fold --weight period --event page-faults"), "app;_start 9\n");
}

TEST(a_hybrid_pair_is_one_event_but_in_jdinfo)
{
    struct recording *recording = recording_new();
    recording->events[0].name = "cpu_core/cycles/P";
    recording_add_event(recording, "cpu_atom/cycles/P", PERF_COUNT_SW_CPU_CLOCK);
    struct specimen app = start_app(recording);
    add_samples(recording, 2, CHAIN(app.start));
    recording->event = 1;
    add_samples(recording, 3, CHAIN(app.start));
    expect_lines(firefox_stacks(convert(recording, "")), "app;_start 5\n");
    ck_assert_int_eq(json_length(last_report(), "events"), 1);
    ck_assert_str_eq(json_string(last_report(), "events.0.name"), "cycles:P");
    expect_lines(fold(recording, "--event cycles"), "app;_start 5\n");
    expect_lines(fold(recording, "--event cpu_core/cycles/P"), "app;_start 2\n");
    succeed("jdinfo --json > report.json");
    ck_assert_int_eq(json_integer(last_report(), "events.1.samples"), 3);
}

TEST_EACH(the_processors_call_stack_is_used, 2)
{
    struct recording *recording = recording_new();
    recording->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    struct specimen app = start_app(recording);
    struct bytes body = {0};
    put_words(&body,
              WORDS(app.leaf, IDS(recording), recording->time, 1, 3, PERF_CONTEXT_USER, app.leaf, 0xbad));
    put_words(&body, WORDS(3 - (uint64_t)_i, app.middle, app.leaf, 0, app.main, app.middle, 0, app.start,
                           app.main, 0));
    add_record(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &body);
    expect_lines(fold_with_attribute(recording, BRANCH_TYPE_OFFSET, PERF_SAMPLE_BRANCH_CALL_STACK, ""),
                 _i ? "app;[truncated];main;specimen_middle;specimen_leaf 1\n"
                    : "app;_start;main;specimen_middle;specimen_leaf 1\n");
}

TEST(a_deferred_call_chain_completes_its_sample)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_app(recording);
    add_words(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
              WORDS(IN_SCHEDULER, IDS(recording), recording->time, 1, 4, PERF_CONTEXT_KERNEL, IN_SCHEDULER,
                    CONTEXT_USER_DEFERRED, 77));
    add_words(recording, RECORD_CALLCHAIN_DEFERRED, 0, WORDS(77, 3, app.leaf, app.main, app.start));
    expect_lines(fold(recording, "--kallsyms kallsyms"), "app;_start;main;specimen_leaf;pick_next_task 1\n");
}

TEST(kernel_modules_and_bpf_programs_are_named)
{
    const uint64_t module = 0xffffffffc0400000;
    const uint64_t program = 0xffffffffc0800000;
    const uint64_t letters_of_bpf = 0x667062;
    const uint64_t letters_of_module = 0x5d785f646e735b; /* [snd_x] */
    struct recording *recording = recording_new();
    add_kernel(recording);
    succeed("printf 'ffffffffc0001000 t play\\t[snd_x]\\nffffffffc0001100 t stop\\t[snd_x]\\n' >> kallsyms");
    add_words(recording, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
              WORDS(UINT32_MAX, module, 0x4000, 0, letters_of_module));
    add_words(recording, PERF_RECORD_KSYMBOL, 0, WORDS(program, 0x80, letters_of_bpf));
    start_app(recording);
    add_sample(recording, CHAIN(program + 8, module + 0x108, IN_SYSTEM_CALL));
    expect_lines(fold(recording, "--kallsyms kallsyms"), "app;enter_system_call;stop;bpf 1\n");
}

TEST(losses_and_throttling_are_counted_and_marked)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_samples(recording, 10, CHAIN(app.start));
    add_words(recording, PERF_RECORD_LOST, 0, WORDS(FIRST_EVENT_ID, 6));
    add_words(recording, PERF_RECORD_THROTTLE, 0, WORDS(recording->time, FIRST_EVENT_ID, 1));
    add_words(recording, PERF_RECORD_UNTHROTTLE, 0, WORDS(recording->time, FIRST_EVENT_ID, 1));
    recording->time = 0; /* perf's closing total repeats the count */
    add_words(recording, PERF_RECORD_LOST_SAMPLES, 0, WORDS(6));
    const cJSON *markers = json_at(convert(recording, ""), "threads.0.markers");
    ck_assert_int_eq(json_integer(last_report(), "lost"), 6);
    ck_assert_int_eq(json_integer(last_report(), "throttled"), 1);
    expect_warnings("samples-lost");
    ck_assert_int_eq(json_integer(markers, "length"), 2);
    ck_assert_int_eq(json_integer(markers, "data.0.count"), 6);
    ck_assert_double_eq(json_number(markers, "startTime.1"), 11);
    ck_assert_double_eq(json_number(markers, "endTime.1"), 12);
    succeed("jd2ff profile.json.gz -o again.json && jd2fold again.json --report report.json");
    ck_assert_int_eq(json_integer(last_report(), "lost"), 6);
}

static void add_switch(struct recording *recording, uint64_t milliseconds, uint16_t flags)
{
    recording->time = START_TIME + milliseconds * MILLISECOND;
    add_words(recording, PERF_RECORD_SWITCH, flags, (struct chain){0});
}

/* It runs from 100 to 103 ms, is blocked to 143, runs to 144, is preempted to 160, and runs on. */
static struct recording *record_switches(void)
{
    struct recording *recording = recording_new();
    recording_add_event(recording, "sched:sched_switch", PERF_COUNT_SW_CONTEXT_SWITCHES);
    struct specimen app = start_app(recording);
    add_switch(recording, 100, 0);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    recording->event = 1;
    add_sample(recording, UNDER_MAIN(app, app.middle));
    add_switch(recording, 103, PERF_RECORD_MISC_SWITCH_OUT);
    add_switch(recording, 143, 0);
    add_switch(recording, 144, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    add_switch(recording, 160, 0);
    recording->event = 0;
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    return recording;
}

TEST(switches_give_true_cpu_use)
{
    const cJSON *samples = json_at(convert(record_switches(), "--event cpu-clock"), "threads.0.samples");
    ck_assert_int_eq(json_integer(samples, "threadCPUDelta.0"), 1000);
    ck_assert_int_eq(json_integer(samples, "threadCPUDelta.1"), 2000 + 1000 + 1000);
}

TEST(off_cpu_adds_blocked_time_under_the_stack_that_blocked)
{
    static const char expected[] =
        "app;_start;main;specimen_leaf 2\napp;_start;main;specimen_middle;[off-cpu] 40\n";
    expect_lines(fold(record_switches(), "--off-cpu"), expected);
    expect_lines(firefox_stacks(convert(record_switches(), "--off-cpu")), expected);
    expect_contains(fold(record_switches(), "--off-cpu --weight period"), "[off-cpu] 40000000\n");
}

TEST(blocked_time_is_not_compared_with_cpu_time)
{
    fold(record_switches(), "");
    succeed("jd2ff --event cpu-clock -o cpu.json && jd2ff --off-cpu -o wall.json && jd2ff --tidy wall.json "
            "-o again.json");
    succeed("sed s/hasBlockedTime/other/ wall.json >unstated.json && jd2ff --merge cpu.json wall.json -o "
            "merged.json");
    static const char *const profiles[] = {"wall.json", "again.json", "unstated.json", "merged.json"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        expect_contains(run_expecting(1, "jdtop --base cpu.json %s --max-slowdown 20", profiles[i]).messages,
                        "one has wall-clock time and the other CPU time");
    expect_contains(output_of("jdtop --base wall.json again.json --max-slowdown 20"),
                    "0.042 s in the base, and now 0.042 s");
    expect_contains(output_of("jdtop --on-cpu --base cpu.json wall.json --max-slowdown 20"),
                    "0.002 s in the base, and now 0.002 s");
}

TEST(a_time_range_gets_its_share_of_a_wait)
{
    expect_lines(fold(record_switches(), "--off-cpu --time 0.010,0.025"),
                 "app;_start;main;specimen_middle;[off-cpu] 15\n");
}

TEST(a_lost_switch_out_adds_no_cpu_time)
{
    struct recording *recording = record_switches();
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    add_switch(recording, 900, 0);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    ck_assert_int_eq(
        json_integer(convert(recording, "--event cpu-clock"), "threads.0.samples.threadCPUDelta.2"), 1000);
}

TEST(a_process_without_mappings_is_warned_of)
{
    struct recording *recording = recording_new();
    add_sample(recording, CHAIN(SPECIMEN_BASE));
    fold(recording, "");
    expect_warnings("mappings-missing");
}

TEST(off_cpu_says_what_to_record)
{
    write_plain_recording();
    expect_contains(output_of("jd2fold --off-cpu 2>&1; test $? = 1"), "--switch-events");
}

TEST(idle_samples_are_kept)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    recording_switch_to(recording, 0, 0);
    add_samples(recording, 2, CHAIN(IN_SCHEDULER));
    expect_lines(fold(recording, "--kallsyms kallsyms"), "swapper;pick_next_task 2\n");
}

TEST(a_profile_too_large_for_a_browser_is_warned_of)
{
    enum {
        FUNCTIONS = 6000,
        NAME_LENGTH = 15000, /* each byte that is not UTF-8 becomes three */
    };
    struct recording *recording = recording_new();
    start_jit_app(recording);
    struct bytes map = {0};
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        char start[40];
        bytes_append(&map, start,
                     (size_t)snprintf(start, sizeof start, "%" PRIx64 " 1 f%u", JIT_BASE + i, i));
        bytes_fill(&map, 0xff, NAME_LENGTH);
        bytes_fill(&map, '\n', 1);
        add_sample(recording, CHAIN(JIT_BASE + i));
    }
    write_file("perf-5000001.map", map.data, map.size);
    recording_write(recording, "perf.data");
    succeed("jd2ff --report report.json -o /dev/null");
    expect_contains(warning_message(last_report(), "profile-too-large"), "--time");
}
