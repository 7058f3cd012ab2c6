"""Captures by samply come out named, whatever was wrong with the dump."""

import gzip
import json
import shutil
from collections import Counter

from tests.live import profiler_cli
from tests.live.case import LiveCase
from tests.live.macos_faults import widen_and_shift
from tests.live.recording import DUMP, PROGRAMS, TOOLS, peer, record, record_tree, run
from tests.live.stacks import from_collapsed, score_tree

TWO_DAYS = 2 * 86400 * 10**9


def shift(dump, nanoseconds):
    result = bytearray(dump)
    position = int.from_bytes(dump[8:12], "little")
    while position < len(dump):
        time = int.from_bytes(dump[position + 8 : position + 16], "little")
        result[position + 8 : position + 16] = (time + nanoseconds).to_bytes(8, "little")
        position += int.from_bytes(dump[position + 4 : position + 8], "little")
    return bytes(result)


def without_stacks(path):
    """Each thread's samples and markers."""
    threads = json.loads(gzip.decompress(path.read_bytes()))["threads"]
    return [({**thread["samples"], "stack": None}, thread["markers"]) for thread in threads]


class Captures(LiveCase):
    def tool(self, name, *arguments):
        return run(TOOLS / name, *arguments, folder=self.folder)

    def stacks_of(self, profile):
        return from_collapsed(self.tool("jd2fold", profile))

    def capture(self):
        command = "import perf.data --save-only -o capture.json.gz"
        run(peer("samply") / "samply", *command.split(), folder=self.folder)

    def record_inline_tree(self, *flags):
        source = PROGRAMS / "inline_tree.c"
        run("gcc", "-O2", "-g", *flags, source, "-o", "tree", folder=self.folder)
        record(self.folder, "-F 2999 --call-graph dwarf,2048 --no-bpf-event", "./tree", event="cpu-clock:u")
        (self.folder / "symbols").mkdir()
        run("objcopy", "--only-keep-debug", "tree", "symbols/tree.debug", folder=self.folder)

    def check_inline_tree(self, stacks):
        score = score_tree(stacks, levels=3)
        self.assertEqual(score["wrong"], 0)
        self.assertGreater(score["complete"], 30)
        self.assertGreaterEqual(score["complete"], 0.95 * (score["complete"] + score["partial"]), score)

    def test_each_fault_of_a_dump_is_repaired(self):
        pid = record_tree(self.folder, "3.15", "-k 1 -F 499 -g", "--seconds 2")
        good = (self.folder / DUMP).read_bytes()
        dumps = {
            "good": good,
            "missing": None,
            "wide": widen_and_shift(good, 0),
            "ahead": shift(good, TWO_DAYS),
        }
        expected = None
        for fault, dump in dumps.items():
            with self.subTest(fault):
                # samply also looks beside the recording.
                seen = self.folder / f"jit-{pid}.dump"
                if dump:
                    seen.write_bytes(dump)
                self.capture()
                seen.unlink(missing_ok=True)
                capture = self.folder / "capture.json.gz"
                self.assertEqual(b"py::node" in gzip.decompress(capture.read_bytes()), fault == "good")
                (self.folder / DUMP).write_bytes(dump or good)
                self.tool("jd2ff", capture, DUMP, "-o", "named.json.gz")
                (self.folder / DUMP).unlink()
                named = self.folder / "named.json.gz"
                self.assertIn(b'"Py_RunMain"', gzip.decompress(named.read_bytes()))
                self.assertEqual(without_stacks(named), without_stacks(capture))

                stacks = self.stacks_of(named)
                score = score_tree(stacks)
                self.assertEqual(score["wrong"], 0, score)
                self.assertGreaterEqual(score["complete"], 0.85 * stacks.total(), score)
                expected = expected or stacks
                self.assertEqual(stacks, expected)
                self.tool("jd2ff", named, "-o", "again.json.gz")
                self.assertEqual(self.stacks_of("again.json.gz"), stacks)

    def test_debug_file_names_inlines_with_the_binary_gone(self):
        self.record_inline_tree()
        self.capture()
        (self.folder / "tree").unlink()
        self.tool("jd2ff", "capture.json.gz", "--symbol-dir", "symbols", "-o", "profile.json.gz")
        shutil.rmtree(self.folder / "symbols")
        stacks = self.stacks_of("profile.json.gz")
        self.check_inline_tree(stacks)
        functions = profiler_cli.functions(self.folder / "profile.json.gz", thread=None)
        totals = {function["name"]: function["totalSamples"] for function in functions}
        self.assertEqual(totals["node"], sum(weight for stack, weight in stacks.items() if "node" in stack))

    def test_second_run_finishes_a_profile_of_an_lld_program(self):
        """With lld, an offset in the file is not an address. Without the binary, only leaves are certain."""

        def leaves(profile):
            return Counter(stack[-1] for stack in self.stacks_of(profile).elements())

        self.record_inline_tree("-fuse-ld=lld")
        expected = leaves("perf.data")
        (self.folder / "binaries").mkdir()
        (self.folder / "tree").rename(self.folder / "binaries/tree")
        self.tool("jd2ff", "perf.data", "-o", "first.json.gz")
        self.assertNotEqual(leaves("first.json.gz"), expected)
        self.tool(
            "jd2ff",
            "first.json.gz",
            "--symbol-dir",
            "symbols",
            "--report",
            "report.json",
            "-o",
            "second.json.gz",
        )
        self.assertEqual(leaves("second.json.gz"), leaves("first.json.gz"))
        self.assertIn("only the binary itself", (self.folder / "report.json").read_text())
        self.tool("jd2ff", "second.json.gz", "--symbol-dir", "binaries", "-o", "third.json.gz")
        self.assertEqual(leaves("third.json.gz"), expected)
