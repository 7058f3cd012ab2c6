/* The text of `perf script`, in the layouts that perf's source prints. */
#include "tests/cli/cli.h"

#define CHAIN_TEXT                                                                                           \
    "\tffffffff81001010 do_read+0x10 ([kernel.kallsyms])\n"                                                  \
    "\t            1150 a::hot(int (*)(char)) const+0x4 (inlined)\n"                                         \
    "\t            1150 middle+0x20 (/opt/my app (2)/app)\n"                                                 \
    "\t            2000 [unknown] (/lib/libc.so.6)\n"                                                        \
    "\t               0 [unknown] ([unknown])\n"                                                             \
    "\n"
#define CHAIN_STACK ";[unknown];[libc.so.6];middle;a::hot;do_read "
#define HEAD "app   812/813   [001]  5120.123456:     250000 cpu-clock:u: \n"

static const struct {
    const char *head;
    const char *root;
    const char *period;
} heads[] = {
    {HEAD, "app-812/813", "250000"},
    {"app   813  5120.123456789:     250000 cycles: \n", "app-?/813", "250000"},
    {"Worker 1 2     813 [001] U      5120.123456: cycles: \n", "Worker_1_2-?/813", "1"},
    {"kworker/0:1: x   813 cycles:\n", "kworker/0:1:_x-?/813", "1"},
    {"app   813     250000 cycles: \n", "app-?/813", "250000"},
    {"app     250000 cycles: \n", "app-?/1", "250000"},
    {"GC Thread#0   812/813   \n", "GC_Thread#0-812/813", "1"},
    {"  813  5120.123456: \n", "unknown-?/813", "1"},
    {"\n", "unknown-?/1", "1"},
    {"app   813 [001]  5120.123456: sched:sched_switch: prev_comm=app ==> next_pid=0\n", "app-?/813", "1"},
};

TEST_EACH(any_choice_of_fields_gives_the_stack, COUNT_OF(heads))
{
    write_text("text", text("%s" CHAIN_TEXT, heads[_i].head));
    ck_assert_str_eq(output_of("jd2fold --strict --tid --weight period text"),
                     text("%s" CHAIN_STACK "%s\n", heads[_i].root, heads[_i].period));
}

static const char *const ways_to_save[] = {
    "sed 's/$/\\r/'",
    "sed '1s/^/\\xef\\xbb\\xbf/'",
    "expand",
    "sed 's/ *$//'",
    "sed 's/^\\t//'",
    "gzip",
    "sed '1i # ========\\n# cmdline : perf record\\n# ========\\n#'",
    "sed '/middle/a \\  app.c:12'",
    "sed '1i app   812/812   [001]  5120.000001: PERF_RECORD_COMM exec: app:812/812'",
};

TEST_EACH(a_saved_form_gives_the_same_stacks, COUNT_OF(ways_to_save))
{
    write_text("text", HEAD CHAIN_TEXT HEAD CHAIN_TEXT);
    ck_assert_str_eq(output_of("%s <text | jd2fold --strict -", ways_to_save[_i]), "app" CHAIN_STACK "2\n");
}

TEST(samples_without_call_stacks_have_one_frame)
{
    write_text(
        "text",
        "              dd   812  5120.123456:     250000 cpu-clock:      7f0000004011 main+0x4 (/bin/dd)\n"
        "              dd   812  5120.124456:     250000 cpu-clock:            402000 [unknown] (/bin/dd)\n");
    expect_lines(output_of("jd2fold --strict text"), "dd;main 1\ndd;[dd] 1\n");
    write_text(
        "text",
        "              dd   812      7f0000004011 main\n              dd   812            402000 copy\n");
    expect_lines(output_of("jd2fold --strict text"), "dd;main 1\ndd;copy 1\n");
}

TEST(inlined_and_kernel_frames_are_known_as_such)
{
    write_text("text", HEAD CHAIN_TEXT);
    ck_assert_str_eq(output_of("jd2fold --no-inline --kernel text"),
                     "app;[unknown];[libc.so.6];middle;do_read_[k] 1\n");
    succeed("jd2ff --report report.json text");
    ck_assert_int_eq(json_integer(last_report(), "frames.total"), 3);
    firefox_function(firefox_read("profile.json.gz"), "a::hot(int (*)(char)) const");
}

