"""jdpy's dumps equal what the traceback module says of the same threads, live and from core files."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

from tests.live.pythons import (
    VERSIONS,
    VERSIONS_WITH_GIL,
    PythonCase,
    by_name,
    functions,
    minor_of,
    on_each,
    python,
    python_frames,
    status_of,
    wait_until,
)
from tests.live.recording import PROGRAMS, run


class Dumps(PythonCase):
    @on_each(VERSIONS)
    def test_stacks_equal_tracebacks_live_and_from_a_core(self, version):
        """2,000 frames, a function of 5,000 lines, names beyond ASCII, generators and a hot constructor."""
        pid, truths = self.start_scene(version, "mixed")
        self.assertGreater(len(by_name(truths.values())["deep"]["frames"]), 2000)
        release = run(python(version), "-c", "import platform; print(platform.python_version())").strip()
        for source in (["-p", pid], ["-p", pid, "--nonblocking"], ["--core", self.core_of(pid)]):
            dump = self.dump(*source)
            self.assert_true_stacks(dump, truths)
            self.assertEqual((dump["pid"], dump["python"]), (pid, release))
            self.assertEqual(dump["free_threaded"], version.endswith("t"))
            states = {
                (thread["state"], thread["holds_gil"], thread["collecting"]) for thread in dump["threads"]
            }
            self.assertEqual(states, {("idle", False, False)})
            self.assertEqual(self.warnings, set())

    def test_the_text_form(self):
        pid, truths = self.start_scene("3.10", "plain")
        paragraphs = self.jdpy("dump", "-p", pid).split("\n\n")
        self.assertRegex(paragraphs[0], rf'^Process {pid} "python": CPython 3\.10\.\d+$')
        for paragraph, (tid, truth) in zip(paragraphs[1:], sorted(truths.items()), strict=True):
            frames = [f"    {name} ({file}:{line})" for name, file, line in truth["frames"]]
            self.assertEqual(paragraph.splitlines(), [f'Thread {tid} "{truth["name"]}": idle', *frames])

    def test_names_stay_text(self):
        source = (
            "import threading, time; threading.current_thread().name = 'a\\x1b[2J\\nb'\n"
            "exec(compile('print(flush=True); time.sleep(99)', 'x;\\x1b]0;y\\n\\udcff.py', 'exec'))"
        )
        child = self.start(python(), "-c", source)
        child.stdout.readline()
        text = self.jdpy("dump", "-p", child.pid)
        stacks = self.jdpy("record", "-p", child.pid, "--idle", "-d", 0.01, "-f", "collapsed")
        self.assertNotIn("\x1b", text + stacks)
        self.assertEqual(len(text.splitlines()), 5)
        self.assertEqual(stacks.splitlines()[0].count(";"), 2)

    @on_each(VERSIONS_WITH_GIL)
    def test_the_holder_of_the_gil(self, version):
        pid, _ = self.start_scene(version, "spinning", sleeps=False)
        started = self.ticks_used(pid)
        wait_until(lambda: self.ticks_used(pid) > started + 1, "the loop had begun")
        for source in (["-p", pid], ["--core", self.core_of(pid)]):
            threads = self.dump(*source)["threads"]
            states = {thread["name"]: (thread["state"], thread["holds_gil"]) for thread in threads}
            self.assertEqual(states, {"MainThread": ("running", True), "helper": ("idle", False)})

    def ticks_used(self, pid):
        return int(Path(f"/proc/{pid}/stat").read_text().split()[13])

    @on_each(VERSIONS)
    def test_the_collector(self, version):
        pid, truths = self.start_scene(version, "collecting")
        dump = self.dump("-p", pid)
        self.assert_true_stacks(dump, truths)
        self.assertTrue(dump["threads"][0]["collecting"])

    @on_each(VERSIONS)
    def test_a_forked_child(self, version):
        pid, truths = self.start_scene([python(version), "-W", "ignore"], "forked")
        self.assert_true_stacks(self.dump("-p", pid), truths)

    @on_each(VERSIONS)
    def test_a_subinterpreter(self, version):
        pid, truths = self.start_scene(version, "subinterpreter")
        threads = self.dump("-p", pid)["threads"]
        inner = [["inside", 3], ["<module>", 4]]
        stacks = [[frame[::2] for frame in python_frames(thread)] for thread in threads]
        outer = [frame[::2] for frame in truths[pid]["frames"]]
        self.assertEqual({thread["tid"] for thread in threads}, {pid})
        self.assertCountEqual(stacks, [inner + outer] if minor_of(version) >= 10 else [inner, outer])
        self.assertEqual({number for thread in threads for number in thread["interpreters"]}, {0, 1})

    @on_each(("3.9", "3.14"))
    def test_a_process_whose_first_thread_has_ended(self, version):
        child = self.start(python(version), PROGRAMS / "sleepers.py", "leaderless")
        ((tid, truth),) = json.loads(child.stdout.readline()).items()
        wait_until(lambda: status_of(child.pid, "State")[0] == "Z", "the first thread had ended")
        wait_until(lambda: status_of(tid, "State")[0] == "S", "the other was asleep")
        helper = by_name(self.dump("-p", child.pid, "--native")["threads"])["helper"]
        self.assertEqual((helper["tid"], python_frames(helper)), (int(tid), truth["frames"]))

    @on_each(("3.8", "3.10", "3.11", "3.15"))
    def test_ids_are_the_hosts_across_a_pid_namespace(self, version):
        unshare = ["unshare", "--pid", "--fork", "--mount-proc"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
            self.skipTest("a pid namespace is not permitted here")
        pid, truths = self.start_scene([*unshare, python(version)], "plain")
        outer = {int(status_of(tid, "NSpid")[-1]): int(tid) for tid in os.listdir(f"/proc/{pid}/task")}
        self.assertEqual(outer[1], pid)
        self.assert_true_stacks(self.dump("-p", pid), {outer[tid]: truth for tid, truth in truths.items()})


class Cores(PythonCase):
    def crash(self, pid, number=signal.SIGABRT):
        pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
        limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
        if not pattern.startswith("core") or "/" in pattern or limit == 0:
            self.skipTest(f"the kernel writes no core into a process's folder here: its pattern is {pattern}")
        resource.prlimit(pid, resource.RLIMIT_CORE, (limit, limit))
        os.kill(pid, number)
        self.children[-1].wait()
        return next(self.folder.glob("core*")).rename(self.folder / "crash")

    @on_each(VERSIONS)
    def test_a_core_that_the_kernel_wrote(self, version):
        pid, truths = self.start_scene(version, "sorting")
        dump = self.dump("--core", self.crash(pid), "--native")
        self.assert_true_stacks(dump, truths)
        self.assertIn("builtin_sorted", functions(by_name(dump["threads"])["MainThread"]))
        self.assertEqual(self.warnings, set())

    @on_each(("3.9", "3.14"))
    def test_a_crash_that_faulthandler_took_on_its_own_stack(self, version):
        """The handler raises the signal again, and so is on the stack that is dumped."""
        pid, truths = self.start_scene(
            [python(version), "-X", "faulthandler"], "sorting", stderr=subprocess.DEVNULL
        )
        dump = self.dump("--core", self.crash(pid, signal.SIGSEGV), "--native")
        self.assert_true_stacks(dump, truths)
        self.assertLessEqual({"__restore_rt", "builtin_sorted", "_start"}, set(functions(dump["threads"][0])))
        self.assertEqual(self.warnings, set())

    def test_a_stack_overflow(self):
        pid, _ = self.start_scene("3.9", "overflowing")
        (thread,) = self.dump("--core", self.crash(pid, signal.SIGUSR1), "--native", "--no-inline")["threads"]
        self.assertGreater(functions(thread).count("plunge"), 1000)
        self.assertEqual((functions(thread)[-1], self.warnings), ("_start", set()))

    def test_a_broken_list_of_threads(self):
        pid, truths = self.start_scene("3.14", "plain")
        head = "_PyRuntime.interpreters.main->threads.head"
        gdb = ["gdb", "-batch", "-nx", "-p", str(pid), "-ex"]
        for link in (head, "(void *)0x1234560"):
            run(*gdb, f"set var {head}->next = {link}", "-ex", "gcore core", folder=self.folder)
            self.assert_true_stacks(self.dump("--core", "core"), {max(truths): truths[max(truths)]})
            self.assertEqual(self.warnings, {"core-damaged"})

    def test_a_broken_list_does_not_hide_the_cause_of_a_refusal(self):
        pid, _ = self.start_scene("3.13", "plain")
        damage = "set var _PyRuntime.interpreters.main->threads.head->next = (void *)0x1234560"
        run("gdb", "-batch", "-nx", "-p", str(pid), "-ex", damage, "-ex", "gcore core", folder=self.folder)
        self.dump("--core", "core")
        self.assertEqual(self.warnings, {"core-damaged"})
        self.assertIn("3.14", self.refusal("dump", "-q", "--core", "core", "--tasks"))

    def test_a_compressed_core(self):
        pid, truths = self.start_scene("3.14", "plain")
        run("gzip", "-1", self.core_of(pid))
        self.assert_true_stacks(self.dump("--core", "core.gz"), truths)

    def test_a_cut_core(self):
        pid, truths = self.start_scene("3.14", "plain")
        core = self.crash(pid)
        os.truncate(core, core.stat().st_size - 100_000)
        threads = self.dump("--core", core)["threads"]
        self.assertEqual(self.warnings, {"core-damaged"})
        for thread in threads:
            frames = python_frames(thread)
            self.assertEqual(frames, truths[thread["tid"]]["frames"][: len(frames)])
        self.assertEqual(len(threads), 2)
        for size in (100_000, 2000):
            os.truncate(core, size)
            self.assertRegex(self.refusal("dump", "-q", "--core", core), "crash: is cut short")


class Tasks(PythonCase):
    @on_each(("3.14", "3.14t", "3.15"))
    def test_who_awaits_whom(self, version):
        pid, _ = self.start_scene(version, "tasks")
        for source in (["-p", pid], ["--core", self.core_of(pid)]):
            tasks = self.dump(*source, "--tasks")["tasks"]
            names = {task["id"]: task["name"] for task in tasks}
            seen = {
                task["name"]: (task["state"], functions(task), sorted(map(names.get, task["awaited_by"])))
                for task in tasks
            }
            expected = {
                "Task-1": ("suspended", ["supervise"], []),
                "fetcher": ("suspended", ["sleep", "wait_long", "arrivals", "fetch"], ["Task-1", "watcher"]),
                "watcher": ("suspended", ["watch"], ["Task-1"]),
                "blocker": ("running", ["rest", "block"], ["Task-1"]),
            }
            self.assertEqual(seen, expected)
            self.assertEqual({task["tid"] for task in tasks}, {pid})
        text = self.jdpy("dump", "-p", pid, "--tasks")
        self.assertIn(f'Task "watcher": suspended, in thread {pid}, awaited by "Task-1"\n    watch (', text)

    def test_an_older_version_is_refused(self):
        pid, _ = self.start_scene("3.13", "tasks")
        self.assertIn("3.14 or later", self.refusal("dump", "-p", pid, "--tasks"))
