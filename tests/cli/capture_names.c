/* Where the frames of a samply capture get their names, and when they must not get any. */
#include "tests/cli/cli.h"

#define SHAPES "testdata/macho/arm64"
#define SHAPES_ID "4C4C441155553144A1B00370E7A17DB7"
#define SHAPES_GUID "4c4c4411-5555-3144-a1b0-0370e7a17db7"
#define BY_BREAKPAD_ID "\"breakpadId\":\"" SHAPES_ID "0\""
#define BY_CODE_ID "\"codeId\":\"" SHAPES_ID "\""

/* From llvm-symbolizer's frames.txt. */
#define IN_FIRST 0x2d8
#define IN_HIDDEN 0x31c
#define IN_ADD_SQUARE 0x310
#define SHAPES_STACK "app;py::outer:a.py;py::inner:a.py;first;hidden;add_square 2\n"

/* Each frame has a stack, a function and a string of the same number. The columns end in commas. */
struct draft {
    const char *library;
    int count;
    const char *names, *numbers, *parents, *addresses, *resources;
    const char *threads;
};

static struct draft draft_new(const char *path, const char *ids)
{
    return (struct draft){
        text("{\"name\":\"libshapes.dylib\",\"path\":\"%s\",\"arch\":\"arm64\",%s}", path, ids),
        0,
        "",
        "",
        "",
        "",
        "",
        ""};
}

/* An address from JIT_BASE up is absolute. Returns the stack. */
static int add_frame(struct draft *draft, int parent, uint64_t address)
{
    bool is_absolute = address >= JIT_BASE;
    draft->names = text("%s\"0x%" PRIx64 "\",", draft->names, address);
    draft->numbers = text("%s%d,", draft->numbers, draft->count);
    draft->parents = text("%s%s,", draft->parents, parent < 0 ? "null" : text("%d", parent));
    draft->addresses = text("%s%d,", draft->addresses, is_absolute ? -1 : (int)address);
    draft->resources = text("%s%d,", draft->resources, is_absolute ? -1 : 0);
    return draft->count++;
}

static const char *column(const char *cells)
{
    return text("[%.*s]", (int)strlen(cells) - 1, cells);
}

static const char *repeated(const char *cell, int count)
{
    const char *cells = "";
    for (int i = 0; i < count; i++)
        cells = text("%s%s,", cells, cell);
    return column(cells);
}

/* `times` are milliseconds with commas between them. `dump` is what an mmap marker at 100 ms names. */
static void add_thread(struct draft *draft, int pid, int stack, const char *times, int dump)
{
    int count = count_occurrences(times, ",") + 1;
    const char *markers = dump < 0 ? "\"length\":0,\"name\":[],\"startTime\":[],\"data\":[]"
                                   : text("\"length\":1,\"name\":[%d],\"startTime\":[100],"
                                          "\"data\":[{\"type\":\"mmap\",\"name\":%d}]",
                                          dump, dump);
    draft->threads =
        text("%s{\"name\":\"app\",\"processName\":\"app\",\"pid\":\"%d\",\"tid\":\"%d\","
             "\"samples\":{\"length\":%d,\"stack\":%s,\"time\":[%s]},\"markers\":{%s}},",
             draft->threads, pid, pid, count, repeated(text("%d", stack), count), times, markers);
}

static void draft_write(const struct draft *draft)
{
    int count = draft->count;
    const char *numbers = column(draft->numbers);
    const char *nulls = repeated("null", count);
    const char *zeros = repeated("0", count);
    const char *falses = repeated("false", count);
    const char *frames =
        text("{\"length\":%d,\"address\":%s,\"func\":%s,\"inlineDepth\":%s,\"category\":%s,"
             "\"subcategory\":%s,\"nativeSymbol\":%s,\"line\":%s,\"column\":%s}",
             count, column(draft->addresses), numbers, zeros, zeros, zeros, nulls, nulls, nulls);
    const char *functions =
        text("{\"length\":%d,\"name\":%s,\"resource\":%s,\"isJS\":%s,\"relevantForJS\":%s,"
             "\"source\":%s,\"lineNumber\":%s,\"columnNumber\":%s}",
             count, numbers, column(draft->resources), falses, falses, nulls, nulls, nulls);
    write_text("capture.json",
               text("{\"meta\":{\"preprocessedProfileVersion\":60,\"oscpu\":\"macOS 15.1\",\"interval\":1,"
                    "\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]}]},"
                    "\"libs\":[%s],\"shared\":{\"stringArray\":[%s\"libshapes.dylib\",\"%s\"],"
                    "\"frameTable\":%s,\"funcTable\":%s,"
                    "\"stackTable\":{\"length\":%d,\"frame\":%s,\"prefix\":%s},"
                    "\"resourceTable\":{\"length\":1,\"lib\":[0],\"name\":[%d],\"host\":[null],\"type\":[1]},"
                    "\"sources\":{\"length\":0,\"uuid\":[],\"filename\":[]},"
                    "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
                    "\"functionSize\":[]}},\"threads\":%s}",
                    draft->library, draft->names, scratch_path(text("jit-%d.dump", FIRST_PID)), frames,
                    functions, count, numbers, column(draft->parents), count, column(draft->threads)));
}

