"""jdrec records real programs, and is judged by their known call trees and by perf."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from tests.live.following import RECORD, AdviceCase, follows
from tests.live.pythons import python
from tests.live.recording import PROGRAMS, ROOT, TOOLS, peer, perf_sample_count, run
from tests.live.stacks import from_collapsed, from_firefox, score_tree, weight_of

AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups" if os.geteuid() == 0 else ""
SPIN = "import time\nend = time.process_time() + {}\nwhile time.process_time() < end: sum(range(9999))"


def files_in_tmp():
    return {*Path("/tmp").glob("perf*-*.map"), *Path("/tmp").glob("jit-*")}


class RecorderCase(AdviceCase):
    def jdrec(self, arguments, before=""):
        self.tool(f"record() {{ {before} jdrec -f collapsed -o stacks $@ {arguments}; }}; record")
        return from_collapsed((self.folder / "stacks").read_text())

    def assert_tree(self, stacks, at_least, levels=4, wrong=0):
        score = score_tree(stacks, levels)
        self.assertLessEqual(score["wrong"], wrong * stacks.total(), score)
        self.assertGreaterEqual(score["complete"], at_least * stacks.total(), score)

    def start(self, *command, **options):
        child = subprocess.Popen(command, cwd=self.folder, text=True, **options)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def let_nobody_record(self):
        """Returns what goes before a command of that user."""
        self.folder.chmod(0o777)
        shutil.copy(TOOLS / "jdrec", self.folder)
        return f"PATH=$PWD:$PATH {AS_NOBODY}"


class Stacks(RecorderCase):
    def test_each_cpython_with_forks_and_threads_and_no_file_is_left(self):
        before = files_in_tmp()
        for version, shape in (
            ("3.12", "--forks"),
            ("3.13", "--threads"),
            ("3.14", "--forks"),
            ("3.15", "--threads"),
        ):
            stacks = self.jdrec(f"-- {python(version)} $P/call_tree.py --seconds 0.6 {shape} 2")
            self.assert_tree(stacks, at_least=0.85)
            self.assertEqual(self.warnings.keys() - {"kernel-symbols-missing"}, set())
        self.assertEqual(files_in_tmp() - before, set())
        self.assertIn("PYTHONPERFSUPPORT", self.notes)

    def test_c_without_any_rights(self):
        self.shell("cc -O2 -g $P/inline_tree.c -o tree")
        self.assert_tree(self.jdrec("-- ./tree", self.let_nobody_record()), at_least=0.9, levels=3)

    @follows("--perf-prof --interpreted-frames-native-stack")
    def test_node_keeps_the_users_options_and_leaves_no_file(self):
        self.shell("echo 'console.log(\"preloaded\")' >own.js")
        stacks = self.jdrec(
            f"-v -- {peer('node')}/node $P/call_tree.js 2", before="NODE_OPTIONS='--require ./own.js'"
        )
        # A frame pointer skips the caller of a function that is sampled in its prologue.
        self.assert_tree(stacks, at_least=0.6, wrong=0.005)
        self.assertIn("preloaded", self.heard)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"own.js", "stacks", "report.json"})

    def check_runtime(self, runtime, command, hot):
        run(ROOT / "testdata/runtimes/prepare", runtime, folder=self.folder)
        before = files_in_tmp()
        self.shell(f"./launch {TOOLS}/jdrec -v --script-only -- {command}")
        self.assert_share(from_firefox(self.folder / "profile.json.gz"), lambda stack: hot in stack, 0.4)
        self.assertEqual({*files_in_tmp(), *self.folder.rglob("jit-*")} - before, set())

    @follows(
        "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
        "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
    )
    def test_jvm(self):
        self.check_runtime("jvm", "java Hot", "Hot.hotLoop(int)")

    def test_dotnet(self):
        self.check_runtime("dotnet", "dotnet Hot.dll", "Hot::HotLoop(int32)")

    def test_erlang(self):
        self.check_runtime("erlang", "erl +S 1 -noshell -s hot main", "hot:hot_loop/2")

    def test_julia(self):
        self.check_runtime("julia", "julia hot.jl", "hot_loop")

    def test_bun(self):
        self.check_runtime("bun", "bun hot.js", "hotLoop")

    @follows("Profiles a command, or -p PID, with its threads and children.")
    def test_a_running_process_with_its_threads_and_children(self):
        self.shell("jdrec --help")
        tree = f"{python()} -X perf {PROGRAMS}/call_tree.py --seconds 30 --threads 2"
        shell = self.start("sh", "-c", f"{tree} & echo $!; wait", stdout=subprocess.PIPE)
        pid = int(shell.stdout.readline())
        self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        while len(os.listdir(f"/proc/{pid}/task")) < 3:
            time.sleep(0.05)
        self.assert_tree(self.jdrec(f"-p {shell.pid} -d 0.5"), at_least=0.9)
        self.assertTrue(Path(f"/tmp/perf-{pid}.map").exists())
        self.assertIsNone(shell.poll())

    @follows("jdrec --off-cpu", ", or add --off-cpu to see where it waits")
    def test_blocked_time(self):
        self.shell("jdrec -r 1 -- sleep 0.1", status=1)
        self.shell("cc -O1 -g -fno-inline $P/naps.c -o naps; jdrec -o perf.data -- ./naps")
        self.shell("jd2fold --off-cpu", status=1)
        for before in ("", self.let_nobody_record()):
            self.shell("rm -f stacks report.json")
            stacks = self.jdrec("--off-cpu -- ./naps", before)
            self.assertAlmostEqual(weight_of(stacks, lambda stack: stack[-1] == "[off-cpu]"), 330, delta=40)
            if "blocked time has no stack" not in self.notes:
                self.assertGreater(weight_of(stacks, lambda stack: "nap" in stack), 280)

    def test_waits_that_span_the_start_or_the_end(self):
        sleeper = self.start("sleep", "30")
        time.sleep(0.1)
        for target in (f"-p {sleeper.pid}", "--delay 0.2 -- sleep 30", "-- sleep 30"):
            stacks = self.jdrec(f"--off-cpu -d 0.3 {target}")
            self.assertAlmostEqual(weight_of(stacks, lambda stack: stack[-1] == "[off-cpu]"), 320, delta=60)

    def test_a_binary_that_is_emptied_during_the_recording(self):
        self.shell("cc -O2 -g $P/inline_tree.c -o tree; cc $P/naps.c -o gone")
        self.assert_tree(self.jdrec("-- sh -c './gone; : >gone; ./tree'"), at_least=0.3, levels=3)

    def test_a_delay_leaves_out_the_start(self):
        (self.folder / "job.py").write_text(
            "import time\ndef spin(end):\n while time.monotonic() < end: pass\n"
            "def first(): spin(time.monotonic() + 0.2)\n"
            "def second(): spin(time.monotonic() + 1)\nfirst(); second()"
        )
        self.assert_share(
            self.jdrec("--delay 0.8 -d 0.2 -- python job.py"), lambda s: "py::second" in str(s), 1
        )

    @follows("record for longer, or leave out -e")
    def test_other_events(self):
        stacks = self.jdrec("-e page-faults -- python -c 'b\"x\" * 200_000_000'")
        self.assertEqual(self.report["events"][0]["name"].partition(":")[0], "page-faults")
        self.assertGreater(stacks.total(), 10)
        self.shell("jdrec -e alignment-faults -- python -c pass", status=1)
        self.assertGreater(self.jdrec("-- python -c pass").total(), 0)


class Outputs(RecorderCase):
    def test_perf_and_samply_read_the_recording(self):
        self.tool("record() { jdrec -o perf.data $@ -- python $P/call_tree.py; }; record")
        kept = Path(re.search(r"kept (\S+),", self.notes)[1])
        self.addCleanup(kept.unlink)
        samples = self.report["samples"]
        self.assertEqual(perf_sample_count(self.folder), samples)
        self.assertIn(
            "py::node_a:", self.shell("perf script -i perf.data -F ip,sym --no-inline | head -9999")
        )
        self.shell(f"{peer('samply')}/samply import --save-only -o samply.json.gz perf.data")
        for name in ("perf.data", "samply.json.gz"):
            stacks = self.stacks(name)
            self.assertEqual(stacks.total(), samples)
            self.assert_tree(stacks, at_least=0.85)

    def test_the_outputs_name_chooses_the_format(self):
        for tool in ("jdrec", "jdpy record"):
            self.shell(
                f"for o in a.svg a.pb.gz; do {tool} -o $o -- python $P/call_tree.py --seconds 0.2; done"
            )
            self.assertIn("<svg", (self.folder / "a.svg").read_text())
            self.assertIn("node_a", self.shell(f"{peer('go')}/go tool pprof -top a.pb.gz"))

    def test_a_perf_recording_in_each_form_is_rewritten_with_the_same_stacks(self):
        job = "python $P/library_job.py 0.5"
        for form in ("-o perf.data", "-z -o perf.data", "--threads -o perf.data", "-o - >perf.data"):
            self.shell(
                f"rm -rf perf.data*; SECRET=swordfish {RECORD} -F 499 --call-graph dwarf,8192 {form} {job}"
            )
            stacks = self.stacks()
            self.assertGreater(self.report["stacks"]["truncated"], 0)
            self.shell("jdfix --unwind perf.data -o small.data; jdpack --compact perf.data -o run.tar")
            self.assertEqual((self.stacks("small.data"), self.stacks("run.tar")), (stacks, stacks))
            self.assertNotIn(b"swordfish", (self.folder / "run.tar").read_bytes())
            counted = self.shell("perf script -i small.data -G -F tid | wc -l")
            self.assertEqual(int(counted), stacks.total())


class Manners(RecorderCase):
    def start_recording(self):
        """Returns jdrec, and the pid of its command, which has burnt some CPU."""
        source = f"{SPIN.format(0.1)}\nimport os; print(os.getpid(), flush=True)\n{SPIN.format(30)}"
        command = [TOOLS / "jdrec", "--no-runtime-setup", "--", python(), "-c", source]
        recorder = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        return recorder, int(recorder.stdout.readline())

    def test_ctrl_c_writes_the_profile_and_ends_the_command(self):
        recorder, pid = self.start_recording()
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(), 0)
        self.assertGreater(from_firefox(self.folder / "profile.json.gz").total(), 50)
        self.assertEqual(recorder.stdout.read(), "")
        self.assertFalse(Path(f"/tmp/perf-{pid}.map").exists())

    def test_the_command_runs_on_if_jdrec_is_killed(self):
        recorder, pid = self.start_recording()
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        recorder.kill()
        recorder.wait()
        time.sleep(0.1)
        self.assertIn("State:\tR", Path(f"/proc/{pid}/status").read_text())
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_commands_status_is_told(self):
        output = self.shell(f"jdrec -- python -c '{SPIN.format(0.05)}\nexit(7)'")
        self.assertIn("exited with status 7", output)

    def test_files_that_the_user_asked_for_are_kept(self):
        for setting, option in (("PYTHONPERFSUPPORT=1", ""), ("", "-X perf")):
            self.shell(f"{setting} jdrec -- python {option} -c 'import os; print(os.getpid())' >pid")
            Path(f"/tmp/perf-{int((self.folder / 'pid').read_text())}.map").unlink()
        self.shell("jdrec -- env PYTHON_PERF_JIT_SUPPORT=1 python -c 'import os; print(os.getpid())' >pid")
        Path(f"/tmp/jit-{int((self.folder / 'pid').read_text())}.dump").unlink()
        self.shell(f"jdrec -- {peer('node')}/node --prof -e 0; test -s isolate-*.log")
        shown = self.shell("PYTHON_JIT=1 jdrec -q -- python -c 'import os; print(*os.environ)'")
        self.assertEqual(("PYTHONPERFSUPPORT" in shown, "NODE_OPTIONS" in shown), (False, True))

    @follows("For jdrec, lower --rate or raise `ulimit -l`.")
    def test_losses_are_counted(self):
        """The command keeps jdrec stopped while it burns half a second, which no ring holds at 999 Hz."""
        stop = "import os; os.kill(os.getppid(), {})"
        source = (
            f"{stop.format(signal.SIGSTOP.value)}\n{SPIN.format(0.5)}\n{stop.format(signal.SIGCONT.value)}"
        )
        command = f"-- taskset -c {min(os.sched_getaffinity(0))} python -c '{source}'"
        stacks = self.jdrec(command)
        self.assertIn("samples-lost", self.warnings)
        self.assertAlmostEqual(stacks.total() + self.report["lost"], 550, delta=100)
        self.jdrec(f"--rate 10 {command}")
        self.assertEqual(self.report["lost"], 0)

    @follows("raise `ulimit -Hn`, or let jdrec start the program")
    def test_too_few_descriptors(self):
        source = (
            "import threading as t, time\nfor _ in range(600): t.Timer(1, int).start()\nprint(flush=True)"
        )
        target = self.start(python(), "-c", source, stdout=subprocess.PIPE)
        target.stdout.readline()
        self.shell(f"ulimit -n 600; jdrec -p {target.pid}", status=1)
        self.shell(f"ulimit -n 600; jdrec -- python -c '{source}'")

    def test_another_users_process_is_refused_with_what_to_grant(self):
        source = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); print(flush=True); time.sleep(99)"
        target = self.start(python(), "-c", source, stdout=subprocess.PIPE)
        target.stdout.readline()
        self.assertIn(
            "CAP_PERFMON", self.shell(f"{self.let_nobody_record()} jdrec -p {target.pid}", status=1)
        )


class Focus(RecorderCase):
    def test_a_focus_that_finds_nothing_keeps_the_recording(self):
        (self.folder / "spin.py").write_text(SPIN.format(0.3))
        for recorder in ("jdrec", "jdpy record"):
            self.tool(
                f'record() {{ {recorder} --focus nonesuch -o all.json "$@" -- python spin.py; }}; record'
            )
            self.assertIn("'nonesuch', so the profile is not focused", self.warnings["focus-unmatched"])
            recorded = self.report["samples"]
            self.assertEqual(self.stacks("all.json").total(), recorded)
            self.assertGreater(self.stacks("all.json --focus '<module>'").total(), recorded / 2)
