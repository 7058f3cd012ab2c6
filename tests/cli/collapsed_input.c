/* Collapsed stacks as an input, as tools write them and people save them. */
#include "tests/cli/cli.h"

#define PLAIN "main;a b 2\nmain;c 30\n"

static void save(const char *text)
{
    write_file("stacks", text, strlen(text));
}

static const struct {
    const char *saved;
    const char *read;
} forms[] = {
    {"\xef\xbb\xbfmain;a b 2\r\nmain;c 30\r\n", PLAIN},
    {"main;a b 2\rmain;c 30\r", PLAIN},
    {"# from 1 run\n\nmain;a b\t2  \n \n  main;c   30", PLAIN},
    {"main;c 1e1\nmain;a b 2.00\nmain;c 2.0E+01\n", PLAIN},
    {"a 0.1\na 0.2\nb 5e-3\nc 7\n", "a 0.3\nb 0.005\nc 7\n"},
    {"a 9007199254740993\n", "a 9007199254740993\n"},
    {" 3\nf (a.py:1);g (a.py:2) 4\n", " 3\nf (a.py:1);g (a.py:2) 4\n"},
    {"face;add 10\n", "face;add 10\n"},
    {"a;[truncated];JS:*f a.js:1:2;g(int)_[i];[b.so <1f>];read_[k] 1\n",
     "a;[truncated];JS:*f a.js:1:2;g(int)_[i];[b.so <1f>];read_[k] 1\n"},
};

TEST_EACH(a_saved_form_gives_its_stacks, COUNT_OF(forms))
{
    save(forms[_i].saved);
    ck_assert_str_eq(output_of("jd2fold --strict --kernel stacks"), forms[_i].read);
}

static const struct {
    const char *saved;
    const char *command;
    const char *message;
} refusals[] = {
    {"a;b 1\na;c 1,234\n", "jd2fold", "line 2: the count 1,234 is ambiguous"},
    {"a;b 1 2\na;c 3 4\n", "jd2fold", "two numbers"},
    {"a;b 1e30\n", "jd2fold", "add up to more"},
    {PLAIN, "jd2fold --time 1,2", "no times"},
    {PLAIN, "jd2fold --only-pid 1", "no ids"},
    {PLAIN, "jd2fold --tid", "no ids"},
    {PLAIN, "jd2pprof --event cycles", "no events"},
    {PLAIN, "jdinfo", "collapsed stacks"},
    {PLAIN, "jdpack -o bundle.tar", "collapsed stacks"},
};

TEST_EACH(what_cannot_be_done_is_refused, COUNT_OF(refusals))
{
    save(refusals[_i].saved);
    const char *messages = run_expecting(1, "%s stacks", refusals[_i].command).messages;
    ck_assert_msg(strstr(messages, refusals[_i].message), "%s", messages);
}

TEST(bad_lines_are_skipped_with_a_warning)
{
    save("main;a b 2\n\nmain;x -1\nmain;c 30\nmain;cut");
    struct outcome outcome = run_expecting(3, "jd2fold --strict stacks");
    ck_assert_str_eq(outcome.output, PLAIN);
    ck_assert_ptr_nonnull(
        strstr(outcome.messages, "2 lines that are not a stack and a count, the first at line 3"));
}

TEST(script_frames_are_known_by_their_spelling)
{
    save("app;main;py::f:a.py;eval;JS:g a.js:1:2_[j];[libc.so];read_[k] 2\nother;py::f:a.py 1\n");
    ck_assert_str_eq(output_of("jd2fold --script-only --only-comm app stacks"),
                     "app;py::f:a.py;JS:g a.js:1:2_[j] 2\n");
}

TEST(a_firefox_profile_keeps_fractions)
{
    save("a;b 1.25\na;c 2\n");
    ck_assert_ptr_nonnull(strstr(output_of("jd2ff stacks -o -"), "\"weight\":[1.25,2]"));
}
