/* jdsym's layouts, misses, JIT files and requests. binutils says where functions are. */
#include "tests/cli/cli.h"

/* Its build id is 000102...13, whose breakpad id is this. */
#define BREAKPAD_ID "030201000504070608090A0B0C0D0E0F0"
#define OTHER_ID "FF0201000504070608090A0B0C0D0E0F0"

/* Builds `app`, and returns the address of `outer`, whose first instruction is inlined from line 4. */
static uint64_t build_app(void)
{
    write_text("app.c", "volatile int sink;\n"
                        "static inline __attribute__((always_inline)) void inner(void)\n"
                        "{\n"
                        "    __asm__ volatile(\"nop\");\n"
                        "}\n"
                        "void outer(void) __asm__(\"_ZN5space5outerEv\");\n"
                        "__attribute__((noinline)) void outer(void)\n"
                        "{\n"
                        "    inner();\n"
                        "    sink = 1;\n"
                        "}\n"
                        "int main(void) { outer(); return 0; }\n");
    succeed(
        "cc -O2 -gdwarf-4 -no-pie -Wl,--build-id=0x000102030405060708090a0b0c0d0e0f10111213 app.c -o app");
    return strtoull(output_of("objdump -d --disassemble=_ZN5space5outerEv app | grep -m1 -w nop"), NULL, 16);
}

static uint64_t image_base(void)
{
    return strtoull(output_of("readelf -lW app | awk '$1 == \"LOAD\" { print $3; exit }'"), NULL, 16);
}

static const char *const layouts[] = {
    "",      "-a",
    "-f",    "-i",
    "-afi",  "-afiC",
    "-afip", "-fps",
    "-ip",   "--addresses --functions --inlines --demangle --pretty-print --basenames"};

/* But for an unknown line, which LLVM spells 0. */
TEST_EACH(has_the_layout_of_addr2line, COUNT_OF(layouts))
{
    uint64_t address = build_app();
    const char *arguments = text("-e app %s 0x%" PRIx64 " 1 $(nm app | awk '$3 == \"_start\" { print $1 }')",
                                 layouts[_i], address);
    ck_assert_str_eq(output_of("jdsym %s", arguments),
                     output_of("addr2line %s | sed 's/:?$/:0/'", arguments));
}

static const char *const more_flags[] = {
    "-f --demangle=gnu-v3 -r -R --recurse-limit --no-recurse-limit _ZN5space5outerEv",
    "-fC --demangle=none -b elf64-little --target=elf64-little _ZN5space5outerEv",
    "-afi _ZN5space5outerEv+0x1 main+1",
    ("-afi --section=.text 0x1 0xffff $(printf %x $((0x$(nm app | awk '/outer/ { print $1 }') - "
     "0x$(objdump -h app | awk '$2 == \".text\" { print $4 }'))))"),
};

TEST_EACH(takes_the_other_flags_of_addr2line, COUNT_OF(more_flags))
{
    build_app();
    ck_assert_str_eq(output_of("jdsym --exe=app %s", more_flags[_i]),
                     output_of("addr2line -e app %s | sed 's/:?$/:0/'", more_flags[_i]));
}

TEST(does_not_choose_between_functions_of_one_name)
{
    write_text("one.c", "static void twin(void) {}\nint main(void) { twin(); }\n");
    write_text("two.c", "static void twin(void) {}\nvoid other(void) { twin(); }\n");
    succeed("cc -g one.c two.c -o app");
    ck_assert_str_eq(output_of("printf 'twin+1\\nother\\n' | jdsym -se app"), "??:0\ntwo.c:2\n");
    run_expecting(2, "jdsym -e app twin");
    run_expecting(2, "jdsym -e app --demangle=lucid main");
    run_expecting(2, "jdsym -e app -j .text 1");
    run_expecting(1, "jdsym -e app --section .absent 1");
}

