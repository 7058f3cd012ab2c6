"""Go's pprof reads what jd2pprof writes, and finds jdtop's totals in it."""

import json
import os
import re
from collections import Counter

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, TOOLS, peer, perf_sample_count, record, record_tree, run

ROW = re.compile(
    r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", re.M
)


class Pprof(LiveCase):
    def pprof(self, *options):
        return run(peer("go") / "go", "tool", "pprof", *options, "profile.pb.gz", folder=self.folder)

    def check_totals(self, *options):
        self.run_tool("jd2pprof", *options)
        unit = ["-unit=ns"] if "period" in options else []
        rows = ROW.findall(self.pprof("-top", "-nodefraction=0", *unit))
        functions = json.loads(self.run_tool("jdtop", "--json", *options))["functions"]
        # pprof merges functions of one name, and jdtop keeps those of different modules apart.
        uses = Counter(function["spelling"] for function in functions)
        selves = Counter()
        for function in functions:
            selves[function["spelling"]] += function["self"]
        self.assertEqual({name: int(flat) for flat, _, name in rows}, dict(selves))
        self.assertEqual(
            {name: int(total) for _, total, name in rows if uses[name] == 1},
            {row["spelling"]: row["total"] for row in functions if uses[row["spelling"]] == 1},
        )
        return selves.total()

    def test_pprof_gives_the_totals_of_jdtop(self):
        record_tree(self.folder, "3.13", "-k 1 -F 999 -g", "--seconds 0.5", mode="perf")
        self.assertEqual(self.check_totals(), perf_sample_count(self.folder))
        self.check_totals("--weight", "period")

    def test_pprof_sees_inlines_lines_mappings_and_labels(self):
        program = self.folder / "inline_tree"
        flags = (
            "-O2",
            "-g",
            "-Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567",
        )
        run(os.environ.get("CC", "cc"), *flags, PROGRAMS / "inline_tree.c", "-o", program)
        pid = record(self.folder, "-F 999 --call-graph dwarf,2048", program)
        self.check_totals()
        self.assertIn("(inline)", self.pprof("-top"))
        raw = self.pprof("-raw")
        self.assertRegex(raw, r"inline_tree\.c:[1-9]")
        self.assertRegex(raw, r"inline_tree 0123456789abcdef\w+ \[FN\]\[FL\]\[LN\]\[IN\]")
        self.assertIn(f"pid:[{pid}] process:[inline_tree] thread:[inline_tree] tid:[{pid}]", raw)

    def test_pprof_gets_fractions_scaled(self):
        (self.folder / "stacks").write_bytes(b"main;f\xff 1.25\nmain 2\n")
        run(TOOLS / "jd2pprof", "stacks", folder=self.folder)
        top = self.pprof("-top")
        self.assertIn("Type: samples_x100", top)
        self.assertEqual(ROW.findall(top), [("200", "325", "main"), ("125", "125", "f\ufffd")])

    def test_pprof_gets_the_duration_of_a_capture_whose_samples_share_a_stack(self):
        capture = json.loads((PROGRAMS.parent / "captures/format-49.json").read_text())
        capture["threads"][0]["samples"] = {
            "stack": [0, 0, 0, 0],
            "time": [2000, 1000, 8000, 3000],
            "length": 4,
        }
        (self.folder / "capture.json").write_text(json.dumps(capture))
        run(TOOLS / "jd2pprof", "capture.json", folder=self.folder)
        self.assertIn("Duration: 7s, Total samples = 4", self.pprof("-top"))
