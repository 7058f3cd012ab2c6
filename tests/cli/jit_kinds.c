/* Runtimes that order their records, name their files, spell their names or keep their code in other ways. */
#include "tests/cli/cli.h"

static struct recording *record_slots(unsigned count)
{
    struct recording *recording = recording_new();
    struct specimen app = start_jit_app(recording);
    recording->time = START_TIME + SECOND;
    for (unsigned slot = 0; slot < count; slot++)
        add_sample(recording, UNDER_MAIN(app, IN_SLOT(slot)));
    return recording;
}

TEST(line_records_find_their_code_by_address)
{
    struct dump *dump = dump_new(FIRST_PID);
    dump_line(dump, START_TIME, SLOT(1), "b.c", 20);
    dump_line(dump, START_TIME, SLOT(0), "a.c", 10);
    dump_line(dump, START_TIME, SLOT(7), "never_loaded.c", 70);
    for (unsigned slot = 0; slot < 3; slot++)
        dump_load(dump, START_TIME + MILLISECOND, SLOT(slot), SLOT_SIZE, text("f%u", slot));
    dump_write(dump, "jit.dump");
    recording_write(record_slots(3), "perf.data");
    expect_lines(output_of("jdtop --lines jit.dump perf.data | awk '$3 ~ /^f/ { print $3, $4 }'"),
                 "f0 a.c:10\nf1 b.c:20\nf2 \n");
}

#define NUMBA "8__main__8hot_loopB2v1B38c8tJTIeFIjxB2IKSgI4CrvQClQZ6FczSBAA_3dEx"

static const struct {
    const char *logged;
    const char *shown;
    bool is_script;
} names[] = {
    {"_ZN4demo3hot17h0123456789abcdefE", "demo::hot", true},
    {"wasm[0]::_ZN1a1fEi", "wasm[0]::a::f", true},
    {"_ZN" NUMBA, "__main__.hot_loop", true},
    {"_ZN7cpython" NUMBA, "__main__.hot_loop [cpython wrapper]", false},
    {"cfunc._ZN" NUMBA, "__main__.hot_loop [cfunc wrapper]", false},
    {"py::_ZN1a1fEi:/a.py", "py::_ZN1a1fEi:/a.py", true},
    {"_Zero", "_Zero", false},
    {"JSC-FTL: hot#AbCdEf", "JSC: hot#AbCdEf", true},
    {"JSC-Baseline: hot#AbCdEf", "JSC: hot#AbCdEf", true},
    {"JSC-Thunk: CallTrampoline", "JSC-Thunk: CallTrampoline", false},
};

TEST_EACH(a_logged_name_is_spelt_out, COUNT_OF(names))
{
    write_text("jit.map", map_line(0, names[_i].logged));
    struct recording *recording = record_slots(1);
    expect_lines(fold(recording, "jit.map"), text("app;_start;main;%s 1\n", names[_i].shown));
    ck_assert_int_eq(count_occurrences(fold(recording, "jit.map --script-only"), names[_i].shown),
                     names[_i].is_script);
}

static const char *const bun_files[] = {"jit-77-5000001.dump", "jit-77-5000001-IuRwik"};

TEST_EACH(buns_dump_is_found_beside_the_recording, COUNT_OF(bun_files))
{
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME + MILLISECOND, SLOT(0), SLOT_SIZE, "JSC-DFG: hot#AbCdEf");
    dump_write(dump, bun_files[_i]);
    firefox_function(convert(record_slots(1), ""), "hot");
}

TEST(a_map_names_code_in_a_mapped_file_and_no_code_that_has_a_symbol)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_mapping(recording,
                (struct recorded_mapping){.path = "/dev/shm/code", .start = JIT_BASE, .size = JIT_SIZE});
    add_sample(recording, UNDER_MAIN(app, app.leaf, IN_SLOT(0)));
    write_text(text("perf-%d.map", FIRST_PID),
               text("%s%" PRIx64 " 8 impostor\n", map_line(0, "compiled"), app.leaf - 4));
    expect_lines(fold(recording, ""), "app;_start;main;compiled;specimen_leaf 1\n");
    expect_warnings("");
}
