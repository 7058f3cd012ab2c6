"""Python frames across forks, threads, namespaces and clocks."""

import shutil
import subprocess
import time
from pathlib import Path

from tests.live.case import LiveCase
from tests.live.recording import DUMP, PROGRAMS, TOOLS, peer, record, run
from tests.live.stacks import from_collapsed, score_tree

CHAINS = "-F 999 -g"
DWARF = "-F 299 --call-graph dwarf,32768"
LOST = "[JIT name lost]"


def python(version="3.15", mode="perf_jit"):
    """Perf support is set in the environment, which reaches spawned children as -X does not."""
    setting = "PYTHON_PERF_JIT_SUPPORT=1" if mode == "perf_jit" else "PYTHONPERFSUPPORT=1"
    return ["env", setting, peer(f"python-{version}") / "python", "-B"]


def tree(arguments=""):
    return [PROGRAMS / "call_tree.py", "--seconds", "1", *arguments.split()]


class Processes(LiveCase):
    def tearDown(self):
        if (self.folder / "perf.data").exists():
            pids = run("perf", "script", "-G", "-F", "pid", "-i", self.folder / "perf.data").split()
            for pid in set(pids):
                Path(f"/tmp/jit-{pid}.dump").unlink(missing_ok=True)
                Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)

    def check_tree(self, *inputs):
        stacks = self.fold(*inputs)
        score = score_tree(stacks)
        self.assertEqual(score["wrong"], 0, score)
        self.assertGreaterEqual(score["complete"], 0.85 * stacks.total(), score)
        return stacks

    def offset(self):
        return int(self.report["jit"][0]["clock_offset_ns"]) / 1e9

    def unshare(self, *options):
        if subprocess.run(["unshare", *options, "true"], capture_output=True).returncode != 0:
            self.skipTest(f"unshare {' '.join(options)} is not permitted here")
        return ["unshare", *options]

    def container(self):
        """A pid namespace whose /tmp is the folder `inner`."""
        (self.folder / "inner").mkdir()
        script = ""
        for needed in (PROGRAMS, peer("python-3.15").parent):
            if needed.is_relative_to("/tmp"):
                inside = self.folder / "inner" / needed.relative_to("/tmp")
                inside.mkdir(parents=True)
                script += f"mount --bind '{needed}' '{inside}' && "
        return [*self.unshare("-pfm"), "sh", "-c", script + 'mount --rbind inner /tmp && exec "$@"', "sh"]

    def test_forks(self):
        record(self.folder, f"-k 1 {CHAINS}", *python(), *tree("--forks 2"))
        self.check_tree(DUMP)

    def test_forks_with_maps(self):
        record(self.folder, f"-k 1 {CHAINS}", *python(mode="perf"), *tree("--forks 2"))
        self.check_tree()
        self.assertNotIn("jit-address-ambiguous", self.warnings)

    def test_threads(self):
        record(self.folder, f"-k 1 {CHAINS}", *python(), *tree("--threads 3"))
        self.check_tree(DUMP)

    def test_perfs_own_clock(self):
        record(self.folder, CHAINS, *python(), *tree())
        self.check_tree(DUMP)

    def test_wall_clock(self):
        record(self.folder, f"-k realtime {CHAINS}", *python(), *tree())
        self.check_tree(DUMP)
        self.assertAlmostEqual(self.offset(), time.time() - time.monotonic(), delta=0.05)

    def test_time_namespace(self):
        shifted = self.unshare("-Tf", "--monotonic", "1000")
        record(self.folder, f"-k 1 {CHAINS}", *shifted, *python(), *tree())
        self.check_tree()
        self.assertAlmostEqual(self.offset(), -1000, delta=0.05)

    def test_container_with_a_dump(self):
        record(self.folder, f"-k 1 {CHAINS}", *self.container(), *python(), *tree())
        self.check_tree("--jit-dir", "inner")
        self.assertEqual([file["path"] for file in self.report["jit"]], ["inner/jit-1.dump"])

    def test_container_with_a_map(self):
        record(self.folder, f"-k 1 {CHAINS}", *self.container(), *python(mode="perf"), *tree())
        self.check_tree("--jit-dir", "inner")

    def test_3_12_unwinds_with_a_map(self):
        record(self.folder, f"-k 1 {DWARF}", *python("3.12", "perf"), *tree())
        self.assert_share(self.check_tree(), lambda stack: "Py_RunMain" in stack, at_least=0.9)

    def test_a_running_process(self):
        target = subprocess.Popen([*python(), PROGRAMS / "call_tree.py", "--seconds", "2"])
        try:
            time.sleep(0.7)
            record(self.folder, f"{CHAINS} -p {target.pid}", "sleep", "0.7")
        finally:
            target.wait()
        self.check_tree()

    def test_another_runs_file_is_refused(self):
        for mode, name in (("perf_jit", "jit-{}.dump"), ("perf", "perf-{}.map")):
            with self.subTest(mode):
                old = record(self.folder, f"-k 1 {CHAINS}", *python(mode=mode), *tree("--seconds 0.1"))
                stale = (self.folder / (DUMP if mode == "perf_jit" else name.format(old))).read_bytes()
                pid = record(self.folder, f"-k 1 {CHAINS}", *python(mode=mode), *tree("--seconds 0.1"))
                if mode == "perf_jit":
                    stale = stale[:20] + pid.to_bytes(4, "little") + stale[24:]
                (self.folder / name.format(pid)).write_bytes(stale)
                self.assertFalse(any("py::" in ";".join(stack) for stack in self.fold()))
                self.assertIn("jit-file-stale", self.warnings)

    def test_perf_inject_gives_the_same_names(self):
        pid = record(self.folder, f"-k 1 {CHAINS}", *python(), *tree("--seconds 0.3"))
        before = self.fold(DUMP, "--script-only")
        shutil.copy(self.folder / DUMP, f"/tmp/jit-{pid}.dump")
        self.addCleanup(lambda: [made.unlink() for made in Path("/tmp").glob(f"jitted-{pid}-*.so")])
        home = {"HOME": str(self.folder)}
        run(
            "perf",
            "inject",
            "--jit",
            "-i",
            "perf.data",
            "-o",
            "injected",
            folder=self.folder,
            environment=home,
        )
        for _ in ("with the dump", "without it"):
            after = run(TOOLS / "jd2fold", "--script-only", "injected", folder=self.folder)
            self.assertEqual(from_collapsed(after), before)
            Path(f"/tmp/jit-{pid}.dump").unlink(missing_ok=True)

    def functions_by_process(self, version, mode, method):
        options = f"-k 1 {CHAINS if version == '3.15' else DWARF}"
        command = [*python(version, mode), PROGRAMS / "after_fork.py", method]
        pid = record(
            self.folder, options, *(["sh", "-c", '"$@"; true', "sh"] if method == "kill" else []), *command
        )
        stacks = self.fold("--pid", *([DUMP] if (self.folder / DUMP).exists() else []))
        found = {}
        for stack in stacks:
            names = {frame.split(":")[2] for frame in stack if frame.startswith("py::in_")} | (
                {LOST} & {*stack}
            )
            found.setdefault(stack[0], set()).update(names)
        return found.pop(f"python-{pid}", set()), sorted(sorted(names) for names in found.values() if names)

    def check_after_fork(self, version, mode, method):
        parent, children = self.functions_by_process(version, mode, method)
        self.assertEqual(parent, {"in_parent"})
        named = [[name for name in names if name != LOST] for names in children]
        self.assertEqual(sorted(filter(None, named)), [["in_first_child"], ["in_second_child"]])

    def test_after_fork_on_3_13_0(self):
        self.check_after_fork("3.13.0", "perf_jit", "exit")

    def test_after_fork_on_3_15(self):
        self.check_after_fork("3.15", "perf_jit", "exit")

    def test_multiprocessing_by_fork(self):
        self.check_after_fork("3.15", "perf", "fork")

    def test_multiprocessing_by_forkserver(self):
        self.check_after_fork("3.15", "perf", "forkserver")

    def test_multiprocessing_by_spawn(self):
        self.check_after_fork("3.15", "perf_jit", "spawn")

    def test_children_that_lose_their_dumps_get_no_name_from_the_parent(self):
        parent, children = self.functions_by_process("3.15", "perf_jit", "fork")
        self.assertEqual(parent, {"in_parent"})
        self.assertEqual(len(children), 2)
        self.assertNotIn("in_parent", children[0] + children[1])
        self.assertIn("jitdump-truncated", self.warnings)

    def test_a_killed_process_keeps_its_stacks(self):
        self.functions_by_process("3.13.0", "perf_jit", "kill")
        self.assertIn("-X perf", self.warnings["jitdump-truncated"])
        stacks = self.fold()
        self.assertTrue(any(LOST in stack for stack in stacks))
        self.assert_share(stacks, lambda stack: LOST not in stack or "Py_RunMain" in stack, at_least=0.95)
