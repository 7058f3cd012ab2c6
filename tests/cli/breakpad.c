/* Breakpad symbol files, spelt out as docs/symbol_files.md in Breakpad's source describes them. */
#include "tests/cli/cli.h"

#define APP_ID "a made-up program id"
#define MODULE_ID "616D20616564752D702070726F6772610"
#define MODULE "MODULE Linux x86_64 " MODULE_ID " my app\n"
#define NAMES                                                                                                \
    "INFO CODE_ID 61206D6164652D75702070726F6772616D206964\n"                                                \
    "FILE 0 /src/main file.cc\n"                                                                             \
    "FILE 7 /src/inline.h\n"                                                                                 \
    "INLINE_ORIGIN 0 outer(int)\n"                                                                           \
    "INLINE_ORIGIN 1 int inner<int>(int)\n"
#define WORK                                                                                                 \
    "FUNC m 1100 40 0 app::work(int, char const*) const\n"                                                   \
    "INLINE 0 12 0 0 1110 10 1130 8\n"                                                                       \
    "INLINE 1 31 7 1 1114 4\n"                                                                               \
    "1100 10 10 0\n"                                                                                         \
    "1110 4 30 7\n"                                                                                          \
    "1114 4 40 7\n"                                                                                          \
    "1130 8 32 7\n"
#define REST                                                                                                 \
    "FUNC 1200 10 0 main\n"                                                                                  \
    "1200 10 50 0\n"                                                                                         \
    "PUBLIC 1104 0 hidden_by_work\n"                                                                         \
    "PUBLIC m 1300 0 assembly\n"                                                                             \
    "PUBLIC 1400 0 later\n"                                                                                  \
    "STACK CFI INIT 1400 20 .cfa: $rsp 8 + .ra: .cfa -8 + ^\n"                                               \
    "STACK CFI 1401 .cfa: $rsp 16 +\n"
#define WHOLE MODULE NAMES WORK REST

#define IN_WORK "app::work(int, char const*) const at /src/main file.cc:"
#define IN_INNER                                                                                             \
    "int inner<int>(int) at /src/inline.h:40\n (inlined by) outer(int) at /src/inline.h:31\n"                \
    " (inlined by) " IN_WORK "12\n"

static struct outcome look_up(const char *addresses)
{
    return succeed("jdsym -f -i -p -e app.sym %s", addresses);
}

static const char *function_at(const char *address)
{
    return output_of("jdsym -f -e app.sym %s | head -n 1", address);
}

static const char *const ways_to_save[] = {
    "cat",
    "sed 's/$/\\r/'",
    "sed '1s/^/\\xef\\xbb\\xbf/'",
    "sed G",
};

TEST_EACH(each_record_means_what_the_specification_says, COUNT_OF(ways_to_save))
{
    write_text("whole", WHOLE);
    succeed("%s <whole >app.sym", ways_to_save[_i]);
    ck_assert_str_eq(look_up("1104").output, IN_WORK "10\n");
    ck_assert_str_eq(look_up("1116").output, IN_INNER);
    ck_assert_str_eq(look_up("1137").output, "outer(int) at /src/inline.h:32\n (inlined by) " IN_WORK "12\n");
    ck_assert_str_eq(look_up("1116").messages, "");
    ck_assert_str_eq(function_at("1140"), "??\n");
    ck_assert_str_eq(function_at("13ff"), "assembly\n");
    ck_assert_str_eq(function_at("141f"), "later\n");
    ck_assert_str_eq(function_at("1420"), "??\n");
}

TEST(the_older_inline_records_are_read)
{
    write_text("app.sym", MODULE "FILE 0 a.c\nFILE 1 b.h\nINLINE_ORIGIN 0 1 callee\n"
                                 "FUNC 1100 40 0 caller\nINLINE 0 12 0 1110 10\n1100 10 10 0\n1110 10 3 1\n");
    ck_assert_str_eq(look_up("1111").output, "callee at b.h:3\n (inlined by) caller at a.c:12\n");
}

