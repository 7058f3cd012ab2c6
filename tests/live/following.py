"""What a test of advice starts from: a shell with the tools, and a way to say which advice it follows."""

import functools
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.live.advice import messages
from tests.live.case import LiveCase
from tests.live.pythons import python
from tests.live.recording import PROGRAMS, TOOLS
from tests.live.stacks import from_collapsed

# The quotes of all the tests that have been imported.
FOLLOWED: set[str] = set()
# Otherwise perf takes a second to end its thread that listens for BPF programs.
PERF = "perf record -q -N --no-bpf-event"
RECORD = f"{PERF} -e cpu-clock:u"


def follows(*quotes):
    """Marks a test that shows a problem, does what each quote says, and sees the cure. A quote is part of a
    message or of the manual. In an AdviceCase, the test fails unless a tool printed each quoted message."""
    FOLLOWED.update(quotes)

    def decorate(test):
        @functools.wraps(test)
        def run_and_check(self):
            test(self)
            for quote in quotes if isinstance(self, AdviceCase) else ():
                if any(quote in message for message in messages()):
                    self.assertRegex(self.heard.replace("\n", " "), re.escape(quote).replace("%s", ".*"))

        return run_and_check

    return decorate


def part_of(message, pattern):
    """The pattern's group, which the message must have."""
    if not (match := re.search(pattern, message)):
        raise AssertionError(f"no {pattern} in: {message}")
    return match[1]


class AdviceCase(LiveCase):
    def setUp(self):
        super().setUp()
        self.heard = ""

    def shell(self, script, status=0):
        """Returns what it printed. $P is the folder of test programs, and `python` is CPython 3.15."""
        path = f"{TOOLS}:{python('3.15').parent}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "P": str(PROGRAMS), "DEBUGINFOD_URLS": ""}
        # Into a pipe, perf would write its recording.
        with tempfile.TemporaryFile("a+", errors="replace") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            done = subprocess.run(
                ["bash", "-ec", script], cwd=self.folder, env=environment, timeout=300, **streams
            )
            log.seek(0)
            output = log.read()
        self.assertEqual(done.returncode, status, f"{script}\n{output}")
        self.heard += output
        return output

    def tool(self, command):
        """Runs one that must succeed, and keeps its report."""
        output = self.shell(f"{command} --report report.json")
        self.report = json.loads((self.folder / "report.json").read_text())
        self.warnings = {warning["code"]: warning["message"] for warning in self.report["warnings"]}
        self.notes = "\n".join(note["message"] for note in self.report["notes"])
        return output

    def stacks(self, arguments=""):
        self.tool(f"jd2fold -o stacks {arguments}")
        return from_collapsed((self.folder / "stacks").read_text())

    def problem(self, code, arguments=""):
        """The message of a warning that jd2fold must give."""
        self.stacks(arguments)
        self.assertIn(code, self.warnings)
        return self.warnings[code]

    def assert_cured(self, code, frame, arguments=""):
        """The warning is gone, and most stacks have a frame whose name contains `frame`."""
        stacks = self.stacks(arguments)
        self.assertNotIn(code, self.warnings)
        self.assert_share(stacks, lambda stack: any(frame in name for name in stack[1:]), at_least=0.6)

    def build_deep(self, flags="", frame_size=16):
        self.shell(f"cc -O1 -g -fno-omit-frame-pointer {flags} -DFRAME_SIZE={frame_size} $P/deep.c -o deep")

    def record_runtime(self, perf, command):
        """Moves the dump and the map that it leaves in /tmp into the folder jit, and returns its pid."""
        self.shell(f"""rm -rf jit; mkdir jit; {perf} sh -c 'echo $$ >pid; exec env "$@"' sh {command}""")
        pid = int((self.folder / "pid").read_text())
        for name in (f"jit-{pid}.dump", f"perf-{pid}.map"):
            if Path("/tmp", name).exists():
                self.shell(f"mv /tmp/{name} jit")
        return pid
