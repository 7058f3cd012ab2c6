/* jdsym --backtrace. glibc writes the real frames, and the program's source gives their truth. */
#include "tests/cli/cli.h"

#define BUILD_ID "000102030405060708090a0b0c0d0e0f10111213"
/* The names and lines of the program's own frames. */
#define NAMES " | sed -n 's/.* in \\([a-z]*\\) traced.c:\\([0-9]*\\).*/\\1:\\2/p' | paste -sd' '"
#define CALL_STACK "dump:15 inner:26 outer:32 main:48\n"

static void build(const char *name, const char *flags)
{
    succeed("cc -O1 -g -fcf-protection=none -Wl,--build-id=0x" BUILD_ID " %s '%s' -o '%s'", flags,
            source_path("testdata/programs/traced.c"), name);
}

/* The first instruction of `crash`, which is on line 38. */
static uint64_t build_with_address(void)
{
    build("app", "");
    return strtoull(output_of("nm app | grep -w crash"), NULL, 16);
}

static const char *const builds[] = {"-fPIE -pie", "-fPIE -pie -rdynamic", "-fno-PIE -no-pie",
                                     "-fno-PIE -no-pie -rdynamic"};

TEST_EACH(names_the_frames_of_glibc, COUNT_OF(builds))
{
    build("app", builds[_i]);
    ck_assert_str_eq(output_of("./app | jdsym --backtrace -s" NAMES), CALL_STACK);
    ck_assert_str_eq(output_of("./app strings >log; jdsym --backtrace -s log" NAMES), CALL_STACK);
    succeed("jdsym --backtrace log -o once && jdsym --backtrace once | cmp - once");
    succeed("sed 's/ in .*//' once | uniq | cmp - log");
}

TEST(does_not_step_back_from_an_interrupted_frame)
{
    build("app", "");
    ck_assert_str_eq(output_of("./app crash | jdsym --backtrace -s" NAMES),
                     "dump:15 inner:26 outer:32 crash:38 main:47\n");
    build("app", "-falign-functions=64");
    ck_assert_str_eq(output_of("./app crash | sed 1,3d | jdsym --backtrace -s" NAMES), "crash:38 main:47\n");
}

static const char *const wrappings[][2] = {
    {"2026-01-02T03:04:05.678Z ", ""},  {"\033[1;31m", "\033[0m"}, {"#12 3.45 [bt]", "\r"},
    {"[0x7f00aa001000] web_1  |", " "}, {"{\"log\":\"", "\"}"},    {"12: ", "\t"},
};

TEST_EACH(keeps_what_is_around_a_frame, COUNT_OF(wrappings))
{
    succeed("mkdir 'a=b c'");
    build("a=b c/app", "");
    const char *wrap = text("sed 's@^@%s@; s@$@%s@'", wrappings[_i][0], wrappings[_i][1]);
    succeed("'./a=b c/app' >log");
    ck_assert_str_eq(output_of("jdsym --backtrace -s log" NAMES), CALL_STACK);
    ck_assert_str_eq(output_of("%s log | jdsym --backtrace", wrap),
                     output_of("jdsym --backtrace log | %s", wrap));
}

/* The line before and after its place, and what becomes of those. */
static const char *const sanitizer_lines[][3] = {
    {"    #0 0x55d0c1  ", "", "    #0 0x55d0c1 in crash traced.c:38"},
    {"#7 1.5 \033[1m#0\033[0m 0x55d0c1 ", " (BuildId: " BUILD_ID ")\033[0m",
     "#7 1.5 \033[1m#0\033[0m 0x55d0c1 in crash traced.c:38"},
    {"#0 0x55d0c1 in operator()(int) ", "", "#0 0x55d0c1 in crash traced.c:38"},
    {"#7 1.5   #0 <null> <null> ", "", "#7 1.5   #0 crash traced.c:38"},
    {"SUMMARY: AddressSanitizer: SEGV ", " ", "SUMMARY: AddressSanitizer: SEGV traced.c:38"},
};

TEST_EACH(names_the_frames_of_sanitizers, COUNT_OF(sanitizer_lines))
{
    uint64_t address = build_with_address();
    succeed("mkdir 'a (1)' && mv app 'a (1)'");
    write_text("log", text("%s(a (1)/app+0x%" PRIx64 ")%s\n", sanitizer_lines[_i][0], address,
                           sanitizer_lines[_i][1]));
    expect_contains(output_of("jdsym --backtrace --strict -s log"), sanitizer_lines[_i][2]);
}

