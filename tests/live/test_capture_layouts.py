"""Each layout of a capture's tables is named rightly, keeps all else, and loads in Mozilla's own loader."""

import copy
import json
import os
import re
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.live import capture_layouts as layouts
from tests.live import profiler_cli
from tests.live.recording import ROOT, TOOLS, run

VERSIONS = (41, 44, 46, 47, 49, 50, 53, 55, 56, 58, 60, 61, 64, 66, 70)
SOURCE = ROOT / "testdata/programs/inlined.c"
# (self, total) in the first thread, from the weights in capture_layouts.
NAMED_BEFORE = {"root": (0, 17), "leaf": (5, 5)}


def take_stacks(capture):
    """Splits a capture into the frames of every use of a stack, and all that must not change."""
    rest = copy.deepcopy(capture)
    uses = []
    for thread, original in zip(rest["threads"], capture["threads"], strict=True):
        stacks = [thread["markers"]["data"][0]["cause"].pop("stack")]
        for name in ("samples", "nativeAllocations", "jsAllocations"):
            stacks += thread[name].pop("stack")
        uses += [layouts.frames_of(capture, original, stack) for stack in stacks]
    for owner in (rest.get("shared", {}), *rest["threads"]):
        for name in {"frameTable", "funcTable", "stackTable", "nativeSymbols", "sources"} & set(owner):
            table = owner[name]
            assert all(len(table[column]) == table["length"] for column in set(table) - {"length"}), name
            owner[name] = sorted(table)
        del owner.get("stringArray", [])[11:]
    del rest["meta"]["symbolicated"], rest["meta"]["categories"][1:]
    return uses, rest


class CaptureLayouts(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        binary = cls.folder / "app"
        build_id = "ab" * 20
        flags = f"-O2 -g -fPIE -pie -Wl,--build-id=0x{build_id}".split()
        run(os.environ.get("CC", "cc"), *flags, SOURCE, "-o", binary)
        address, *words = run(binary).split()
        lines = [int(place.split(":")[1]) for place in words[1::2]]
        cls.native = [(name, str(SOURCE), line) for name, line in zip(words[::2], lines, strict=True)][::-1]
        perf_map = f"perf-{layouts.PID}.map"
        (cls.folder / perf_map).write_text(layouts.PERF_MAP)
        for version in VERSIONS:
            capture = layouts.make_capture(version, binary, build_id, int(address, 16))
            (cls.folder / f"{version}.json").write_text(json.dumps(capture, indent=version % 2 or None))
            for source, output in (("", "-named"), ("-named", "-again")):
                arguments = (f"{version}{source}.json", perf_map, "-o", f"{version}{output}.json")
                run(TOOLS / "jd2ff", *arguments, folder=cls.folder)

    def read(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def true_stacks(self):
        root = [("root", None, None)]
        native = root + self.native
        python = [*native, ("f", "/app/f.py", None)]
        stacks = {None: [], 0: root, 1: native, 3: python, 4: [*python, ("mapped", "/app/m.py", None)]}
        stacks |= {6: [*native, ("leaf", "/src/leaf.c", None)], 7: [*root, (layouts.UNMAPPED, None, None)]}
        return [
            stacks[stack]
            for samples, _ in layouts.SAMPLES
            for stack in (layouts.MARKER_STACK, *samples, *layouts.ALLOCATION_STACKS * 2)
        ]

    def test_stacks_are_named_and_all_else_comes_through(self):
        for version in VERSIONS:
            for output in (f"{version}-named", f"{version}-again"):
                with self.subTest(output):
                    stacks, rest = take_stacks(self.read(output))
                    self.assertEqual(stacks, self.true_stacks())
                    self.assertEqual([part["label"] for part in rest["meta"].pop("extra")], ["jd2ff"])
                    self.assertEqual(rest, take_stacks(self.read(version))[1])

    def test_unknown_columns_follow_their_rows(self):
        for version in VERSIONS:
            with self.subTest(version):
                capture = self.read(f"{version}-named")
                tables = capture.get("shared", {}) | capture["threads"][0]
                self.assertEqual(tables["frameTable"]["extra"], [0, 1, 1, 1, 3, 4, 5, 6])
                self.assertEqual(tables["stackTable"]["extra"], [0, 1, 1, 1, 3, 4, 1, 1, 1, 6, 5])
                self.assertEqual(tables["funcTable"]["extra"], [0, 5, 6] + [None] * 5)

    def test_jd2fold_reads_every_layout(self):
        for version in VERSIONS:
            with self.subTest(version):
                stacks = run(TOOLS / "jd2fold", f"{version}.json", folder=self.folder)
                weights = re.findall(r";root;main;outer[^;]*;inner[^;]*;leaf (\d+)", stacks)
                self.assertEqual(sum(map(int, weights)), 12)

    def loaded_totals(self, name):
        functions = profiler_cli.functions(self.folder / f"{name}.json")
        return {row["name"]: (row["selfSamples"], row["totalSamples"]) for row in functions}

    def test_profiler_cli_finds_equal_totals(self):
        profiler_cli.install()
        names = [f"{version}{suffix}" for version in VERSIONS for suffix in ("", "-named")]
        with ThreadPoolExecutor(2) as pool:
            totals = dict(zip(names, pool.map(self.loaded_totals, names), strict=True))
        for version in VERSIONS:
            with self.subTest(version):
                before, after = totals[f"{version}"], totals[f"{version}-named"]
                for name, expected in NAMED_BEFORE.items():
                    self.assertEqual((before[name], after[name]), (expected, expected))
                self.assertEqual((before["py::f:/app/f.py"], after["f"]), ((3, 4), (3, 4)))
                self.assertEqual((after["inner"], after["mapped"]), ((2, 11), (1, 1)))
