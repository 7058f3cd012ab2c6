/* Amounts in place of shares, and the gate on the total. */
#include "tests/cli/cli.h"

/* A text of `perf script` with `work` and `rest` samples in two functions under main. */
static void write_run(const char *path, const char *event, int period, int work, int rest)
{
    succeed("awk 'BEGIN { for (i = 0; i < %d; i++) printf \"app 1 1.000000: %d %s: \\n\\t 1150 %%s (/app)\\n"
            "\\t 1200 main (/app)\\n\\n\", i < %d ? \"work\" : \"rest\" }' >%s",
            work + rest, period, event, work, path);
}

TEST(amounts_are_seconds_events_or_counts)
{
    write_run("time", "cpu-clock:u", 2000000, 300, 200);
    write_run("faults", "page-faults", 10, 3, 1);
    write_text("stacks", "main;work 7\n");
    expect_contains(output_of("jdtop --absolute time"),
                    "Total: 1.000 s\n   Self   Total  Function  Module\n 0.600s  0.600s  work");
    expect_contains(output_of("jdtop --absolute --weight period time"), " 0.600s  0.600s  work");
    expect_contains(output_of("jdtop --absolute faults"), "Total: 40 events\n");
    expect_contains(output_of("jdtop --absolute stacks"), "Total: 7 samples\n");
}

TEST(a_profile_of_ours_keeps_its_unit)
{
    write_run("time", "cpu-clock", 2000000, 300, 200);
    write_run("faults", "page-faults", 10, 3, 1);
    write_text("stacks", "main;work 7\n");
    succeed("jd2ff time -o a.json && jd2ff --weight period time -o b.json && jd2ff faults -o c.json && jd2ff "
            "stacks -o d.json");
    ck_assert_str_eq(output_of("for p in a b c d; do jdtop --absolute $p.json | head -n 1; done"),
                     "Total: 1.000 s\nTotal: 1.000 s\nTotal: 40 events\nTotal: 7 samples\n");
    expect_contains(run_expecting(1, "jd2fold --merge a.json c.json").messages, "unlike events");
}

TEST(a_comparison_starts_with_both_totals)
{
    write_run("old", "cpu-clock", 1000000, 300, 200);
    write_run("new", "cpu-clock", 2000000, 400, 100);
    const char *totals = "Total: 0.500 s in the base, and now 1.000 s: +100.0%";
    expect_contains(output_of("jdtop --base old new | head -n 1"), totals);
    expect_contains(output_of("jdtop --markdown --base old new | head -n 1"), totals);
    expect_contains(output_of("jdtop --absolute --base old new"),
                    " 0.300s  0.800s  +0.500  0.800s  +0.500  up   work");
    succeed("jd2svg --absolute --base old new");
    expect_contains(read_file("flamegraph.svg", NULL), "1.000 s, was 0.500 s");
    expect_contains(read_file("flamegraph.svg", NULL), "<title>rest: 0.200 s, was 0.200 s");
}

TEST(the_rate_is_allowed_for)
{
    write_run("old", "cpu-clock", 4000000, 300, 200);
    write_run("same", "task-clock", 1000000, 1200, 800);
    write_run("slow", "cpu-clock", 8000000, 400, 100);
    succeed("jdtop --base old same --max-slowdown 1");
    const char *message =
        run_expecting(3, "jdtop -q --base old slow --max-slowdown 20 --json -o top.json").messages;
    expect_contains(message, "grew by 100.0%, from 2.000 to 4.000 s");
    expect_contains(message, "100% of that is in work");
    ck_assert_int_eq(json_integer(json_read("top.json"), "slowdown.percent"), 100);
    succeed("jdtop --base old slow --max-slowdown 100 && jdtop --base slow old --max-slowdown 0");
}

