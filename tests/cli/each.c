/* jd2ff --each. */
#include "tests/cli/cli.h"

static void write_captures(void)
{
    write_plain_recording();
    succeed("mkdir a b && cp perf.data a && cp perf.data b && gzip < perf.data > third.data.gz");
}

TEST(converts_each_capture_to_a_name_of_its_own)
{
    write_captures();
    succeed("jd2ff --each a/perf.data b/perf.data third.data.gz --out-dir out/new --report report.json");
    expect_lines(output_of("ls out/new"), "a-perf.json.gz\nb-perf.json.gz\nthird.json.gz\n");
    expect_lines(firefox_stacks(firefox_read("out/new/b-perf.json.gz")), PLAIN_STACKS);
    succeed("jd2ff perf.data && cmp profile.json.gz out/new/third.json.gz");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 9);
    ck_assert_int_eq(json_integer(last_report(), "frames.resolved"), 27);
    ck_assert_str_eq(json_string(last_report(), "captures.2.output"), "out/new/third.json.gz");
}

TEST(a_bad_capture_fails_the_run_and_not_the_others)
{
    write_captures();
    succeed("echo nonsense > bad; head -c 150 perf.data > cut");
    const char *messages =
        output_of("jd2ff --each bad cut third.data.gz --out-dir out --report report.json 2>&1; test $? = 1");
    expect_contains(messages, "converted 1 of 3");
    expect_lines(output_of("ls out"), "third.json.gz\n");
    expect_contains(json_string(last_report(), "captures.1.error"), "cut");
}

TEST(a_module_is_loaded_once)
{
    write_captures();
    expect_lines(output_of("jd2ff -v --each a/perf.data b/perf.data perf.data --out-dir out 2>&1 | grep -c "
                           "'app: already loaded'"),
                 "2\n");
}

TEST(a_failed_gate_gives_status_3)
{
    write_captures();
    succeed("rm app; jd2ff --each a/perf.data perf.data --out-dir out --min-resolved 90; test $? = 3");
    expect_lines(output_of("ls out"), "a-perf.json.gz\nperf.json.gz\n");
}

TEST(the_report_never_replaces_an_output)
{
    write_plain_recording();
    succeed("jd2ff --each perf.data --out-dir out --report out/perf.json.gz; test $? = 1");
}

TEST(an_output_never_replaces_another_capture)
{
    write_captures();
    succeed("cp third.data.gz perf.json.gz; jd2ff --each perf.data perf.json.gz --out-dir .; test $? = 1");
    succeed("cmp third.data.gz perf.json.gz");
}

static const char *const misuses[] = {"--each perf.data", "--out-dir out",
                                      "--each perf.data --out-dir out -o x"};

TEST_EACH(each_and_its_folder_go_together, COUNT_OF(misuses))
{
    write_plain_recording();
    succeed("jd2ff %s; test $? = 2", misuses[_i]);
}

TEST(a_symbol_folder_is_walked_once)
{
    write_captures();
    succeed("mkdir store && mv app store/renamed");
    expect_lines(output_of("jd2ff -v --strict --each a/perf.data b/perf.data perf.data --out-dir out "
                           "--symbol-dir store 2>&1 | grep -c 'store: indexed'"),
                 "1\n");
    expect_lines(firefox_stacks(firefox_read("out/perf.json.gz")), PLAIN_STACKS);
}

TEST(each_capture_is_told_of_a_wrong_debug_file)
{
    write_captures();
    specimen_install("fixed", "app.debug", SPECIMEN_BASE);
    succeed("strip app && objcopy --add-gnu-debuglink=app.debug app && "
            "jd2ff --each a/perf.data b/perf.data --out-dir out --report report.json");
    expect_contains(json_string(last_report(), "captures.1.warnings.0.code"), "build-id-mismatch");
}

TEST(kernel_symbols_serve_only_captures_of_one_kernel)
{
    for (int i = 0; i < 3; i++) {
        struct recording *recording = recording_new();
        if (i != 2)
            add_kernel(recording);
        struct specimen app = start_app(recording);
        add_sample(recording, UNDER_MAIN(app, IN_SYSTEM_CALL, app.leaf));
        recording_write(recording, text("%d.data", i));
    }
    succeed("jd2ff --kallsyms kallsyms --each 0.data 1.data 2.data --out-dir out && for i in 0 1 2; do "
            "jd2ff --kallsyms kallsyms $i.data && cmp profile.json.gz out/$i.json.gz || exit; done");
    expect_contains(output_of("jd2fold out/1.json.gz"), "enter_system_call");
}
