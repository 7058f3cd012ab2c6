"""jdpy top, through a pseudo-terminal and through a pipe."""

import fcntl
import os
import re
import select
import signal
import struct
import termios
import time

from tests.live.pythons import JDPY, PythonCase, children_of, python, status_of, wait_until

ENTER, LEAVE, HOME, END = "\033[?1049h", "\033[?1049l", "\033[H", "\033[J"
WORK = """
import time
def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: pass
def heavy():
    spin(0.003)
def light():
    spin(0.001)
print("hello", flush=True)
while True:
    heavy()
    light()
"""
ROW = re.compile(r" *([\d.]+)% +([\d.]+)% +([\d.]+)s +([\d.]+)s  (\S+) \((.*?)\)")


def rows_of(text):
    return [(match[5], match[6], *map(float, match.group(1, 2, 3, 4))) for match in ROW.finditer(text)]


def take_terminal():
    """Tests that run in the background inherit an ignored SIGQUIT."""
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Top(PythonCase):
    def start_target(self):
        target = self.start(python(), "-c", WORK)
        target.stdout.readline()
        return target

    def start_top(self, *arguments, shell=()):
        self.screen, self.terminal = os.openpty()
        for descriptor in (self.screen, self.terminal):
            self.addCleanup(os.close, descriptor)
        fcntl.ioctl(self.screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
        self.modes = termios.tcgetattr(self.terminal)
        self.unread = ""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal)
        command = (*shell, JDPY, "top", "--delay", "0.2", *map(str, arguments))
        top = self.start(*command, preexec_fn=take_terminal, **streams)
        self.read_until(ENTER)
        return top

    def read_until(self, mark):
        deadline = time.monotonic() + 30
        while mark not in self.unread:
            is_in_time = select.select([self.screen], [], [], 30)[0] and time.monotonic() < deadline
            self.assertTrue(is_in_time, f"no {mark!r} after {self.unread[-500:]!r}")
            self.unread += os.read(self.screen, 65536).decode()
        before, _, self.unread = self.unread.partition(mark)
        return before

    def screen_where(self, condition, keys=""):
        os.write(self.screen, keys.encode())
        for _ in range(50):
            if condition(screen := self.read_until(END).rpartition(HOME)[2]):
                return screen
        self.fail(f"after {keys!r}, the screen stayed {screen!r}")

    def assert_restored(self):
        self.read_until(LEAVE)
        self.assertEqual(termios.tcgetattr(self.terminal), self.modes)

    def test_keys(self):
        top = self.start_top("-p", self.start_target().pid)
        screen = self.screen_where(lambda screen: len(rows_of(screen)) == 4 and rows_of(screen)[0][4] > 0.6)
        self.assertEqual(rows_of(screen)[0][:2], ("spin", "<string>"))
        self.assertRegex(screen, r"GIL: 100.00%, Active: 100.00%, Threads: 1")
        self.screen_where(lambda screen: [row[0] for row in rows_of(screen)][2:] == ["heavy", "light"], "4")
        self.screen_where(lambda screen: ("heavy", "<string>:7") in [row[:2] for row in rows_of(screen)], "L")
        self.screen_where(lambda screen: "reset the times" in screen, "?")
        self.screen_where(lambda screen: "reset the times" not in screen, "x")
        self.screen_where(lambda screen: "Total Samples 0" in screen, "r")
        fcntl.ioctl(self.screen, termios.TIOCSWINSZ, struct.pack("4H", 8, 100, 0, 0))
        self.screen_where(lambda screen: screen.count("\n") == 7)
        os.write(self.screen, b"q")
        self.assert_restored()
        self.assertEqual(top.wait(), 0)

    def test_the_terminal_is_restored_however_it_ends(self):
        """The shell outlives it, since a terminal is hung up when its session's leader ends."""
        target = self.start_target()
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGQUIT, None):
            shell = self.start_top(
                "-p", target.pid, shell=("sh", "-c", 'ulimit -c 0; "$@"; sleep 1000', "sh")
            )
            self.screen_where(rows_of)
            self.assertNotEqual(termios.tcgetattr(self.terminal), self.modes)
            os.kill(children_of(shell.pid)[0] if ending else target.pid, ending or signal.SIGKILL)
            self.assert_restored()

    def test_the_terminal_is_given_back_while_it_is_suspended(self):
        script = 'set -m; "$@"; bg; read line; fg'
        shell = self.start_top("-p", self.start_target().pid, shell=("sh", "-c", script, "sh"))
        self.screen_where(rows_of)
        os.write(self.screen, self.modes[6][termios.VSUSP])
        self.assert_restored()
        wait_until(lambda: status_of(children_of(shell.pid)[0], "State")[0] == "T", "top was stopped")
        os.write(self.screen, b"\n")
        self.read_until(ENTER)
        self.screen_where(rows_of)
        os.write(self.screen, b"q")
        self.assert_restored()

    def test_keys_work_before_python_is_found(self):
        self.start_top("--", "sleep", 1000)
        os.write(self.screen, b"q")
        self.assert_restored()

    def test_a_commands_output_waits_for_the_end(self):
        self.start_top("-d", 0.5, "--", python(), "-c", WORK)
        self.assertNotIn("hello", self.read_until(LEAVE))
        self.assertIn("spin", self.read_until("hello"))

    def test_plain_tables_in_a_pipe(self):
        pid = self.start_target().pid
        for options in ((), ("--native",)):
            text = self.jdpy("top", "-p", pid, "-r", 333, "-d", 1.1, "--delay", 0.5, *options)
            self.assertNotIn("\033", text)
            self.assertEqual(text.count("%Own"), 3)
            totals = {row[0]: row[5] for row in rows_of(text.rpartition("%Own")[2])}
            self.assertAlmostEqual(totals["spin"], 1.1, delta=0.3)
