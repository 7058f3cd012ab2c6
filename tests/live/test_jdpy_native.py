"""--native puts C frames in their true places among the Python frames."""

from tests.live.pythons import VERSIONS, PythonCase, by_name, functions, on_each, python
from tests.live.recording import PROGRAMS, TOOLS, run
from tests.live.stacks import score_tree, without_start_and_exit

LOOP = "_PyEval_EvalFrameDefault"
GAP = "[native frames lost]"


class NativeFrames(PythonCase):
    def assert_in_order(self, names, *wanted):
        rest = iter(names)
        self.assertTrue(all(name in rest for name in wanted), f"{wanted} are not in order in {names}")

    @on_each(VERSIONS)
    def test_c_functions_lie_between_their_callers_and_callees(self, version):
        """The second thread is in a constructor whose call has been specialised."""
        pid, truths = self.start_scene(version, "sorting")
        for source in (["-p", pid], ["--core", self.core_of(pid)]):
            dump = self.dump(*source, "--native")
            self.assert_true_stacks(dump, truths)
            threads = {name: functions(thread) for name, thread in by_name(dump["threads"]).items()}
            main = ("rest", "by_key", "builtin_sorted", "sorting", "<module>")
            self.assert_in_order(threads["MainThread"], *main, "Py_BytesMain", "_start")
            self.assert_in_order(
                threads["constructor"], "__init__", "construct", "_bootstrap", "start_thread"
            )
            self.assertEqual(dump["threads"][0]["frames"][0]["module"], "libc.so.6")
            self.assertFalse([name for names in threads.values() for name in names if LOOP in name])
            self.assertEqual(self.warnings, set())

    @on_each(VERSIONS)
    def test_the_python_stack_is_whole_where_unwinding_fails(self, version):
        pid, truths = self.start_scene(version, "without_rules", self.build_library(PROGRAMS / "blind.c"))
        dump = self.dump("-p", pid, "--native")
        self.assert_true_stacks(dump, truths)
        names = functions(dump["threads"][0])
        self.assert_in_order(
            names, "by_key", "builtin_sorted", "<lambda>", "call_blindly", GAP, "without_rules"
        )
        self.assertEqual(self.warnings, {"native-stack-cut"})

    def test_the_gap_is_kept_among_script_frames(self):
        pid, _ = self.start_scene("3.14", "without_rules", self.build_library(PROGRAMS / "blind.c"))
        self.jdpy("record", "-p", pid, "--native", "--idle", "-d", 0.05)
        stacks = run(TOOLS / "jd2fold", "--script-only", self.folder / "profile.json.gz")
        self.assertIn(GAP, stacks)
        self.assertNotIn("call_blindly", stacks)

    @on_each(("3.8", "3.9", "3.10", "3.11", "3.12", "3.14t", "3.15"))
    def test_calls_that_are_starting_or_ending_keep_their_samples(self, version):
        """Before 3.11, this program spends most of its time with one more call of the loop than frames."""
        pid = self.start_restless(version, "flickering")
        stacks = self.record("-p", pid, "--native", "-r", 2000, "-d", 0.3)
        self.assertEqual((self.report["lost"], self.report["stacks"]["truncated"]), (0, 0))
        self.assertGreater(stacks.total(), 100)
        for stack in stacks:
            names = [frame.split(":")[2] if frame.startswith("py::") else frame for frame in stack]
            self.assert_in_order(names, "_start", "Py_BytesMain", "<module>", "main")

    @on_each(("3.13", "3.14", "3.15"))
    def test_stacks_pass_through_the_code_of_the_interpreters_own_jit(self, version):
        program = ["env", "PYTHON_JIT=1", python(version), PROGRAMS / "jit_loops.py"]
        stacks = self.record("--native", "-r", 200, "--", *program)
        in_jit = {stack: weight for stack, weight in stacks.items() if "[unknown]" in stack}
        self.assertGreater(sum(in_jit.values()), 20)
        whole = sum(weight for stack, weight in in_jit.items() if stack[1] == "_start" and GAP not in stack)
        self.assertGreaterEqual(whole, 0.95 * sum(in_jit.values()))

    @on_each(("3.9", "3.14"))
    def test_a_recording(self, version):
        trampolines = ["-X", "perf"] * (version == "3.14")
        tree = [python(version), *trampolines, PROGRAMS / "call_tree.py", "--seconds", "1"]
        stacks = self.record("--native", "-r", 500, "--", "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *tree)
        run("rm", "-f", f"/tmp/perf-{int((self.folder / 'pid').read_text())}.map")
        stacks = without_start_and_exit(stacks)
        score = score_tree(stacks)
        self.assertEqual(score["wrong"], 0)
        self.assertGreaterEqual(score["complete"], max(0.85 * stacks.total(), 100), score)
        rooted = sum(weight for stack, weight in stacks.items() if stack[1] == "_start")
        self.assertGreaterEqual(rooted, 0.99 * stacks.total())