TEST(speaks_as_llvm_symbolizer)
{
    uint64_t address = build_app();
    uint64_t sink = strtoull(output_of("nm app | grep -w sink"), NULL, 16);
    succeed("ln -s \"$(command -v jdsym)\" llvm-symbolizer-14 && mkfifo questions answers");
    const char *dialogue =
        "LLVM_SYMBOLIZER_OPTS='-s --debug-file-directory=.' ./llvm-symbolizer-14 --inlining=true "
        "<questions >answers & exec 3>questions 4<answers; ask() { echo \"$1\" >&3; "
        "timeout 9 sed '/^$/q' <&4 | sed 's/\\(:[0-9]*\\):[0-9]*$/\\1/'; }";
    ck_assert_str_eq(
        output_of("%s; ask 'CODE \"app\" %" PRIu64 "'; ask 'DATA app %#" PRIx64 "'; ask 'FRAME app 1'; "
                  "ask 'gone 1'; ask 'BUILDID:000102030405060708090a0b0c0d0e0f10111213 %#" PRIx64
                  "'; exec 3>&-; wait",
                  dialogue, address, sink + 1, address),
        text("inner\napp.c:4\nspace::outer()\napp.c:9\n\nsink\n%" PRIu64 " 4\n\n??\n\n??\n??:0\n\n"
             "inner\napp.c:4\nspace::outer()\napp.c:9\n\n",
             sink));
}

TEST(reads_crlf_junk_and_an_unended_line)
{
    uint64_t address = build_app();
    write_text("in", text(" 0X%" PRIX64 "\r\n,\r\n%0300d\n%" PRIx64, address, 1, address));
    ck_assert_str_eq(output_of("jdsym -e app -s <in"), "app.c:4\n??:0\n??:0\napp.c:4\n");
}

TEST(answers_before_its_input_ends)
{
    uint64_t address = build_app();
    succeed("mkfifo questions answers");
    ck_assert_str_eq(output_of("jdsym -se app <questions >answers & exec 3>questions 4<answers; "
                               "for i in 1 2; do echo %" PRIx64 " >&3; timeout 3 head -n1 <&4; done; "
                               "exec 3>&-; wait",
                               address),
                     "app.c:4\napp.c:4\n");
}

TEST(takes_offsets_and_explains_misses)
{
    uint64_t offset = build_app() - image_base();
    succeed("jdsym -e app --relative --json -C %" PRIx64 " >hit.json", offset);
    const cJSON *hit = json_read("hit.json");
    ck_assert_str_eq(json_string(hit, "frames.0.function"), "inner");
    ck_assert_str_eq(json_string(hit, "frames.1.function"), "space::outer()");
    ck_assert_int_eq(json_integer(hit, "frames.1.line"), 9);
    expect_contains(output_of("jdsym -e app --json %" PRIx64, offset), "\"reason\":\"outside-code\"");
    expect_contains(output_of("echo zz | jdsym -e app --json"), "\"reason\":\"bad-address\"");
    succeed("strip app");
    expect_contains(
        run_expecting(3, "jdsym -e app --relative --json --min-resolved 1 %" PRIx64, offset).output,
        "\"reason\":\"no-symbol\"");
}

TEST(gives_the_last_jit_function_and_says_so)
{
    struct dump *dump = dump_new(7);
    dump_load(dump, 100, 0x1000, 0x10, "first");
    dump_load(dump, 200, 0x1000, 0x10, "second\n\033[2J");
    dump_write(dump, "dump");
    ck_assert_str_eq(output_of("jdsym -fe dump --report report.json 1004 1010"),
                     "second \xef\xbf\xbd[2J\n??:0\n??\n??:0\n");
    expect_warnings("jit-address-ambiguous");
    expect_contains(output_of("jdsym -e dump --json 1004"), "\"ambiguous\":true");
    write_text("map", "1000 10 mapped\r\n");
    ck_assert_str_eq(output_of("jdsym -fe map --strict 100f"), "mapped\n??:0\n");
    run_expecting(1, "jdsym -e map --relative 0");
}

