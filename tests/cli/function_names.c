/* What a profile takes to be one function, and what it calls it. */
#include "tests/cli/cli.h"

#define APP_ID "a made-up program id"
#define APP_ID_HEX "61206d6164652d75702070726f6772616d206964"
#define APP_START UINT64_C(0x400000)

/* Builds `app`, whose code lies as far from APP_START as from the start of the file, and a copy for nm. */
static struct recording *build(const char *arguments)
{
    succeed("cc -w -no-pie -Wl,--build-id=0x" APP_ID_HEX ",-Ttext-segment=0x400000 %s -o app && cp app whole",
            arguments);
    struct recording *recording = recording_new();
    recording->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    add_exec(recording, "app");
    add_mapping(recording,
                (struct recorded_mapping){.path = scratch_path("app"), .start = APP_START, .size = 0x10000});
    add_build_id(recording, scratch_path("app"), (const uint8_t *)APP_ID);
    return recording;
}

static uint64_t address_of(const char *symbol)
{
    const char *line = output_of("nm -n whole | awk '$3 == \"%s\" { print $1 }'", symbol);
    ck_assert_msg(*line, "no symbol %s", symbol);
    return strtoull(line, NULL, 16);
}

static void sample_each(struct recording *recording, const char *symbols)
{
    for (char *rest = text("%s", symbols); rest;)
        add_sample(recording, CHAIN(address_of(strsep(&rest, " "))));
}

static const char *function_named(const char *storage, const char *symbol)
{
    static int count;
    count++;
    return text("%s int f%d(void) __asm__(\"%s\"); int f%d(void) { return %d; }\n", storage, count, symbol,
                count, count);
}

/* The name to show comes first. A ~ marks a weak one. */
static const char *const aliases[] = {
    "~my_tanh ~my_tanhf32x ~my_tanhf64",
    "~MPI_Send PMPI_Send",
    "~my_strtol ~my_strtoq ~my_strtoll ~my_strtoimax",
    "~my_remainder ~my_drem ~my_remainderf64",
    "~my_fadd ~my_f32addf64",
    "my_strchr ~my_index",
    "~my_write __my_write",
};

TEST_EACH(the_alias_that_programmers_call_is_shown, COUNT_OF(aliases))
{
    const char *source = "static void target(void) {}\nint main(void) {}\n";
    const char *first = NULL;
    for (char *rest = text("%s", aliases[_i]); rest;) {
        const char *name = strsep(&rest, " ");
        bool is_weak = *name == '~';
        source = text("%svoid %s(void) __attribute__((alias(\"target\") %s));\n", source, name + is_weak,
                      is_weak ? ", weak" : "");
        first = first ? first : name + is_weak;
    }
    write_text("app.c", source);
    struct recording *recording = build("-g app.c");
    sample_each(recording, "target");
    expect_lines(fold(recording, ""), text("app;%s 1\n", first));
}

TEST(clones_merge_without_dwarf_and_namesakes_stay_apart)
{
    write_text("a.c", text("%s%s%s%s%s", function_named("", "main"), function_named("static", "main.cold"),
                           function_named("static", "step"), function_named("static", "step.part.0"),
                           function_named("static", "_Z4workv.isra.0")));
    write_text("b.c", text("%s%s", function_named("static", "step.constprop.0"),
                           function_named("static", "_Z4workv.cold")));
    struct recording *recording = build("a.c b.c");
    sample_each(recording, "main.cold main step step.part.0 step.constprop.0 _Z4workv.isra.0 _Z4workv.cold");
    expect_lines(fold(recording, ""), "app;main 2\napp;step 3\napp;work 2\n");
    const cJSON *profile = convert(recording, "");
    ck_assert_int_eq(json_integer(profile, "shared.funcTable.length"), 4);
    firefox_function(profile, "main");
    firefox_function(profile, "work()");
    ck_assert_str_eq(output_of("jdsym -f -e app %" PRIx64 " | head -n 1", address_of("main.cold")),
                     "main.cold\n");
}

TEST(a_go_function_may_be_called_cold)
{
    write_text("a.c", text("%s%s%s", function_named("", "main"), function_named("", "main.cold"),
                           function_named("", "runtime.main")));
    struct recording *recording = build("a.c");
    sample_each(recording, "main.cold");
    expect_lines(fold(recording, ""), "app;main.cold 1\n");
}

TEST(the_kernels_clones_merge)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    succeed("sed -i 's/enter_system_call/pick.isra.0/; s/pick_next_task/pick.cold/' kallsyms");
    add_exec(recording, "app");
    add_sample(recording, CHAIN(IN_SYSTEM_CALL));
    add_sample(recording, CHAIN(IN_SCHEDULER));
    expect_lines(fold(recording, "--kallsyms kallsyms"), "app;pick 2\n");
}

