/* Stacks through CPython's generated code, and which processes run CPython at all. The specimen stands in for
 * the interpreter: specimen_middle is its loop, which has a frame pointer. */
#include "tests/cli/cli.h"
#include "tests/support/recording_words.h"

#define IN_TRACE (JIT_BASE + 0x345)
#define HEAP UINT64_C(0x7e0000001000)
#define THROUGH_TRACE "python;_start;main;specimen_middle;[unknown]"

/* The frames of the loop and of main, from the given word of the stack. */
#define LOOP_FRAME(python, index) STACK_WORD((index) + 2), (python).main, 0, (python).start

static struct specimen start_python(struct recording *recording, const char *name)
{
#ifndef __x86_64__
    test_skip("the synthetic stacks need an x86-64 specimen");
#endif
    struct specimen python = specimen_install("pie", name, SPECIMEN_BASE);
    recording_copy_stacks(recording, 512);
    add_exec(recording, "python");
    add_specimen(recording, &python);
    add_anonymous_mapping(recording, JIT_BASE, JIT_SIZE);
    return python;
}

static void add_state(struct recording *recording, uint64_t address, uint64_t frame_pointer,
                      struct chain stack)
{
    add_user_state(recording,
                   (struct user_state){.address = address, .frame_pointer = frame_pointer, .stack = stack});
}

/* In each test, a slot that the JIT code did not write holds a stale return address. */
TEST(jit_code_of_3_13_is_left_through_its_shim)
{
    struct recording *recording = recording_new();
    struct specimen python = start_python(recording, "python3.13");
    add_state(recording, python.leaf, STACK_WORD(0),
              WORDS(HEAP, IN_TRACE, 0, python.private, 0, JIT_BASE + 0x2d, 1, 2, 3, 4, 5, 6, STACK_WORD(14),
                    python.middle, LOOP_FRAME(python, 14)));
    add_state(recording, JIT_BASE + 3, STACK_WORD(3),
              WORDS(6, STACK_WORD(3), python.middle, LOOP_FRAME(python, 3)));
    expect_lines(fold(recording, ""), THROUGH_TRACE ";specimen_leaf 1\n" THROUGH_TRACE " 1\n");
}

TEST(jit_code_of_3_14_keeps_its_caller_whoever_has_the_frame_pointer)
{
    struct recording *recording = recording_new();
    struct specimen python = start_python(recording, "python3.14");
    for (int i = 0; i < 2; i++)
        add_state(recording, python.leaf, STACK_WORD(0),
                  WORDS(i ? HEAP : STACK_WORD(12), IN_TRACE, 0, python.private, i ? STACK_WORD(12) : 0,
                        JIT_BASE + 0x17, 1, 2, 3, 4, 5, python.middle, LOOP_FRAME(python, 12)));
    add_state(recording, IN_TRACE, STACK_WORD(7),
              WORDS(JIT_BASE + 0x17, 1, 2, 3, 4, 5, python.middle, LOOP_FRAME(python, 7)));
    add_state(recording, JIT_BASE + 0x1c, STACK_WORD(3), WORDS(4, 5, python.middle, LOOP_FRAME(python, 3)));
    expect_lines(fold(recording, ""), THROUGH_TRACE ";specimen_leaf 2\n" THROUGH_TRACE " 2\n");
}

/* With the entry function's name, and without. */
TEST_EACH(jit_code_of_3_15_is_left_by_the_frame_of_its_entry_function, 2)
{
    struct recording *recording = recording_new();
    struct specimen python = start_python(recording, "python3.15");
    if (_i)
        succeed("objcopy --redefine-sym specimen_private=_PyJIT_Entry python3.15");
    add_state(recording, python.leaf, STACK_WORD(0),
              WORDS(STACK_WORD(12), IN_TRACE, 0, python.main, 0, python.private, 1, 2, 3, 4, 5, 6,
                    STACK_WORD(14), python.middle, LOOP_FRAME(python, 14)));
    expect_lines(fold(recording, ""),
                 _i ? "python;_start;main;specimen_middle;_PyJIT_Entry;[unknown];specimen_leaf 1\n"
                    : THROUGH_TRACE ";specimen_leaf 1\n");
}

TEST(a_librarys_jit_code_is_left_by_its_frame_pointer)
{
    struct recording *recording = recording_new();
    struct specimen python = start_python(recording, "python3.12");
    add_stack_sample(recording, UNDER_MAIN(python, python.leaf, IN_TRACE, python.middle));
    expect_lines(fold(recording, ""), THROUGH_TRACE ";specimen_leaf 1\n");
}

TEST(trampolines_without_records_are_still_left)
{
    struct recording *recording = recording_new();
    struct specimen python = start_python(recording, "python3.13");
    add_state(recording, python.leaf, STACK_WORD(0),
              WORDS(STACK_WORD(4), IN_TRACE, 0, python.middle, LOOP_FRAME(python, 4)));
    add_state(recording, python.leaf, STACK_WORD(0),
              WORDS(STACK_WORD(2), IN_TRACE, STACK_WORD(4), python.middle, LOOP_FRAME(python, 4)));
    expect_lines(fold(recording, ""), THROUGH_TRACE ";specimen_leaf 2\n");
}

TEST(a_call_chain_that_ends_in_jit_code_is_cut)
{
    struct recording *recording = recording_new();
    struct specimen python = specimen_install("pie", "python3.13", SPECIMEN_BASE);
    add_exec(recording, "python");
    add_specimen(recording, &python);
    add_anonymous_mapping(recording, JIT_BASE, JIT_SIZE);
    add_sample(recording, CHAIN(IN_TRACE, HEAP, 7));
    expect_lines(fold(recording, ""), "python;[truncated];[unknown] 1\n");
}

TEST_EACH(a_mapped_libpython_matters_only_if_it_runs, 2)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    struct specimen library = specimen_install("pie", "libpython3.11.so.1.0", JIT_BASE);
    add_specimen(recording, &library);
    add_samples(recording, 10, UNDER_MAIN(app, app.leaf, _i ? library.middle : app.middle));
    fold(recording, "");
    expect_warnings(_i ? "python-frames-missing" : "");
}