static struct dump *macos_dump(uint32_t pid)
{
    struct dump *dump = dump_new(pid);
    dump->wide_tid = true;
    dump->clock_shift = 2 * DAY;
    return dump;
}

static void write_macos_capture(const char *ids)
{
    succeed("mkdir lib && cp %s lib/libshapes.dylib && cp -r %s lib", source_path(SHAPES "/stripped.dylib"),
            source_path(SHAPES "/libshapes.dylib.dSYM"));
    struct dump *dump = macos_dump(FIRST_PID);
    dump_load(dump, START_TIME, SLOT(0), SLOT_SIZE, "py::outer:a.py");
    dump_load(dump, START_TIME + MILLISECOND, SLOT(1), SLOT_SIZE, "py::inner:a.py");
    dump_write(dump, "lib/python.dump");
    struct draft draft = draft_new(scratch_path("lib/libshapes.dylib"), ids);
    int stack = add_frame(&draft, add_frame(&draft, -1, IN_SLOT(0)), IN_SLOT(1));
    stack = add_frame(&draft, add_frame(&draft, stack, IN_FIRST), IN_ADD_SQUARE);
    add_thread(&draft, FIRST_PID, stack, "200,201", -1);
    draft_write(&draft);
}

static void expect_macos_capture_is_named(const char *ids)
{
    write_macos_capture(ids);
    succeed("jd2ff --report report.json capture.json lib/python.dump -o named.json && rm -r lib");
    expect_warnings("");
    expect_lines(output_of("jd2fold named.json"), SHAPES_STACK);
    expect_contains(read_file("named.json", NULL), "shapes.cpp");
}

TEST(macos_capture_is_named_by_code_id)
{
    expect_macos_capture_is_named(BY_CODE_ID);
}

/* The ids are from llvm-dwarfdump, and the lines from llvm-symbolizer's frames.txt. */
TEST(a_bundle_keeps_the_objects_of_a_debug_map)
{
    succeed("cp -r %s map", source_path("testdata/macho/map"));
    const char *uuid = output_of("tr -d '\\n-' <map/arm64/uuid.txt");
    struct draft draft = draft_new(scratch_path("map/arm64/libmap.dylib"), text("\"codeId\":\"%s\"", uuid));
    uint64_t in_front = strtoull(read_file("map/arm64/addresses.txt", NULL), NULL, 16);
    add_thread(&draft, FIRST_PID, add_frame(&draft, -1, in_front), "1", -1);
    draft_write(&draft);
    succeed("jdpack capture.json --symbol-dir map -o bundle.tar.gz && rm -r map");
    expect_contains(output_of("jdtop --lines bundle.tar.gz"), "front.c:44");
}

/* By llvm-nm on the file before it was stripped, `hidden` starts at 0x2f4. */
TEST(function_starts_give_the_bounds_of_a_stripped_function)
{
    struct draft draft = draft_new(scratch_path("libshapes.dylib"), BY_CODE_ID);
    succeed("cp %s libshapes.dylib", source_path(SHAPES "/stripped.dylib"));
    add_thread(&draft, FIRST_PID, add_frame(&draft, -1, IN_HIDDEN), "1", -1);
    add_thread(&draft, FIRST_PID + 1, add_frame(&draft, -1, IN_ADD_SQUARE), "1", -1);
    draft_write(&draft);
    expect_contains(output_of("jdtop --addrs capture.json"), "100.00%  libshapes.dylib+0x2f4");
}

TEST(macos_capture_is_named_by_breakpad_id)
{
    expect_macos_capture_is_named(BY_BREAKPAD_ID);
}

TEST(bundle_of_a_macos_capture_holds_the_library_and_its_dsym)
{
    write_macos_capture(BY_CODE_ID);
    succeed("jdpack --report report.json capture.json lib/python.dump -o all.jdpack && rm -r lib");
    expect_warnings("");
    expect_lines(output_of("jd2fold all.jdpack"), SHAPES_STACK);
}

static void write_native_capture(const char *ids)
{
    struct draft draft = draft_new(scratch_path("libshapes.dylib"), ids);
    add_thread(&draft, FIRST_PID, add_frame(&draft, add_frame(&draft, -1, IN_FIRST), IN_HIDDEN), "1", -1);
    draft_write(&draft);
}