TEST(a_growth_that_is_spread_over_callees_is_laid_at_their_caller)
{
    succeed("printf 'app;main;a 700\\napp;main;b 300\\n' >old; cp old new; seq -f 'app;main;b;added;c%%g 20' "
            "60 >>new");
    const char *message = run_expecting(3, "jdtop -q --base old new --max-slowdown 20").messages;
    expect_contains(message,
                    "is in b, which with its callees grew from 300 to 1500 samples, mostly in added");
}

static const struct {
    const char *old;
    const char *new;
    const char *cause;
} slowdowns[] = {
    /* It has more than either caller. */
    {"app;main;a;helper 700\napp;main;b;helper 300\n", "app;main;a;helper 1400\napp;main;b;helper 600\n",
     "100% of that is in helper, which with its callees grew from 1000 to 2000 samples\n"},
    /* Another thread runs it too. */
    {"app;start;main;hot 500\napp;clone;hot 500\n", "app;start;main;hot 1500\napp;clone;hot 500\n",
     "100% of that is in hot, which with its callees grew from 1000 to 2000 samples\n"},
    /* Its caller lies nearer the leaves on average, and further from the root. */
    {"app;a;b;outer 2000\napp;a;b;outer;inner;x 100\napp;inner;y;z 2000\n",
     "app;a;b;outer 2000\napp;a;b;outer;inner;x 1100\napp;a;b;outer;inner;y 1000\napp;inner;y;z 2000\n",
     "100% of that is in inner, which with its callees grew from 2100 to 4100 samples\n"},
};

TEST_EACH(the_function_that_slowed_is_named_and_not_a_caller, COUNT_OF(slowdowns))
{
    write_text("old", slowdowns[_i].old);
    write_text("new", slowdowns[_i].new);
    expect_contains(run_expecting(3, "jdtop -q --base old new --max-slowdown 20").messages,
                    slowdowns[_i].cause);
}

TEST(a_script_function_is_named_before_the_interpreters)
{
    write_text("old", "app;py::main:a.py;eval;py::f:a.py;eval 500\n");
    write_text(
        "new",
        "app;py::main:a.py;eval;py::f:a.py;eval 500\napp;py::main:a.py;eval;py::f:a.py;eval;sort 600\n");
    expect_contains(run_expecting(3, "jdtop --base old new --max-slowdown 20").messages, "is in f, which");
}

static const struct {
    const char *bases;
    const char *runs;
    int status;
} series[] = {
    {"10000", "13000", 3},
    {"100", "130", 0}, /* too few samples */
    {"10000 10100 9900", "13000 13100 12900", 3},
    {"7000 10000 13000", "9000 13000 17000", 0}, /* the runs vary by more */
    {"7000 10000 13000", "18000 20000 26000", 3},
    {"10000 10100 9900", "13000", 3},
    {"10000", "11000 11100 10900", 0},
};

TEST_EACH(several_runs_give_the_noise, COUNT_OF(series))
{
    succeed("for n in %s; do echo \"main $n\" >old$n; done; for n in %s; do echo \"main $n\" >new$n; done",
            series[_i].bases, series[_i].runs);
    run_expecting(series[_i].status, "jdtop $(printf -- '--base %%s ' old*) new* --max-slowdown 20");
}

TEST(inputs_that_cannot_be_compared_are_refused)
{
    write_run("time", "cpu-clock", 1000000, 3, 2);
    write_run("faults", "page-faults", 1, 3, 2);
    write_run("misses", "cache-misses", 1, 3, 2);
    write_text("stacks", "main;work 7\n");
    expect_contains(run_expecting(1, "jdtop --base stacks time --max-slowdown 5").messages,
                    "one has CPU time and the other samples of no known length");
    expect_contains(run_expecting(1, "jdtop --base faults misses --absolute").messages, "page-faults");
    expect_contains(run_expecting(1, "jd2svg --base faults time --absolute").messages, "cannot be compared");
    expect_contains(output_of("jdtop --base stacks time"), "Total: 7 samples in the base, and now 0.005 s\n");
    run_expecting(2, "jdtop --max-slowdown 5 time");
    run_expecting(2, "jdtop time faults");
}