TEST(events_are_not_added_up)
{
    write_text("text", HEAD CHAIN_TEXT HEAD CHAIN_TEXT
               "app   812/813   [001]  5120.2234560: page-faults: \n" CHAIN_TEXT);
    ck_assert_str_eq(output_of("jd2fold text"), "app" CHAIN_STACK "2\n");
    ck_assert_str_eq(output_of("jd2fold --event page-faults text"), "app" CHAIN_STACK "1\n");
    succeed("jd2ff text");
    ck_assert_int_eq(json_length(firefox_read("profile.json.gz"), "threads"), 2);
}

TEST(a_runtimes_names_are_script_frames_and_a_map_names_the_rest)
{
    write_text("text", "node   813  5120.123456: cpu-clock: \n"
                       "\t    7f0000000106 [unknown] (/tmp/perf-812.map)\n"
                       "\t    7f0000000006 JS:*hot /a.js:1:2+0x6 (/tmp/perf-812.map)\n"
                       "\t            1150 main (/bin/node)\n\n");
    ck_assert_str_eq(output_of("jd2fold text"), "node;main;JS:hot /a.js:1:2;[perf-812.map] 1\n");
    write_text("perf-812.map", map_line(1, "JS:~leaf /a.js:5:6"));
    ck_assert_str_eq(output_of("jd2fold --strict --script-only text perf-812.map"),
                     "node;JS:hot /a.js:1:2;JS:leaf /a.js:5:6 1\n");
}

static const char *const damages[][2] = {
    {"head -c -1", "last sample, from line 15"},
    {"head -c -30", "last sample, from line 15"},
    {"head -n 15", "last sample, from line 15"},
    {"sed '10s/1150/zz/'", "the first at line 8"},
    {"sed '10i Failed to open a file'", "the first at line 8"},
    {"sed 8d", "the first at line 8"},
    {"sed 13,14d", "the first at line 8"},
};

TEST_EACH(a_damaged_text_keeps_its_whole_samples, COUNT_OF(damages))
{
    write_text("text", HEAD CHAIN_TEXT HEAD CHAIN_TEXT HEAD CHAIN_TEXT);
    struct outcome outcome = succeed("%s <text | jd2fold -", damages[_i][0]);
    ck_assert_str_eq(outcome.output, "app" CHAIN_STACK "2\n");
    expect_contains(outcome.messages, "[text-damaged]");
    expect_contains(outcome.messages, damages[_i][1]);
}

#define SHORT_CHAIN HEAD "\t            1150 leaf+0x4 (/app)\n\t            1200 main+0x8 (/app)\n"
#define WITHOUT_CHAIN                                                                                        \
    "             app   813  5120.123456:     250000 cpu-clock:      55fbf681714a leaf+0x4 (/app)"

static const struct {
    const char *sample;
    const char *stack;
} added_fields[] = {
    {SHORT_CHAIN " insn: 48 89 c2\n", "app;main;leaf"},
    {SHORT_CHAIN " ABI:2    AX:0x463c5    BX:0x1c9c380 \n", "app;main;leaf"},
    {SHORT_CHAIN "\n|9        return 1;\n", "app;main;leaf"},
    {WITHOUT_CHAIN " ilen: 3 insn: 48 89 c2\n", "app;leaf"},
    {WITHOUT_CHAIN "\n|9        return 1;\n", "app;leaf"},
    {HEAD "\t            1150 inner+0x4\n  a.c:5 (inlined)\n\t            1150 leaf+0x4 (/app)\n  a.c:6\n\n",
     "app;leaf"},
    {"# x   813  5120.123456:     250000 cpu-clock: \n\t            1150 leaf+0x4 (/app)\n\n", "#_x;leaf"},
};

TEST_EACH(fields_after_the_frames_are_passed_over, COUNT_OF(added_fields))
{
    write_text("text", text("%s%s", added_fields[_i].sample, added_fields[_i].sample));
    ck_assert_str_eq(output_of("jd2fold --strict --no-inline text"), text("%s 2\n", added_fields[_i].stack));
}

TEST(a_text_that_starts_within_a_sample_keeps_the_others)
{
    write_text("text", SHORT_CHAIN "\n" SHORT_CHAIN "\n" SHORT_CHAIN "\n");
    for (size_t cut = strlen("app   812/813   [001]  5120.1"); cut < strlen(SHORT_CHAIN) - 1; cut += 7)
        ck_assert_str_eq(output_of("tail -c +%zu text | jd2fold -q -", cut), "app;main;leaf 2\n");
}
