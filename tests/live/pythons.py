"""What the tests of jdpy start from: interpreters that run a test program, and ways to read them."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from tests.live.recording import PROGRAMS, TOOLS, peer, run
from tests.live.stacks import from_collapsed

JDPY = TOOLS / "jdpy"
VERSIONS = ("3.8", "3.9", "3.10", "3.11", "3.12", "3.13.0", "3.13", "3.13t", "3.14", "3.14t", "3.15")
VERSIONS_WITH_GIL = tuple(version for version in VERSIONS if not version.endswith("t"))


def python(version="3.14"):
    return peer(f"python-{version}") / "python"


def minor_of(version):
    return int(version.rstrip("t").split(".")[1])


def on_each(versions):
    """Makes a test that takes a version into one that goes through them all."""

    def decorate(test):
        def run_all(self):
            for version in versions:
                with self.subTest(version):
                    try:
                        test(self, version)
                    finally:
                        self.end_children()

        return run_all

    return decorate


def status_of(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1:] for line in lines if line.startswith(f"{key}:"))


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def wait_until(condition, what, pause=0.005):
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"never saw that {what}")
        time.sleep(pause)


def wait_until_asleep(pid):
    """A thread that waits for the GIL sleeps too, but wakes every 5 ms."""

    def look():
        tids = os.listdir(f"/proc/{pid}/task")
        return [(status_of(tid, "State")[0], status_of(tid, "voluntary_ctxt_switches")) for tid in tids]

    def is_still():
        before = look()
        time.sleep(0.02)
        return look() == before and all(state == "S" for state, _ in before)

    wait_until(is_still, f"process {pid} was asleep")


def python_frames(thread):
    frames = thread["frames"]
    return [[frame["name"], frame["file"], frame["line"]] for frame in frames if frame["kind"] == "python"]


def functions(thread):
    return [frame.get("name", frame["function"]) for frame in thread["frames"]]


def by_name(threads):
    return {thread["name"]: thread for thread in threads}


class PythonCase(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        self.children = []
        self.addCleanup(self.end_children)

    def end_children(self):
        while self.children:
            child = self.children.pop()
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
            child.communicate()

    def start(self, *command, **options):
        """It leads a process group, which is ended with the test."""
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, **options}
        self.children.append(subprocess.Popen(command, cwd=self.folder, start_new_session=True, **streams))
        return self.children[-1]

    def build_library(self, source):
        """Leaves it in the test's folder, named after its source."""
        library = self.folder / f"{source.stem}.so"
        run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library)
        return library

    def start_scene(self, interpreter, *scene, sleeps=True, **options):
        """Starts sleepers.py with a command, or a version's interpreter. Returns its pid and true stacks."""
        command = [python(interpreter)] if isinstance(interpreter, str) else interpreter
        child = self.start(*command, PROGRAMS / "sleepers.py", *scene, **options)
        truths = {int(tid): truth for tid, truth in json.loads(child.stdout.readline()).items()}
        pid = child.pid
        while children_of(pid):
            pid = children_of(pid)[0]
        if sleeps:
            wait_until_asleep(pid)
        return pid, truths

    def start_restless(self, version, *arguments):
        child = self.start(python(version), PROGRAMS / "restless.py", *arguments)
        child.stdout.readline()
        return child.pid

    def start_recording(self, *arguments):
        """Returns once jdpy has found the interpreter."""
        recorder = self.start(JDPY, "record", "-v", *map(str, arguments), stderr=subprocess.PIPE)
        self.assertTrue(any("CPython" in line for line in recorder.stderr))
        return recorder

    def jdpy(self, job, *arguments):
        output = run(JDPY, job, "--report", "report.json", *map(str, arguments), folder=self.folder)
        self.report = json.loads((self.folder / "report.json").read_text())
        self.warnings = {warning["code"] for warning in self.report["warnings"]} - {"rate-not-reached"}
        self.notes = "\n".join(note["message"] for note in self.report["notes"])
        return output

    def dump(self, *arguments):
        return json.loads(self.jdpy("dump", "--json", *arguments))

    def record(self, *arguments):
        return from_collapsed(self.jdpy("record", "--format", "collapsed", *arguments))

    def refusal(self, *arguments, **options):
        """The one line of a run that must fail."""
        command = [options.pop("program", JDPY), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60, **options)
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (1, "", 1), done.stderr)
        return done.stderr

    def core_of(self, pid):
        """As gdb writes it."""
        run("gdb", "-batch", "-nx", "--readnever", "-p", str(pid), "-ex", "gcore core", folder=self.folder)
        return self.folder / "core"

    def assert_true_stacks(self, dump, truths):
        threads = dump["threads"]
        seen = {
            thread["tid"]: {"name": thread["name"], "frames": python_frames(thread)} for thread in threads
        }
        self.assertEqual(seen, truths)
        self.assertEqual(len(threads), len(truths))
