/* Fails each allocation of the tools and of sym.h in turn. tests/memory/starve.c does that, and judges each
 * run. These tests make its inputs, and check that the run with no failure used them all. */
#include "tests/cli/cli.h"

#include <stdlib.h>

#define OTHER_BASE UINT64_C(0x566600000000)
#define SHAPES "testdata/macho/fat/libshapes.dylib"

static const char *const converters[] = {"jd2ff -j 1", "jd2fold -j 1", "jd2ff -j 2", "jd2fold -j 2"};

static const char *starve(const char *command)
{
    struct outcome outcome = run("%s%s", build_path("tests/starved-"), command);
    ck_assert_msg(outcome.status == 0, "%s:\n%.4000s", command, outcome.messages);
    return outcome.output;
}

static const char *starve_converter(const char *converter, const char *arguments)
{
    return starve(text("%s -o - --report report.json %s", converter, arguments));
}

/* Returns the offset of a call in the inlined function `inner`. Only symbols/inlined.debug has its DWARF. */
static uint64_t install_inlined(const char *compression)
{
    succeed("mkdir -p symbols && cp %s inlined && "
            "objcopy --only-keep-debug --compress-debug-sections=%s inlined symbols/inlined.debug && "
            "objcopy --strip-all --add-gnu-debuglink=symbols/inlined.debug inlined",
            build_path("tests/inlined.5"), compression);
    return strtoull(output_of("./inlined"), NULL, 16);
}

static void write_jit_files(void)
{
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME, SLOT(0), SLOT_SIZE, "py::from_dump:/a.py");
    dump_load(dump, START_TIME, SLOT(1), SLOT_SIZE, "JS:*other /a.js:3:4");
    dump_write(dump, text("jit-%d.dump", FIRST_PID));
    write_text(text("perf-%d.map", FIRST_PID + 1), map_line(2, "from_map"));
}

static void write_recording(bool copies_stacks)
{
    struct recording *recording = recording_new();
    if (copies_stacks)
        recording_copy_stacks(recording, 512);
    void (*add)(struct recording *, struct chain) = copies_stacks ? add_stack_sample : add_sample;
    add_kernel(recording);
    struct specimen app = start_jit_app(recording);
    uint64_t in_inner = OTHER_BASE + install_inlined(copies_stacks ? "zstd" : "zlib");
    add_mapping(recording, (struct recorded_mapping){scratch_path("inlined"), OTHER_BASE, 0x4000, 0, 0, 0});
    add_mapping(recording, (struct recorded_mapping){"/nowhere/gone.so", 2 * JIT_SIZE, 0x1000, 0, 0, 0});
    write_jit_files();
    add(recording, UNDER_MAIN(app, IN_SCHEDULER, IN_SYSTEM_CALL, app.leaf));
    add(recording, UNDER_MAIN(app, app.leaf, IN_SLOT(1), IN_SLOT(0)));
    add(recording, UNDER_MAIN(app, in_inner));
    add(recording, UNDER_MAIN(app, 2 * JIT_SIZE + 16));
    add_fork(recording, FIRST_PID + 1, FIRST_PID + 1);
    recording_switch_to(recording, FIRST_PID + 1, FIRST_PID + 1);
    add(recording, UNDER_MAIN(app, IN_SLOT(2), IN_SLOT(0)));
    add_exit(recording);
    recording_write(recording, "perf.data");
}

#define RECORDING "--kallsyms kallsyms --sysroot / --symbol-dir symbols --jit-dir . perf.data"

static void expect_every_source(const char *output)
{
    const char *const names[] = {"specimen_leaf", "pick_next_task", "from_dump", "from_map", "inner"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_contains(output, names[i]);
}

TEST_EACH(converts_call_chains, COUNT_OF(converters))
{
    write_recording(false);
    expect_every_source(starve_converter(converters[_i], RECORDING));
}

TEST_EACH(converts_stack_copies, COUNT_OF(converters))
{
#ifndef __x86_64__
    test_skip("the synthetic stacks are those of x86-64");
#endif
    write_recording(true);
    expect_every_source(starve_converter(converters[_i], RECORDING));
}

TEST_EACH(converts_a_bundle, COUNT_OF(converters))
{
    write_recording(false);
    succeed("jdpack -o bundle.tar.%s " RECORDING " && rm -r app inlined symbols *.dump *.map",
            _i % 2 ? "gz" : "zst");
    expect_every_source(starve_converter(converters[_i], "bundle.tar.*"));
}

/* jd2ff writes the capture back with names, and jd2fold reads it into the model. */
TEST_EACH(converts_a_capture, COUNT_OF(converters))
{
    write_jit_files();
    succeed("cp -r %s* . && sed -e 's|/nowhere/gone.so|%s|; s/gone.so/libshapes.dylib/; s/, 16]/, 784]/' "
            "-e 's/\"abababab\"/\"4C4C441155553144A1B00370E7A17DB7\", \"arch\": \"arm64\"/' "
            "-e 's/\"stack\": .3, 2./\"stack\": [3, 4]/; s/\"frame\": [^}]*/\"frame\": [0, 1, 2, 3, 4], "
            "\"prefixOffset\": [0, 1, 1, 1, 1], \"length\": 5/' %s | gzip >capture.json.gz",
            source_path(SHAPES), scratch_path("libshapes.dylib"),
            source_path("testdata/captures/format-70.json"));
    const char *output = starve_converter(converters[_i], "capture.json.gz *.dump");
    expect_contains(output, "add_square");
    expect_contains(output, "other");
}

TEST_EACH(converts_collapsed_stacks, COUNT_OF(converters))
{
    write_text("stacks", "app;main;py::f:/a.py_[j];read_[k] 3\napp;[truncated];main 2\nother;main 1\n");
    expect_contains(starve_converter(converters[_i], "stacks"), "main");
}

TEST(writes_pprof_and_flame_graphs)
{
    write_text("stacks", "app;main;py::f:/a.py_[j];read_[k] 3\nother;main 1\n");
    expect_contains(starve_converter("jd2svg", "stacks"), "main");
    starve_converter("jd2pprof", "stacks >profile.pb");
}

/* The client asks a module and then a process. */
static void expect_found_twice(int jobs, const char *path, uint64_t address, const char *name)
{
    const char *output = starve(text("client %d %s %" PRIx64 " 1", jobs, path, address));
    ck_assert_msg(count_occurrences(output, name) == 2, "%s is not twice in: %s", name, output);
}

TEST_EACH(looks_up_in_elf, 2)
{
    expect_found_twice(_i + 1, "inlined", install_inlined("zlib"), " inner ");
}

TEST_EACH(looks_up_in_split_dwarf, 2)
{
    succeed("cc -O2 -gdwarf-4 -gsplit-dwarf -c %s -o app.o && objcopy --compress-debug-sections app.dwo && "
            "cc -pie app.o -o app",
            source_path("testdata/programs/inlined.c"));
    uint64_t address = strtoull(output_of("./app"), NULL, 16);
    expect_found_twice(_i + 1, "app", address, " inner ");
    succeed("rm app.dwo");
    expect_contains(starve(text("client %d app %" PRIx64, _i + 1, address)), "app.dwo was not found");
}

TEST_EACH(looks_up_in_macho, 2)
{
    expect_found_twice(_i + 1, source_path("testdata/macho/arm64/libshapes.dylib"), 0x310, "add_square");
}

TEST(looks_up_in_jit_files)
{
    write_jit_files();
    expect_found_twice(1, "*.dump", IN_SLOT(0), "from_dump");
    expect_found_twice(1, "*.map", IN_SLOT(2), "from_map");
}
