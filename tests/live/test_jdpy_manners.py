"""jdpy leaves its target as it found it, and says what to grant when it may not read one."""

import os
import random
import shutil
import signal
import subprocess
import time

from tests.live.pythons import JDPY, PythonCase, python, status_of, wait_until, wait_until_asleep
from tests.live.stacks import chain_of

NOBODY = 65534
WAITER = "#include <unistd.h>\nvoid wait_deafly(void) { char byte; if (!vfork()) _exit(read(0, &byte, 1)); }"
# Real-time signals queue, so each one that is sent must arrive. The thread that takes them is the busy one.
# Its deep stack makes each stop last longer.
COUNTER = """
import os, signal, sys
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
signal.signal(signal.SIGRTMIN, lambda *_: None)
signal.signal(signal.SIGRTMAX, lambda *_: sys.exit(print(os.read(reader, 65536).count(signal.SIGRTMIN))))
def spin(depth):
    while not depth:
        pass
    spin(depth - 1)
print(flush=True)
spin(900)
"""


class Manners(PythonCase):
    def catch_a_stop(self, pid, recorder):
        """Returns during one. Stops are brief, and can be seen only from another processor than jdpy's."""
        processors = sorted(os.sched_getaffinity(0))
        if len(processors) < 2:
            self.skipTest("there is only one processor")
        for tid in (pid, *os.listdir(f"/proc/{recorder.pid}/task")):
            os.sched_setaffinity(int(tid), processors[:1])
        os.sched_setaffinity(0, processors[1:])
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                wait_until(
                    lambda: b") t " in os.pread(stat.fileno(), 64, 0), "the target was stopped", pause=0
                )
        finally:
            os.sched_setaffinity(0, processors)

    def assert_free(self, pid):
        wait_until(lambda: status_of(pid, "State")[0] == "R", "the target ran on")
        self.assertEqual(status_of(pid, "TracerPid"), ["0"])

    def test_no_kill_of_jdpy_leaves_the_target_stopped_or_loses_its_signals(self):
        target = self.start(python(), "-c", COUNTER)
        target.stdout.readline()
        sent = 0
        for _ in range(25):
            recorder = self.start_recording("--native", "--no-inline", "-r", 100000, "-p", target.pid)
            for _ in range(random.randrange(200, 400)):
                target.send_signal(signal.SIGRTMIN)
                sent += 1
                time.sleep(0.00005)
            self.catch_a_stop(target.pid, recorder)
            recorder.kill()
            recorder.wait()
            self.assert_free(target.pid)
        time.sleep(0.1)
        target.send_signal(signal.SIGRTMAX)
        self.assertEqual(int(target.stdout.readline()), sent)

    def test_suspending_jdpy_does_not_suspend_the_target(self):
        pid = self.start_restless("3.14", "steady")
        command = [JDPY, "record", "--native", "--no-inline", "-r", "100000", "-p", str(pid)]
        # A group whose parent is in another session would ignore the signal.
        with subprocess.Popen(command, cwd=self.folder, process_group=0) as recorder:
            try:
                for _ in range(20):
                    self.catch_a_stop(pid, recorder)
                    recorder.send_signal(signal.SIGTSTP)
                    wait_until(lambda: status_of(recorder.pid, "State")[0] == "T", "jdpy was suspended")
                    self.assert_free(pid)
                    recorder.send_signal(signal.SIGCONT)
            finally:
                recorder.kill()

    def test_a_thread_that_cannot_stop_in_time_is_not_stopped_later(self):
        """A thread waits for its vfork as it would for a slow disk. jdpy's next sample is far off."""
        (self.folder / "waiter.c").write_text(WAITER)
        self.build_library(self.folder / "waiter.c")
        source = "import ctypes; ctypes.CDLL('./waiter.so').wait_deafly()\nwhile True: pass"
        target = self.start(python(), "-c", source)
        wait_until(lambda: status_of(target.pid, "State")[0] == "D", "the target was waiting")
        recorder = self.start(
            JDPY, "record", "-q", "--native", "--idle", "-r", "0.001", "-p", str(target.pid)
        )
        wait_until(lambda: status_of(target.pid, "TracerPid") != ["0"], "jdpy asked for a stop")
        time.sleep(0.3)
        target.stdin.write("\n")
        target.stdin.flush()
        self.assert_free(target.pid)
        recorder.terminate()
        self.assertEqual(recorder.wait(), 0)

    def test_a_sleeper_in_a_debuggers_hook_is_not_woken(self):
        source = "import sys, time\nsys.settrace(lambda *_: time.sleep(99))\nprint(flush=True)\n(lambda: 0)()"
        target = self.start(python("3.8"), "-c", source)
        target.stdout.readline()
        wait_until_asleep(target.pid)
        switches = status_of(target.pid, "voluntary_ctxt_switches")
        self.assertEqual({len(stack) for stack in self.record("-p", target.pid, "--idle", "-d", 0.05)}, {4})
        self.assertEqual(status_of(target.pid, "voluntary_ctxt_switches"), switches)

    def test_a_suspended_target_stays_so(self):
        pid, truths = self.start_scene("3.14", "plain")
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: status_of(pid, "State")[0] == "T", "the target was suspended")
        self.assert_true_stacks(self.dump("-p", pid, "--native"), truths)
        time.sleep(0.05)
        self.assertEqual(status_of(pid, "State")[0], "T")

    def test_nonblocking_never_stops_the_target(self):
        pid = self.start_restless("3.14", "alternating")
        switches = status_of(pid, "voluntary_ctxt_switches")
        stacks = self.record("-p", pid, "--nonblocking", "-r", 2000, "-d", 0.5)
        self.assertEqual(status_of(pid, "voluntary_ctxt_switches"), switches)
        self.assertEqual([stack for stack in stacks if chain_of(stack) is None], [])

    def test_a_target_that_a_debugger_has(self):
        pid, truths = self.start_scene("3.14", "plain")
        self.start("gdb", "-q", "-nx", "--readnever", "-p", str(pid), stderr=subprocess.DEVNULL)
        wait_until(lambda: all(status_of(tid, "State")[0] == "t" for tid in truths), "gdb had attached")
        self.assert_true_stacks(self.dump("-p", pid, "--native"), truths)
        self.assertEqual(self.warnings, {"stop-refused", "native-stack-cut"})

    def test_a_refusal_says_what_to_grant(self):
        source = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); print(flush=True); time.sleep(99)"
        target = self.start(python(), "-c", source)
        target.stdout.readline()
        self.folder.chmod(0o777)
        options = {"program": shutil.copy(JDPY, self.folder), "user": NOBODY if os.geteuid() == 0 else None}
        for job in ("dump", "record"):
            message = self.refusal(job, "-p", target.pid, **options)
            self.assertRegex(message, f"process {target.pid}: .*setcap cap_sys_ptrace")