/* The second symbol has no size. */
static void write_sidecar(const char *guid)
{
    write_text("capture.syms.json",
               text("{\"string_table\":[\"first\",\"hidden\"],\"data\":[{\"debug_id\":\"%s\","
                    "\"symbol_table\":[{\"rva\":%d,\"size\":36,\"symbol\":0},{\"rva\":%d,\"symbol\":1}],"
                    "\"known_addresses\":[[%d,0],[%d,1]]}]}",
                    guid, 0x2d0, 0x2f4, IN_FIRST, IN_HIDDEN));
}

static void expect_no_names(void)
{
    succeed("jd2ff --report report.json capture.json -o named.json");
    expect_lacks(read_file("named.json", NULL), "first");
    expect_contains(read_file("named.json", NULL), "\"0x2d8\"");
}

TEST(sidecar_names_frames_without_the_binary)
{
    write_native_capture(BY_BREAKPAD_ID);
    write_sidecar(SHAPES_GUID);
    succeed("jd2ff capture.json -o named.json && rm capture.syms.json");
    expect_lines(output_of("jd2fold named.json"), "app;first;hidden 1\n");
}

TEST(sidecar_is_mentioned_only_if_it_is_there_and_unreadable)
{
    write_native_capture(BY_BREAKPAD_ID);
    expect_lacks(succeed("jd2fold capture.json").messages, "syms.json");
    succeed("ln -s capture.syms.json capture.syms.json");
    expect_contains(succeed("jd2fold capture.json").messages, "capture.syms.json: not used: cannot open");
}

TEST(sidecar_of_another_build_gives_no_names)
{
    write_native_capture(BY_BREAKPAD_ID);
    write_sidecar("4c4c4411-5555-3144-a1b0-0370e7a17db8");
    expect_no_names();
}

TEST(sidecar_gives_no_names_where_neither_has_an_id)
{
    write_native_capture("\"breakpadId\":\"000000000000000000000000000000000\"");
    write_sidecar("00000000-0000-0000-0000-000000000000");
    expect_no_names();
}

TEST(sidecar_gives_no_names_to_file_offsets)
{
    write_native_capture(BY_BREAKPAD_ID ",\"addressesAreFileOffsets\":true");
    write_sidecar(SHAPES_GUID);
    expect_no_names();
}

TEST(bundle_holds_the_sidecar)
{
    write_native_capture(BY_BREAKPAD_ID);
    write_sidecar(SHAPES_GUID);
    succeed("jdpack capture.json -o all.jdpack && rm capture.syms.json");
    expect_lines(output_of("jd2fold all.jdpack"), "app;first;hidden 1\n");
}

TEST(another_build_gives_no_names_and_a_second_run_finishes)
{
    write_native_capture(BY_BREAKPAD_ID);
    succeed("cp %s .", source_path("testdata/macho/x86_64/libshapes.dylib"));
    expect_no_names();
    expect_contains(read_file("report.json", NULL), "another build");
    succeed("jd2ff named.json --symbol-dir %s -o again.json", source_path(SHAPES));
    expect_lines(output_of("jd2fold again.json"), "app;first;hidden 1\n");
}

TEST(second_run_finishes_a_profile_of_a_recording)
{
    write_plain_recording();
    succeed("mkdir away && mv app away && jd2ff perf.data -o first.json");
    expect_lacks(read_file("first.json", NULL), "specimen_leaf");
    succeed("jd2ff first.json --symbol-dir away -o second.json && rm -r away");
    expect_lines(output_of("jd2fold second.json"), PLAIN_STACKS);
}

TEST(one_address_is_other_code_in_another_process)
{
    struct draft draft = draft_new("/none", BY_CODE_ID);
    int stack = add_frame(&draft, add_frame(&draft, -1, IN_SLOT(0)), IN_SLOT(1));
    for (int i = 0; i < 3; i++)
        add_thread(&draft, FIRST_PID + i, stack, "200", -1);
    draft_write(&draft);
    for (int i = 0; i < 2; i++) {
        struct dump *dump = macos_dump(FIRST_PID + i);
        dump_load(dump, START_TIME, SLOT(0), SLOT_SIZE, text("caller_%d", i));
        dump_load(dump, START_TIME, SLOT(1), SLOT_SIZE, "callee");
        dump_write(dump, text("%d.dump", i));
    }
    succeed("jd2ff capture.json 1.dump 0.dump -o named.json && rm *.dump");
    const char *stacks = output_of("jd2fold --pid named.json");
    expect_contains(stacks, "app-5000001;caller_0;callee 1\n");
    expect_contains(stacks, "app-5000002;caller_1;callee 1\n");
    ck_assert_int_eq(count_occurrences(stacks, "callee"), 2);
}

