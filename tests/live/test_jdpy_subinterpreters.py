"""A subinterpreter's frames are under the thread that runs them, and under no other."""

import os
import re
from collections import Counter

from tests.live.following import follows
from tests.live.pythons import PythonCase, functions, on_each, python
from tests.live.recording import PROGRAMS
from tests.live.stacks import threads_of

SHARING_VERSIONS = ("3.10", "3.11", "3.12")
LENDER = """
import importlib, sys, threading
module = importlib.import_module("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
interpreter = module.create()
source = "import time\\n"
for name in ("first", "second"):
    source += f"def {name}(end):\\n    while time.monotonic() < end: pass\\n{name}(time.monotonic() + 0.2)\\n"
threading.Thread(target=module.run_string, args=(interpreter, source), name="worker").start()
"""
STRANGER = """
import ctypes, time
source = b"def stray():\\n    print(flush=True)\\n    while True: pass\\nstray()"
ctypes.PyDLL("./stranger.so").run_on_stranger(source)
time.sleep(99)
"""


def host_and_guest(stack):
    """The kinds of those two frames of lenders.py; None for one that the stack lacks."""
    kinds = dict(re.findall(r"py::(host|guest)_(\w+)", ";".join(stack)))
    return kinds.get("host"), kinds.get("guest")


class Subinterpreters(PythonCase):
    def assert_turns_are_told_apart(self, version, **options):
        lenders = self.start(python(version), PROGRAMS / "lenders.py", **options)
        lenders.stdout.readline()
        common = ("-p", lenders.pid, "-r", 3000, "-d", 0.4, "--idle")
        for choice in ((), ("--nonblocking",)):
            pairs = {host_and_guest(stack) for stack in self.record(*common, *choice)}
            self.assertIn(("lasting", "lasting"), pairs)
            self.assertEqual([(host, guest) for host, guest in pairs if guest and guest != host], [])
        self.assertNotIn("MainThread", threads_of(self.record(*common, "--gil")))

    @on_each(("3.9", "3.10", "3.11", "3.12", "3.14"))
    def test_a_subinterpreter_that_another_thread_made(self, version):
        for choice in ("--idle", "--gil"):
            stacks = self.record(choice, "-r", 200, "--", python(version), "-c", LENDER)
            for name in ("py::first:", "py::second:"):
                inside = Counter({stack: weight for stack, weight in stacks.items() if name in stack[-1]})
                self.assertAlmostEqual(inside.total(), 40, delta=20)
                self.assertTrue(version == "3.9" or threads_of(inside) == {"worker"}, inside)

    @on_each((*SHARING_VERSIONS, "3.14"))
    def test_a_subinterpreter_that_threads_take_turns_at(self, version):
        self.assert_turns_are_told_apart(version)

    @on_each(("3.10", "3.12"))
    def test_threads_whose_stacks_share_a_mapping(self, version):
        preload = {"LD_PRELOAD": self.build_library(PROGRAMS / "unguarded.c"), "MALLOC_ARENA_MAX": "1"}
        self.assert_turns_are_told_apart(version, env={**os.environ, **preload})

    @follows("`jdpy dump` shows its frames, without a thread id.")
    @on_each(SHARING_VERSIONS)
    def test_a_thread_with_no_state_of_its_own(self, version):
        self.build_library(PROGRAMS / "stranger.c")
        child = self.start(python(version), "-c", STRANGER)
        child.stdout.readline()
        threads = self.dump("-p", child.pid)["threads"]
        stacks = {thread["tid"]: functions(thread) for thread in threads}
        self.assertEqual(stacks, {child.pid: ["<module>"], None: ["stray", "<module>"]})
        stacks = self.record("-p", child.pid, "--idle", "-r", 1000, "-d", 0.3)
        self.assertEqual({len(stack) for stack in stacks}, {2})
        self.assertEqual(self.warnings, {"thread-unknown"})

    @on_each(("3.10", "3.12", "3.14"))
    def test_a_core(self, version):
        pid, truths = self.start_scene(version, "subinterpreter")
        (thread,) = self.dump("--core", self.core_of(pid))["threads"]
        self.assertEqual((thread["tid"], functions(thread)[:2]), (pid, ["inside", "<module>"]))
        self.assertEqual(functions(thread)[2:], [frame[0] for frame in truths[pid]["frames"]])
