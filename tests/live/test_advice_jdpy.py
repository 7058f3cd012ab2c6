"""The advice of jdpy does what it claims."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from tests.live.following import follows, part_of
from tests.live.pythons import JDPY, PythonCase, python, status_of, wait_until, wait_until_asleep
from tests.live.recording import run
from tests.live.stacks import chain_of

NOBODY = 65534
BUSY = "import time\nwhile time.process_time() < 0.2: pass"


class JdpyAdvice(PythonCase):
    def message_of(self, code):
        return {warning["code"]: warning["message"] for warning in self.report["warnings"]}.get(code)

    @follows("raise --rate if it is brief", ", or add --subprocesses if Python is a child of it")
    def test_a_python_that_was_missed(self):
        brief = ("--", "sh", "-c", 'sleep 0.2; exec "$0" -c "$1"', python(), BUSY)
        self.assertIn("raise --rate", self.refusal("record", "--rate", 0.5, *brief))
        self.assertTrue(self.record("--rate", 500, *brief))
        child = ("--", "sh", "-c", '"$0" -c "$1"; true', python(), BUSY)
        self.assertTrue(self.record(part_of(self.refusal("record", *child), r"add (\S+)"), *child))

    @follows("; record for longer, or raise --rate", ", or add --idle to keep threads that wait")
    def test_a_python_that_mostly_sleeps(self):
        source = f"import sys\nprint(flush=True)\nsys.stdin.readline()\n{BUSY}"
        target = self.start(python(), "-c", source)
        target.stdout.readline()
        wait_until_asleep(target.pid)
        message = self.refusal("record", "-p", target.pid, "-d", 0.05)
        self.assertIn("raise --rate", message)
        self.assertTrue(self.record("-p", target.pid, "-d", 0.05, part_of(message, r"add (\S+)")))
        recorder = self.start_recording("-p", target.pid, "--rate", 500, "-f", "collapsed")
        print(file=target.stdin, flush=True)
        self.assertIn("<module>", recorder.communicate()[0])

    @follows("Lower --rate, or leave jdpy a free processor.")
    def test_a_rate_that_is_too_high(self):
        pid = self.start_restless("3.14", "steady")
        self.record("-p", pid, "--idle", "--rate", 1_000_000, "-d", 0.1)
        self.assertIn("Lower --rate", self.message_of("rate-not-reached"))
        self.record("-p", pid, "--idle", "--rate", 2, "-d", 0.6)
        self.assertIsNone(self.message_of("rate-not-reached"))

    @follows("leave out --nonblocking, and detach any debugger")
    def test_torn_samples(self):
        """A stack changes during a read only while the two run at once. A sample is dropped only if every
        retry is torn too, so the stack must never stand still for as long as a read takes."""
        processors = sorted(os.sched_getaffinity(0))
        if len(processors) < 2:
            self.skipTest("there is only one processor")
        pid = self.start_restless("3.14", "flickering")
        os.sched_setaffinity(pid, processors[:1])
        os.sched_setaffinity(0, processors[1:])
        self.addCleanup(os.sched_setaffinity, 0, processors)

        def is_torn():
            self.record("-p", pid, "--nonblocking", "-r", 5000, "-d", 0.2)
            return self.message_of("samples-torn")

        wait_until(is_torn, "a sample was torn")
        self.assertIn("leave out --nonblocking", self.message_of("samples-torn"))
        stacks = self.record("-p", pid, "-r", 5000, "-d", 0.2)
        self.assertIsNone(self.message_of("samples-torn"))
        self.assertNotIn(None, map(chain_of, stacks))

    @follows("cannot be stopped, which --tasks needs; detach any debugger from it")
    def test_tasks_under_a_debugger(self):
        pid, _ = self.start_scene("3.14", "tasks")
        gdb = self.start("gdb", "-q", "-nx", "--readnever", "-p", str(pid), stderr=subprocess.DEVNULL)
        wait_until(lambda: status_of(pid, "State")[0] == "t", "gdb had attached")
        self.assertIn("detach any debugger", self.refusal("dump", "-q", "-p", pid, "--tasks"))
        gdb.communicate("detach\n")
        self.assertEqual(len(self.dump("-p", pid, "--tasks")["tasks"]), 4)

    def core_with_files_moved(self, version, scene):
        """The copies of the interpreter and of asyncio's module that it ran from are then under root."""
        home = python(version).resolve().parents[1]
        files = [python(version).resolve(), *home.glob("lib/python3*/lib-dynload/_asyncio.*.so")]
        (self.folder / "bin").mkdir()
        copies = [shutil.copy(file, self.folder / "bin") for file in files]
        places = (f"PYTHONHOME={home}", f"PYTHONPATH={self.folder}/bin", f"LD_LIBRARY_PATH={home}/lib")
        pid, truths = self.start_scene(["env", *places, copies[0]], scene)
        core = self.core_of(pid)
        self.end_children()
        os.renames(self.folder / "bin", self.folder / "root" / self.folder.relative_to("/") / "bin")
        return core, truths

    @follows("needs the interpreter's binary, from --symbol-dir or --sysroot")
    def test_a_core_without_its_interpreter(self):
        core, truths = self.core_with_files_moved("3.11", "plain")
        options = part_of(self.refusal("dump", "-q", "--core", core), r"from (\S+ or \S+):")
        for option in options.split(" or "):
            self.assert_true_stacks(self.dump("--core", core, option, "root"), truths)

    @follows("without the file %s; supply it with --symbol-dir")
    def test_a_core_without_asyncio(self):
        core, _ = self.core_with_files_moved("3.14", "tasks")
        option = part_of(self.refusal("dump", "-q", "--core", core, "--tasks"), r"supply it with (\S+)")
        self.assertEqual(len(self.dump("--core", core, "--tasks", option, "root")["tasks"]), 4)

    @follows(
        "dump it again with more room, and a higher ulimit -c",
        "Dump it again with enough room, a higher ulimit -c and the default coredump_filter.",
    )
    def test_a_core_that_a_limit_cut(self):
        pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        if not pattern.startswith("core") or "/" in pattern or most == 0:
            self.skipTest(f"the kernel writes no core into a process's folder here: its pattern is {pattern}")

        def crash(limit):
            pid, truths = self.start_scene("3.14", "plain")
            resource.prlimit(pid, resource.RLIMIT_CORE, (limit, most))
            os.kill(pid, signal.SIGABRT)
            self.children[-1].wait()
            return next(self.folder.glob("core*")).rename(self.folder / "crash"), truths

        self.assertIn("higher ulimit -c", self.refusal("dump", "-q", "--core", crash(100_000)[0]))
        core, truths = crash(most)
        self.assert_true_stacks(self.dump("--core", core), truths)
        self.assertEqual(self.warnings, set())
        self.dump("--core", crash(core.stat().st_blocks * 512 - 100_000)[0])
        self.assertIn("higher ulimit -c", self.message_of("core-damaged"))

    @follows("run jdpy with sudo")
    def test_another_users_process(self):
        if os.geteuid() != 0:
            self.skipTest("only root can run one jdpy as another user, and one as sudo would")
        pid, truths = self.start_scene("3.14", "plain")
        self.folder.chmod(0o755)
        copy = shutil.copy(JDPY, self.folder)
        self.assertIn("with sudo", self.refusal("dump", "-p", pid, program=copy, user=NOBODY))
        self.assertIn(truths[pid]["frames"][0][0], run(copy, "dump", "-p", str(pid)))
