/* --tidy, --focus, --merge-threads and --lines, and jdtop's ways to choose and order rows. */
#include "tests/cli/cli.h"

#define PYTHON_START                                                                                         \
    "_start;__libc_start_main;Py_BytesMain;Py_RunMain;pymain_run_file;run_mod;PyEval_EvalCode;"
#define CALL "_PyObject_VectorcallTstate;_PyFunction_Vectorcall;_PyEval_Vector;"
#define EVAL "_PyEval_EvalFrameDefault"

static const char *const tidied[][2] = {
    {PYTHON_START "py::<module>:a.py;" EVAL ";cfunction_vectorcall_O;builtin_sorted;" CALL
                  "py::key:a.py;" EVAL,
     "py::<module>:a.py;builtin_sorted;py::key:a.py"},
    {"py::f:a.py;" EVAL ".cold;slot_tp_call.lto_priv.0;array_matmul;dgemm_kernel",
     "py::f:a.py;array_matmul;dgemm_kernel"},
    /* Without Python's own frames, the evaluator is all that shows a call. */
    {PYTHON_START EVAL ";builtin_sorted;" CALL EVAL, EVAL ";builtin_sorted;" EVAL},
    {"_start;__libc_start_main;main;call_method;pthread_create;clone3",
     "main;call_method;pthread_create;clone3"},
    {"_start;__libc_start_main", "__libc_start_main"},
    {"[truncated];" CALL "py::f:a.py", "[truncated];py::f:a.py"},
    {"_start;node::Start;uv_run;v8::Function::Call;Builtin:JSEntry;JS:f a.js:1:2;Builtin:ArrayMap;"
     "Builtins_InterpreterEntryTrampoline;JS:g a.js:2:2;BytecodeHandler:Add",
     "JS:f a.js:1:2;Builtin:ArrayMap;JS:g a.js:2:2"},
};

TEST_EACH(tidying_keeps_the_calls_the_work_and_the_weight, COUNT_OF(tidied))
{
    write_text("stacks", text("app;%s 5\n", tidied[_i][0]));
    ck_assert_str_eq(output_of("jd2fold --tidy stacks"), text("app;%s 5\n", tidied[_i][1]));
    ck_assert_str_eq(output_of("jd2fold --tidy stacks | jd2fold --script-only -"),
                     output_of("jd2fold --script-only stacks"));
}

TEST(a_runtimes_rules_apply_only_in_its_modules)
{
    write_text("text",
               "app 1 1.000000: \n\t 30 call_method (/lib/mine.so)\n\t 20 call_method (/bin/embedder)\n"
               "\t 10 " EVAL " (/bin/embedder)\n\t 7f00 py::f:a.py (/tmp/perf-1.map)\n\n");
    ck_assert_str_eq(output_of("jd2fold --tidy text"), "app;py::f:a.py;call_method 1\n");
}

TEST(a_focus_roots_stacks_at_the_outermost_match)
{
    write_text("stacks", "app;main;parse;lex;parse_more;x 3\napp;main;other 2\napp;py::f:parse.py 1\n");
    ck_assert_str_eq(output_of("jd2fold --focus parse --report report.json stacks"),
                     "app;parse;lex;parse_more;x 3\n");
    ck_assert_int_eq(json_integer(last_report(), "samples"), 3);
    expect_contains(run_expecting(1, "jd2fold --focus absent stacks").messages, "'absent'");
    write_plain_recording();
    succeed("jd2ff");
    ck_assert_str_eq(output_of("jd2ff --focus main profile.json.gz -o - | jd2fold -"),
                     "app;main;specimen_leaf 3\n");
}

TEST(merged_threads_have_their_processs_name)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_fork(recording, FIRST_PID, FIRST_PID + 1);
    recording_switch_to(recording, FIRST_PID, FIRST_PID + 1);
    add_rename(recording, "worker");
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    recording_switch_to(recording, FIRST_PID, FIRST_PID);
    add_sample(recording, UNDER_MAIN(app, app.leaf));
    ck_assert_str_eq(fold(recording, "--merge-threads --tid"),
                     "app-5000001/5000001;_start;main;specimen_leaf 2\n");
    ck_assert_int_eq(json_length(convert(recording, "--merge-threads"), "threads"), 1);
}

TEST(callees_add_up_to_their_callers_total)
{
    write_text("stacks", "main;f 1\nmain;f;g 2\nmain;f;g;h 3\nmain;h 4\n");
    ck_assert_str_eq(output_of("jdtop --callees f stacks"),
                     "   Self   Total  Callee  Module\n 20.00%  50.00%  g\n 10.00%  10.00%  [self]\n");
}

TEST(rows_are_chosen_by_file_and_ordered_as_asked)
{
    write_text("stacks", "py::b:src/x.py;py::c:lib/y.py 5\npy::b:src/x.py;py::a:src/x.py 2\n");
    const char *names = "| awk 'NR > 1 { printf $3 }'";
    ck_assert_str_eq(output_of("jdtop stacks %s", names), "cab");
    ck_assert_str_eq(output_of("jdtop --sort total stacks %s", names), "bca");
    ck_assert_str_eq(output_of("jdtop --sort name stacks %s", names), "abc");
    ck_assert_str_eq(output_of("jdtop --only-file src/ stacks %s", names), "ab");
    run_expecting(1, "jdtop --only-file absent stacks");
}