TEST(finds_and_checks_a_file_by_its_build_id)
{
    uint64_t address = build_with_address();
    const char *line = text("#0 0x1 (app+0x%" PRIx64 ") (BuildId: " BUILD_ID ")\n", address);
    write_text("log", text("%s%s", line, line));
    succeed("mkdir symbols && objcopy --only-keep-debug app symbols/other.debug");
    build("app", "-Wl,--build-id=0xff0102030405060708090a0b0c0d0e0f10111213");
    struct outcome outcome = run_expecting(3, "jdsym --backtrace log --min-resolved 1");
    ck_assert_str_eq(outcome.output, read_file("log", NULL));
    ck_assert_int_eq(count_occurrences(outcome.messages, "[build-id-mismatch] app: "), 1);
    ck_assert_str_eq(output_of("jdsym --backtrace -s --strict --symbol-dir symbols log" NAMES),
                     "crash:38 crash:38\n");
    ck_assert_str_eq(output_of("jdsym --backtrace -s --strict -e symbols/other.debug log" NAMES),
                     "crash:38 crash:38\n");
}

TEST_EACH(takes_no_names_from_another_build, COUNT_OF(builds))
{
    build("app", builds[_i]);
    succeed("./app | grep -v libc >log");
    build("app", text("%s -DOTHER_BUILD", builds[_i]));
    ck_assert_str_eq(output_of("jdsym --backtrace log --report report.json"), read_file("log", NULL));
    expect_warnings("binary-changed");
}

TEST(a_stray_last_frame_costs_no_other)
{
    build("app", "");
    uint64_t after_call =
        strtoull(output_of("objdump -d app | grep -A1 'call.*<crash>' | tail -n1"), NULL, 16);
    write_text("log", text("#1 0x1 (app+0x%" PRIx64 ")\n#2 0x2 (app+0x20)\n", after_call - 1));
    ck_assert_str_eq(output_of("jdsym --backtrace -s log --report report.json" NAMES), "main:47\n");
    expect_warnings("no-frame-pointers");
}

TEST(does_not_choose_between_builds_of_one_name)
{
    succeed("mkdir -p symbols/one symbols/two");
    build("app", "");
    succeed("./app | grep -v libc >log && mv app symbols/one && cp symbols/one/app symbols/two");
    ck_assert_str_eq(output_of("jdsym --backtrace -s --symbol-dir symbols log" NAMES), CALL_STACK);
    build("symbols/two/app", "-Wl,--build-id=0xff01");
    ck_assert_str_eq(output_of("jdsym --backtrace --symbol-dir symbols log --report report.json"),
                     read_file("log", NULL));
    expect_warnings("binary-unverified");
}

TEST(copies_other_lines_byte_for_byte)
{
    uint64_t address = build_with_address();
    succeed("printf 'a\\r\\n\\0\\377\\n\\ntable[0x12345]\\n#0 0x1 (app+0x%" PRIx64 ") (BuildId: 0001\\n"
            "%%070000d #0 0x1 (app+0x%" PRIx64 ")\\r\\nend' >log && cat log app log >all",
            address, address);
    ck_assert_str_eq(run_expecting(0, "jdsym --backtrace log app - <log | cmp - all").messages, "");
    expect_contains(run_expecting(0, "gzip <log | jdsym --backtrace >out").messages, "is compressed");
    run_expecting(1, "jdsym --backtrace log >>log");
    run_expecting(1, "jdsym --backtrace log -o log");
    run_expecting(1, "jdsym --backtrace absent");
    run_expecting(2, "jdsym --backtrace --json log");
}

TEST(adds_no_final_newline)
{
    build("app", "");
    const char *output = output_of("printf 'start\\r\\n%%s' \"$(./app | sed -n 2p)\" | jdsym --backtrace");
    ck_assert_int_eq(count_occurrences(output, "\n"), 2);
    ck_assert_int_eq(count_occurrences(output, "\r\n"), 2);
    expect_contains(output, " in outer ");
}

TEST(writes_and_warns_before_its_input_ends)
{
    uint64_t address = build_with_address();
    succeed("mkfifo log named warnings");
    const char *output =
        output_of("jdsym --backtrace -s <log >named 2>warnings & exec 3>log 4<named 5<warnings; "
                  "for line in text '#0 0x1 (app+0x%" PRIx64 ")' '#0 0x1 (gone+0x1)'; do "
                  "echo \"$line\" >&3; timeout 9 head -n1 <&4; done; timeout 9 head -n1 <&5; exec 3>&-; wait",
                  address);
    expect_contains(output, "text\n#0 0x1 in crash traced.c:38");
    expect_contains(output, "(gone+0x1)\njdsym: warning: [binary-missing] gone: ");
}
