"""jdpy's recordings hold only stacks that existed, in their true shares."""

import os
import re
import signal
from collections import Counter

from tests.live.case import TABLE_CHECKER
from tests.live.pythons import VERSIONS, PythonCase, on_each, python
from tests.live.recording import PROGRAMS, TOOLS, run
from tests.live.stacks import (
    chain_of,
    from_collapsed,
    from_firefox,
    score_tree,
    threads_of,
    weight_of,
    without_start_and_exit,
)

TREE = PROGRAMS / "call_tree.py"
SIGNAL_COUNTER = """
import signal, time
seen = []
signal.signal(signal.SIGTERM, lambda *_: seen.append(time.monotonic()))
while time.process_time() < 0.1:
    pass
print(flush=True)
while not seen or time.monotonic() < seen[0] + 0.3:
    pass
print(len(seen))
"""


class Truth(PythonCase):
    def assert_tree(self, stacks, fewest):
        score = score_tree(without_start_and_exit(stacks))
        self.assertEqual(score["wrong"], 0, score)
        self.assertGreaterEqual(score["complete"], max(0.85 * score.total(), fewest), score)

    @on_each(VERSIONS)
    def test_the_call_tree(self, version):
        stacks = self.record("-r", 2000, "--", python(version), "-I", TREE, "--seconds", 0.7)
        self.assert_tree(stacks, fewest=500)
        self.assertEqual(self.warnings, set())

    @on_each(("3.8", "3.13t", "3.14t"))
    def test_threads(self, version):
        stacks = self.record("-r", 1000, "--", python(version), TREE, "--seconds", 0.4, "--threads", 3)
        self.assert_tree(stacks, fewest=200)
        self.assertEqual(len({name for name in threads_of(stacks) if name.startswith("Thread-")}), 3)

    @on_each(VERSIONS)
    def test_a_deep_stack_that_changes_every_25_microseconds(self, version):
        stacks = self.record("-p", self.start_restless(version, "alternating"), "-r", 5000, "-d", 0.6)
        self.assertGreater(stacks.total(), 1000)
        faults = weight_of(stacks, lambda stack: chain_of(stack) is None) + self.report["lost"]
        self.assertLess(faults, 0.001 * stacks.total())
        # The rest of the time goes to making the calls: up to two fifths, by version and processor.
        self.assertGreater(weight_of(stacks, lambda stack: len(stack) == 33), 0.5 * stacks.total())

    @on_each(VERSIONS)
    def test_stacks_that_change_faster_than_they_are_copied(self, version):
        stacks = self.record("-p", self.start_restless(version, "flickering"), "-r", 5000, "-d", 0.4)
        self.assertEqual([stack for stack in stacks if chain_of(stack) is None], [])
        self.assertEqual(self.report["lost"], 0)

    @on_each(("3.9", "3.14"))
    def test_short_bursts_of_calls_keep_their_share(self, version):
        """On one processor, the target would be still during every read."""
        processors = sorted(os.sched_getaffinity(0))
        if len(processors) < 2:
            self.skipTest("there is only one processor")
        pid = self.start_restless(version, "bursty")
        os.sched_setaffinity(pid, processors[:1])
        os.sched_setaffinity(0, processors[1:])
        try:
            stacks = self.record("-p", pid, "-r", 2900, "-d", 3)
        finally:
            os.sched_setaffinity(0, processors)
        share = weight_of(stacks, lambda stack: chain_of(stack) == "left") / stacks.total()
        self.assertAlmostEqual(share, 0.1, delta=0.03)

    @on_each(VERSIONS)
    def test_a_code_object_at_the_address_of_a_freed_one(self, version):
        """Each chain lives for 3 ms, so one whose name was kept too long would have too many samples. So has
        one during which the target lost its processor."""
        self.jdpy("record", "-p", self.start_restless(version, "recompiling"), "-r", 1000, "-d", 0.8)
        stacks = from_firefox(self.folder / "profile.json.gz", is_weighted=False)
        kinds = Counter()
        for stack, weight in stacks.items():
            kinds[chain_of(stack)] += weight
        self.assertNotIn(None, kinds)
        self.assertGreater(len(kinds), min(40, kinds.total() / 4))
        self.assertLess(
            sum(weight for kind, weight in kinds.items() if kind and weight > 5), 0.3 * kinds.total()
        )