TEST(refuses_wrong_usage_and_other_files)
{
    write_text("map", "1000 10 mapped\n");
    write_text("prose", "Once upon a time\n");
    run_expecting(2, "jdsym 1000");
    run_expecting(2, "jdsym -e map main");
    expect_contains(run_expecting(1, "jdsym -e prose 1").messages, "prose: is not ELF");
    run_expecting(1, "jdsym -e map -o map 1000");
    ck_assert_str_eq(read_file("map", NULL), "1000 10 mapped\n");
}

TEST_EACH(answers_a_request, 2)
{
    uint64_t offset = build_app() - image_base();
    succeed("mkdir symbols && mv app symbols");
    const char *job =
        text("{\"memoryMap\":[[\"app\",\"" OTHER_ID "\"],[\"app\",\"" BREAKPAD_ID "\"],[\"idle\",\"\"]],"
             "\"stacks\":[[[1,%" PRIu64 "],[0,%" PRIu64 "],[-1,255]],[]]}\r\n",
             offset, offset);
    write_text("request", _i ? text("{\"jobs\":[%s,%s]}", job, job) : job);
    succeed("jdsym --request request %s -o out.json", _i ? "--symbol-dir symbols" : "-e symbols/app");
    const cJSON *result = json_at(json_read("out.json"), "results.%d", _i);
    ck_assert_str_eq(json_string(result, "stacks.0.0.function"), "space::outer()");
    ck_assert_int_eq(json_integer(result, "stacks.0.0.line"), 9);
    ck_assert_str_eq(json_string(result, "stacks.0.0.inlines.0.function"), "inner");
    ck_assert_int_eq(json_integer(result, "stacks.0.0.inlines.0.line"), 4);
    ck_assert(!cJSON_HasObjectItem(json_at(result, "stacks.0.1"), "function"));
    ck_assert_str_eq(json_string(result, "stacks.0.2.module_offset"), "0xff");
    ck_assert(cJSON_IsTrue(json_at(result, "found_modules.app/" BREAKPAD_ID)));
    ck_assert(cJSON_IsFalse(json_at(result, "found_modules.app/" OTHER_ID)));
    ck_assert(cJSON_IsNull(json_at(result, "found_modules.idle/")));
}

TEST(an_id_of_zeros_does_not_pick_a_file_that_has_no_id)
{
    write_text("data.c", "int number = 1;\n");
    succeed("mkdir symbols && cc -c data.c -o symbols/data.o");
    write_text("request", text("{\"memoryMap\":[[\"app\",\"%033d\"]],\"stacks\":[[[0,1]]]}", 0));
    succeed("jdsym --request request --symbol-dir symbols --report report.json");
    expect_warnings("binary-missing");
}

static const char *const bad_requests[][2] = {
    {"", "is empty"},
    {"{\"jobs\":[]} x", "not valid JSON"},
    {"[[[[[[[[[[[[[[[[[[[[", "nests more than 16"},
    {"[1]", "needs the arrays"},
    {"{\"memoryMap\":[[1,2]],\"stacks\":[]}", "each entry of memoryMap"},
    {"{\"memoryMap\":[],\"stacks\":[[[0,1]]]}", "each frame"},
    {"{\"memoryMap\":[],\"stacks\":[[[-1,1e300]]]}", "each frame"},
};

TEST_EACH(refuses_a_bad_request, COUNT_OF(bad_requests))
{
    write_text("request", bad_requests[_i][0]);
    struct outcome outcome = run_expecting(1, "jdsym --request - <request");
    expect_contains(outcome.messages, bad_requests[_i][1]);
    ck_assert_str_eq(outcome.output, "");
}

TEST(refuses_a_huge_request)
{
    expect_contains(run_expecting(1, "truncate -s 65M request && jdsym --request request").messages,
                    "64 MiB");
}