TEST(a_file_in_utf16_is_explained)
{
    write_text("whole", WHOLE);
    succeed("iconv -t UTF-16 whole >app.sym");
    expect_contains(run_expecting(1, "jdsym -e app.sym 1104").messages, "UTF-16");
}

TEST(a_file_that_is_compressed_or_lacks_its_first_record_is_not_read_as_a_map)
{
    write_text("whole", WHOLE);
    succeed("seq -f '%%g 1 50 0' 1201 1299 >>whole && gzip <whole >app.sym");
    expect_contains(run_expecting(1, "jdsym -e app.sym 1104").messages, "compressed");
    succeed("sed 1d whole >app.sym");
    run_expecting(1, "jdsym -e app.sym 1104");
}

static const char *const damages[] = {"s/^FUNC m 1100 40/FUNC m 1100 zz/", "s/^INLINE 1 31 7/INLINE 1 31 x/"};

TEST_EACH(a_damaged_function_lends_no_wrong_line_and_spares_the_others, COUNT_OF(damages))
{
    write_text("whole", WHOLE);
    succeed("sed '%s' whole >app.sym", damages[_i]);
    struct outcome outcome = look_up("1116 1204");
    expect_contains(outcome.messages, "[symbol-file-damaged]");
    expect_contains(outcome.output, "main at /src/main file.cc:50\n");
    expect_lacks(outcome.output, "inline.h");
    expect_lacks(outcome.output, "hidden_by_work");
}

TEST(a_file_that_is_cut_short_keeps_its_whole_records)
{
    write_text("app.sym", MODULE NAMES WORK "FUNC 1200 1");
    struct outcome outcome = look_up("1116 1200");
    ck_assert_str_eq(outcome.output, IN_INNER "?? ??:0\n");
    expect_contains(outcome.messages, "[symbol-file-damaged]");
}

/* The binary is gone. */
static struct recording *record_work(void)
{
    struct recording *recording = recording_new();
    recording->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    add_exec(recording, "app");
    add_mapping(recording,
                (struct recorded_mapping){"/gone/my app", 0x401000, 0x1000, .file_offset = 0x1000});
    add_build_id(recording, "/gone/my app", (const uint8_t *)APP_ID);
    add_sample(recording, CHAIN(0x401116));
    return recording;
}

#define WORK_STACK "app;app::work;outer;inner<int> 1\n"

static const char *const places[] = {"symbols/my app/" MODULE_ID "/my app.sym", "symbols/any/other.sym"};

TEST_EACH(a_symbol_file_stands_in_for_its_binary_and_goes_into_a_bundle, COUNT_OF(places))
{
    succeed("mkdir -p \"$(dirname '%s')\"", places[_i]);
    write_text(places[_i], WHOLE);
    expect_lines(fold(record_work(), "--symbol-dir symbols"), WORK_STACK);
    expect_warnings("");
    succeed("jdpack perf.data --symbol-dir symbols -o bundle.tar.gz && rm -r symbols");
    expect_lines(output_of("jd2fold bundle.tar.gz"), WORK_STACK);
}

/* A capture has addresses. Our profile of a missing binary has offsets in its file, which only that can
 * place. */
TEST(a_symbol_file_names_a_capture)
{
    convert(record_work(), "");
    succeed("mkdir symbols && zcat profile.json.gz | sed 's/addressesAreFileOffsets/other/' >capture.json");
    write_text("symbols/app.sym", WHOLE);
    expect_lines(output_of("jd2fold capture.json --symbol-dir symbols"), WORK_STACK);
    expect_lines(output_of("jd2fold profile.json.gz --symbol-dir symbols"), "app;[my app] 1\n");
}

static const char *const other_builds[] = {"s/616D2061/716D2061/", "s/6D206964$/6D206965/"};

TEST_EACH(a_symbol_file_of_another_build_lends_no_names, COUNT_OF(other_builds))
{
    write_text("whole", WHOLE);
    succeed("mkdir -p \"$(dirname '%s')\" && sed '%s' whole >'%s'", places[0], other_builds[_i], places[0]);
    expect_lines(fold(record_work(), "--symbol-dir symbols"), "app;[my app] 1\n");
    expect_warnings("build-id-mismatch");
}
