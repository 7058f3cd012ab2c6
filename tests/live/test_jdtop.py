"""jdtop beside perf report, and its gate on repeated and on slowed recordings."""

import json
import os
import re
import shlex

from tests.live.case import LiveCase
from tests.live.following import AdviceCase
from tests.live.recording import PROGRAMS, record, run


class Top(LiveCase):
    def setUp(self):
        super().setUp()
        compiler = shlex.split(os.environ.get("CC", "cc"))
        flags = ["-O0", "-g", "-fno-omit-frame-pointer"]
        run(*compiler, *flags, PROGRAMS / "fifths.c", "-o", self.folder / "fifths")

    def record_fifths(self, factor, options=""):
        record(self.folder, f"--no-bpf-event -F 9999 {options}", "./fifths", str(factor), event="cpu-clock:u")

    def test_figures_equal_perf_reports(self):
        self.record_fifths(1, "-g")
        rows = json.loads(self.run_tool("jdtop", "--json", "--no-inline", "--weight", "period"))["functions"]
        ours = {
            row["name"]: (f"{row['total_percent']:.2f}", f"{row['self_percent']:.2f}")
            for row in rows
            if row["module"] == "fifths"
        }
        options = "--stdio --children --no-inline -g none --sort dso,sym"
        report = run("perf", "report", "-i", "perf.data", *options.split(), folder=self.folder)
        found = re.findall(r"([\d.]+)% +([\d.]+)% +fifths +\[\.\] (main|major|minor)\b", report)
        self.assertEqual(len(found), 3, report)
        for children, own, name in found:
            self.assertEqual(ours[name], (children, own), name)

    def test_lines_find_the_loop(self):
        self.record_fifths(1)
        source = (PROGRAMS / "fifths.c").read_text().splitlines()
        hottest = json.loads(self.run_tool("jdtop", "--json", "--lines"))["functions"][0]
        self.assertEqual(hottest["name"], "spin")
        self.assertRegex(source[hottest["line"] - 1], r"value >> 29|i < steps")

    def test_gate_passes_repeats_and_fails_a_slowdown(self):
        gate = ("--no-inline", "--base", "base.data", "--max-increase", "5")
        self.record_fifths(1)
        (self.folder / "perf.data").rename(self.folder / "base.data")
        for _ in range(10):
            self.record_fifths(1)
            self.assertIn("minor", self.run_tool("jdtop", *gate))
        self.record_fifths(2)
        with self.assertRaisesRegex(RuntimeError, r"(?s)exited with 3:.*minor grew from"):
            self.run_tool("jdtop", *gate)


class Quantities(AdviceCase):
    def test_a_python_with_its_waits_is_not_compared_with_one_without(self):
        """The program never waits, so only the profile's own word tells the two apart."""
        program = "python -c 'import time\nwhile time.process_time() < 0.3: pass'"
        self.shell(f"jdpy record -o running.json -- {program}; jdpy record --idle -o wall.json -- {program}")
        gate = "jdtop --base running.json wall.json --max-slowdown 1000"
        self.assertIn("wall-clock time and the other the time of running threads", self.shell(gate, status=1))
        self.shell(f"{gate} --on-cpu")
