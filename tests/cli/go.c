/* Names the stripped Go programs of testdata/go. The lines are those of runtime.go there. */
#include "tests/cli/cli.h"
#include "tests/support/go_fixture.h"

#include <string.h>

#define MIX_FRAMES                                                                                           \
    "runtime.mix\n/src/runtime.go:7\nruntime.mixTwice\n/src/runtime.go:10\nruntime.leaf\n/src/"              \
    "runtime.go:16\n"
#define MIDDLE_FRAME "runtime.middle\n/src/runtime.go:22\n"
#define NO_FRAME "??\n??:0\n"

enum {
    NEWEST = GO_RELEASE_COUNT - 1,
    /* In the ELF header. */
    SECTIONS_OFFSET = 0x28,
    SECTION_COUNT = 0x3c,
    /* In the table's header, from 1.18. */
    FUNCTION_COUNT = 8,
    FUNCTIONS_OFFSET = 64,
};

struct program {
    char *data;
    size_t size;
    char *table;
};

static struct program read_program(int release)
{
    struct program program;
    program.data = read_file(go_fixture(release), &program.size);
    program.table = (char *)memmem(program.data, program.size, "\xff\xff\xff\0\0\1\10", 7) - 1;
    return program;
}

static uint32_t number_at(const char *place)
{
    uint32_t number;
    memcpy(&number, place, sizeof number);
    return number;
}

/* Asks for `mix` and for the call in `middle`. */
static struct outcome name_two(int release, struct program program)
{
    write_file("app", program.data, program.size);
    return succeed("jdsym -f -i -e app %#" PRIx64 " %#" PRIx64, go_fixture_mix(release),
                   go_fixture_address(release, "runtime.middle", "call"));
}

TEST_EACH(gives_functions_lines_and_inlined_calls, GO_RELEASE_COUNT)
{
    struct outcome outcome = name_two(_i, read_program(_i));
    ck_assert_str_eq(outcome.output, MIX_FRAMES MIDDLE_FRAME);
    ck_assert_str_eq(outcome.messages, "");
}

TEST_EACH(leaves_padding_without_a_name, GO_RELEASE_COUNT)
{
    ck_assert_str_eq(output_of("jdsym -f -e '%s' %#" PRIx64, go_fixture(_i),
                               go_fixture_address(_i, "runtime.middle", "ret") + 1),
                     NO_FRAME);
}

TEST_EACH(finds_the_table_without_sections, GO_RELEASE_COUNT)
{
    struct program program = read_program(_i);
    memset(program.data + SECTIONS_OFFSET, 0, sizeof(uint64_t));
    memset(program.data + SECTION_COUNT, 0, 2 * sizeof(uint16_t));
    ck_assert_str_eq(name_two(_i, program).output, MIX_FRAMES MIDDLE_FRAME);
}

TEST(a_damaged_function_costs_only_its_own_name)
{
    struct program program = read_program(NEWEST);
    char *index = program.table + number_at(program.table + FUNCTIONS_OFFSET);
    memset(index + number_at(index + 4) + 4, 0x7f, 4); /* the name of the first function */
    struct outcome outcome = name_two(NEWEST, program);
    ck_assert_str_eq(outcome.output, NO_FRAME MIDDLE_FRAME);
    expect_contains(outcome.messages, "its Go function table (.gopclntab) is damaged in places");
}

TEST(a_damaged_header_costs_the_table)
{
    struct program program = read_program(NEWEST);
    memset(program.table + FUNCTION_COUNT, 0x7f, 4);
    struct outcome outcome = name_two(NEWEST, program);
    ck_assert_str_eq(outcome.output, NO_FRAME NO_FRAME);
    expect_contains(outcome.messages, "its Go function table (.gopclntab) is damaged, or from a release");
}

TEST(lost_inline_trees_cost_only_the_lines_of_inlined_code)
{
    struct program program = read_program(NEWEST);
    uint64_t table = GO_BASE + (uint64_t)(program.table - program.data);
    char *module =
        memmem(program.table, program.size - (size_t)(program.table - program.data), &table, sizeof table);
    memset(module + 38 * sizeof table, 0, 10 * sizeof table);
    struct outcome outcome = name_two(NEWEST, program);
    ck_assert_str_eq(outcome.output, "runtime.leaf\n??:0\n" MIDDLE_FRAME);
    expect_contains(outcome.messages, "is damaged in places");
}

static struct recording *start_program(int release)
{
    struct recording *recording = recording_new();
    succeed("cp '%s' app", go_fixture(release));
    add_exec(recording, "app");
    add_mapping(recording,
                (struct recorded_mapping){.path = scratch_path("app"), .start = GO_BASE, .size = 0x2000});
    return recording;
}

TEST_EACH(a_call_chain_ends_at_the_scheduler_and_passes_the_system_stack, GO_RELEASE_COUNT)
{
    struct recording *recording = start_program(_i);
    uint64_t middle = go_fixture_return(_i, "runtime.middle");
    uint64_t goexit = go_fixture_return(_i, "runtime.goexit");
    add_sample(recording,
               CHAIN(go_fixture_mix(_i), middle, go_fixture_return(_i, "runtime.mcall"), middle, goexit));
    add_sample(recording, CHAIN(middle, go_fixture_return(_i, "runtime.systemstack"), goexit));
    expect_lines(fold(recording, "--sysroot /"),
                 "app;runtime.mcall;runtime.middle;runtime.leaf;runtime.mixTwice;runtime.mix 1\n"
                 "app;runtime.goexit;runtime.systemstack;runtime.middle 1\n");
}