TEST(a_call_operator_keeps_its_brackets)
{
    write_text("a.c", text("%s%s", function_named("", "main"), function_named("", "_ZN1AclEv")));
    struct recording *recording = build("a.c");
    sample_each(recording, "_ZN1AclEv");
    convert(recording, "");
    expect_lines(output_of("jd2fold profile.json.gz"), "app;A::operator() 1\n");
    /* As another tool names a function that has no linkage name. */
    succeed("zcat profile.json.gz | sed 's/A::operator()()/operator()/' >other.json");
    expect_lines(output_of("jd2fold other.json"), "app;operator() 1\n");
}

/* One sample is at app.c:2, three at hot.h:1, and two at warm.h:2. */
static struct recording *record_included_code(void)
{
    write_text("hot.h", "__asm__(\"nop\\n.globl in_hot\\nin_hot: nop\");\n");
    write_text("warm.h", "\n__asm__(\"nop\\n.globl in_warm\\nin_warm: nop\");\n");
    write_text("app.c", "int main(void) {\n__asm__(\"nop\\n.globl in_own\\nin_own: nop\");\n"
                        "#include \"hot.h\"\n#include \"warm.h\"\n}\n");
    struct recording *recording = build("-g app.c");
    sample_each(recording, "in_own in_hot in_hot in_hot in_warm in_warm");
    return recording;
}

static void expect_included_lines(const char *file)
{
    const cJSON *profile = firefox_read(file);
    int function = firefox_function(profile, "main");
    ck_assert_str_eq(firefox_source(profile, function), scratch_path("hot.h"));
    ck_assert(cJSON_IsNull(json_at(profile, "shared.funcTable.lineNumber.%d", function)));
    char *lines = cJSON_PrintUnformatted(json_at(profile, "shared.frameTable.line"));
    ck_assert_str_eq(lines, "[null,1,null]");
    cJSON_free(lines);
    ck_assert_str_eq(output_of("jdtop --lines %s | awk 'NR > 1 { print $1, $3, $4 }'", file),
                     "50.00% main hot.h:1\n33.33% main warm.h:2\n16.67% main app.c:2\n");
}

TEST(included_code_keeps_its_lines_in_one_function)
{
    convert(record_included_code(), "");
    expect_included_lines("profile.json.gz");
    succeed("jd2ff profile.json.gz -o again.json");
    expect_included_lines("again.json");
}

TEST(included_code_keeps_its_lines_in_a_capture)
{
    struct recording *recording = record_included_code();
    succeed("mv app away");
    convert(recording, "");
    succeed("mv away app && jd2ff profile.json.gz -o named.json");
    expect_included_lines("named.json");
}

static struct recording *record_stripped(void)
{
    write_text("a.c", text("%s%s%s", function_named("", "main"), function_named("static", "one"),
                           function_named("static", "two")));
    struct recording *recording = build("a.c");
    for (unsigned offset = 0; offset < 3; offset++)
        add_sample(recording, CHAIN(address_of("one") + 4 * offset));
    add_sample(recording, CHAIN(address_of("two") + 4));
    succeed("strip app");
    return recording;
}

static void expect_row_for_each_function(const char *file)
{
    ck_assert_str_eq(output_of("jdtop --report report.json --addrs %s | awk 'NR > 1 { print $1, $3 }'", file),
                     text("75.00%% app+0x%" PRIx64 "\n25.00%% app+0x%" PRIx64 "\n",
                          address_of("one") - APP_START, address_of("two") - APP_START));
    ck_assert_int_eq(json_integer(last_report(), "frames.resolved"), 0);
    ck_assert_str_eq(output_of("jdtop %s | awk 'NR > 1 { print $1, $3 }'", file), "100.00% [app]\n");
    ck_assert_int_eq(count_occurrences(output_of("jd2fold --addrs %s", file), "\n"), 4);
}

static void expect_profile_of_stripped(const char *file)
{
    ck_assert_int_eq(json_integer(firefox_read(file), "shared.funcTable.length"), 2);
    expect_row_for_each_function(file);
    succeed("rm app");
    expect_row_for_each_function(file);
    succeed("cp whole app");
    expect_lines(output_of("jd2fold %s", file), "app;one 3\napp;two 1\n");
}

TEST(a_stripped_function_is_one_row)
{
    convert(record_stripped(), "");
    expect_row_for_each_function("perf.data");
    expect_profile_of_stripped("profile.json.gz");
    run_expecting(2, "jdtop --addrs --base perf.data perf.data");
}

TEST(a_stripped_function_is_one_row_in_a_capture_that_can_still_be_named)
{
    struct recording *recording = record_stripped();
    succeed("mv app away");
    ck_assert_int_eq(json_integer(convert(recording, ""), "shared.funcTable.length"), 4);
    succeed("mv away app && jd2ff --report report.json profile.json.gz -o once.json");
    ck_assert_int_eq(json_integer(last_report(), "frames.resolved"), 0);
    succeed("jd2ff once.json -o twice.json && cmp once.json twice.json");
    expect_profile_of_stripped("once.json");
}