TEST(one_address_is_other_code_at_another_time)
{
    struct draft draft = draft_new("/none", BY_CODE_ID);
    int stack = add_frame(&draft, add_frame(&draft, -1, IN_SLOT(0)), IN_SLOT(1));
    add_thread(&draft, FIRST_PID, stack, "300,600,1400,1700,1900", draft.count + 1);
    draft_write(&draft);
    struct dump *dump = macos_dump(FIRST_PID);
    dump_load(dump, START_TIME, SLOT(0), SLOT_SIZE, "early");
    dump_load(dump, START_TIME, SLOT(1), SLOT_SIZE, "callee");
    dump_load(dump, START_TIME + SECOND, SLOT(0), SLOT_SIZE, "late");
    dump_write(dump, text("jit-%d.dump", FIRST_PID));
    succeed("jd2ff capture.json -o named.json && rm *.dump");
    expect_lines(output_of("jd2fold named.json"), "app;early;callee 2\napp;late;callee 3\n");
}

TEST(rare_jit_frames_are_named_too)
{
    struct draft draft = draft_new("/none", BY_CODE_ID);
    int native = add_frame(&draft, -1, IN_FIRST);
    int rare = add_frame(&draft, native, IN_SLOT(0));
    for (int i = 0; i < 10; i++)
        add_thread(&draft, FIRST_PID, native, "1,2,3,4,5,6,7,8,9,10", -1);
    add_thread(&draft, FIRST_PID, rare, "200", draft.count + 1);
    draft_write(&draft);
    struct dump *dump = macos_dump(FIRST_PID);
    dump_load(dump, START_TIME, SLOT(0), SLOT_SIZE, "rare");
    dump_write(dump, text("jit-%d.dump", FIRST_PID));
    expect_contains(output_of("jd2fold capture.json jit-%d.dump", FIRST_PID), ";rare 1\n");
    expect_contains(output_of("jd2fold capture.json"), ";rare 1\n");
}

#define SYSTEM_LIBRARY "/usr/lib/system/libsystem_m.dylib"

TEST(a_library_in_the_dyld_cache_is_left_for_the_viewer)
{
    struct draft draft = draft_new(SYSTEM_LIBRARY, BY_CODE_ID);
    add_thread(&draft, FIRST_PID, add_frame(&draft, -1, IN_FIRST), "1", -1);
    draft_write(&draft);
    succeed("sed -i 's/\"interval\"/\"symbolicated\":false,&/' capture.json");
    expect_contains(succeed("jd2ff --strict capture.json -o out.json").messages, "--presymbolicate");
    expect_contains(read_file("out.json", NULL), "\"symbolicated\":false");
    succeed("jd2ff --strict capture.json --symbol-dir %s -o out.json", source_path(SHAPES));
    expect_contains(read_file("out.json", NULL), "\"symbolicated\":true");
}

TEST(a_windows_library_is_shown_by_its_name)
{
    struct draft draft = draft_new("C:\\\\work\\\\app.exe", BY_CODE_ID);
    add_thread(&draft, FIRST_PID, add_frame(&draft, -1, IN_FIRST), "1", -1);
    draft_write(&draft);
    ck_assert_str_eq(output_of("jd2fold capture.json"), "app;[app.exe] 1\n");
}

TEST(junk_at_the_outer_end_of_a_chain_needs_no_dump)
{
    struct draft draft = draft_new(source_path(SHAPES "/libshapes.dylib"), BY_CODE_ID);
    add_thread(&draft, FIRST_PID, add_frame(&draft, add_frame(&draft, -1, 2 * JIT_BASE), IN_FIRST), "1,2",
               -1);
    draft_write(&draft);
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, START_TIME, SLOT(0), SLOT_SIZE, "py::f:a.py");
    dump_write(dump, "own.dump");
    succeed("jd2fold --strict capture.json && jd2fold --strict capture.json own.dump");
}

TEST(elided_frames_and_sleeping_threads_are_counted)
{
    struct draft draft = draft_new(source_path(SHAPES "/libshapes.dylib"), BY_CODE_ID);
    int first = add_frame(&draft, -1, IN_FIRST);
    add_thread(&draft, FIRST_PID, add_frame(&draft, first, JIT_BASE), "1,2", -1);
    add_thread(&draft, FIRST_PID + 1, first, "3", -1);
    draft_write(&draft);
    succeed("sed -i 's/\"0x7f0*\"/\"(200 frames elided)\"/' capture.json");
    expect_contains(run_expecting(1, "jd2fold --on-cpu capture.json").messages, "has no CPU times");
    succeed("sed -i 's/\"time\":.1,2./&,\"threadCPUDelta\":[0,900]/' capture.json");
    expect_contains(succeed("jd2fold --report report.json capture.json").messages, "33% of the weight");
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 2);
    ck_assert_int_eq(json_integer(last_report(), "stacks.unjudged"), 1);
    expect_lines(output_of("jd2fold --on-cpu capture.json"),
                 "app;first 1\napp;first;(200 frames elided) 1\n");
}