class Choices(PythonCase):
    @on_each(("3.8", "3.11", "3.15"))
    def test_idle_threads_and_the_gil(self, version):
        pid = self.start_restless(version, "steady", "--idle-threads", "3")
        common = ("-p", pid, "-r", 200, "-d", 0.15)
        self.assertEqual(threads_of(self.record(*common)), {"MainThread"})
        self.assertEqual(threads_of(self.record(*common, "--idle", "--gil")), {"MainThread"})
        stacks = self.record(*common, "--idle")
        weights = [
            weight_of(stacks, lambda stack, name=name: stack[0] == name) for name in threads_of(stacks)
        ]
        self.assertEqual(weights, weights[:1] * 4)

    def test_a_sleeper_that_wakes_has_a_new_stack(self):
        source = "import time\ndef early(): time.sleep(0.2)\ndef late(): time.sleep(0.4)\nearly()\nlate()"
        stacks = self.record("--idle", "-r", 200, "--", python(), "-c", source)
        early, late = (
            weight_of(stacks, lambda stack, name=name: name in stack[-1]) for name in ("early", "late")
        )
        self.assertAlmostEqual(late / early, 2, delta=0.6)

    def test_only_sleepers_is_a_failure_that_names_the_cure(self):
        pid, _ = self.start_scene("3.14", "plain")
        self.assertIn("--idle", self.refusal("record", "-p", pid, "-d", 0.05))

    def test_the_shortest_recording_has_a_sample(self):
        pid = self.start_restless("3.14", "steady")
        self.assertEqual(self.record("-p", pid, "--idle", "-d", "0.000001").total(), 1)

    def test_subprocesses(self):
        """The shell starts a program of another version after the first, which forks."""
        script = f'"$0" {TREE} --seconds 0.3 --forks 2; "$1" {TREE} --seconds 0.3; true'
        command = ("--", "sh", "-c", script, python("3.14"), python("3.9"))
        self.jdpy("record", "--subprocesses", "-r", 500, *command)
        stacks = from_collapsed(run(TOOLS / "jd2fold", "--pid", self.folder / "profile.json.gz"))
        workers = Counter()
        for stack, weight in stacks.items():
            workers[stack[0]] += score_tree({stack: weight})["complete"]
        self.assertEqual(len([weight for weight in workers.values() if weight > 50]), 3, workers)
        self.assertIn("--subprocesses", self.refusal("record", *command))

    def test_an_exec_of_another_version(self):
        burn = "import os, sys, time\ndef before():\n    while time.process_time() < 0.2: pass\nbefore()\n"
        after = [python("3.10"), TREE, "--seconds", 0.2]
        stacks = self.record("--", python(), "-c", f"{burn}os.execv(sys.argv[1], sys.argv[1:])", *after)
        self.assertGreater(weight_of(stacks, lambda stack: "before" in stack[-1]), 8)
        self.assertGreater(score_tree(stacks)["complete"], 8)


class Profiles(PythonCase):
    def test_every_tool_reads_the_profile(self):
        self.jdpy("record", "-r", 1000, "--nonblocking", "--", python(), TREE, "--seconds", 0.3)
        profile = self.folder / "profile.json.gz"
        if TABLE_CHECKER.exists():
            run(TABLE_CHECKER, profile)
        score = score_tree(from_firefox(profile))
        self.assertEqual(score.total(), self.report["samples"])
        self.assertEqual(score_tree(from_collapsed(run(TOOLS / "jd2fold", "--script-only", profile))), score)
        lines = re.findall(r"node_\w+ .*generated_tree.py:(\d+)", run(TOOLS / "jdtop", "--lines", profile))
        self.assertGreater(len(set(lines)), 5)
        for tool in ("jd2ff", "jd2svg", "jd2pprof"):
            run(TOOLS / tool, profile, "-o", self.folder / tool)

    def test_a_signal_ends_the_recording_and_keeps_it(self):
        pid = self.start_restless("3.14", "steady")
        # Under nohup, jdpy would inherit an ignored SIGHUP, and rightly keep it so.
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            recorder = self.start_recording("-p", pid, "-o", f"{number}.json.gz")
            recorder.send_signal(number)
            self.assertEqual(recorder.wait(), 0)
            self.assertGreater(from_firefox(self.folder / f"{number}.json.gz").total(), 0)
        self.assertIsNone(self.children[0].poll())

    def test_the_end_of_the_target_keeps_the_recording(self):
        pid = self.start_restless("3.14", "steady")
        recorder = self.start_recording("-p", pid, "-r", 1000)
        self.record("-p", pid, "-d", 0.05)
        self.children[0].kill()
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(
            {chain_of(stack) for stack in from_firefox(self.folder / "profile.json.gz")}, {"left"}
        )

    def test_the_end_of_the_target_does_not_wait_for_the_next_sample(self):
        pid = self.start_restless("3.14", "steady")
        recorder = self.start_recording("-p", pid, "--idle", "-r", 0.001)
        self.record("-p", pid, "-d", 0.05)
        self.children[0].kill()
        recorder.wait(timeout=60)
        self.assertIn("--rate", self.refusal("record", "-r", 0.001, "--", "sleep", 0.2))

    def test_a_command_gets_the_signal_that_ends_its_recording_once(self):
        for send in (os.kill, os.killpg):
            recorder = self.start_recording("-r", 1000, "--", python(), "-c", SIGNAL_COUNTER)
            recorder.stdout.readline()
            send(recorder.pid, signal.SIGTERM)
            self.assertEqual(recorder.stdout.read(), "1\n")
            self.assertEqual(recorder.wait(), 0)

    def test_a_commands_output_is_kept_out_of_the_stacks(self):
        source = "import time\nprint('hello')\nwhile time.process_time() < 0.1: pass"
        self.assertNotIn("hello", self.jdpy("record", "-f", "collapsed", "--", python(), "-c", source))
