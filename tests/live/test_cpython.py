"""Fresh recordings of each CPython give the call tree's true stacks."""

from tests.live.case import LiveCase
from tests.live.macos_faults import widen_and_shift
from tests.live.recording import DUMP, perf_sample_count, record_tree
from tests.live.stacks import score_tree

DWARF = "-k 1 -F 499 --call-graph dwarf,32768"
FRAME_POINTERS = "-k 1 -F 499 -g"
THREE_DAYS = 3 * 86400 * 10**9


class CPython(LiveCase):
    def check_both_tools(self, *inputs):
        for stacks in (self.fold(*inputs), self.convert(*inputs)):
            score = score_tree(stacks)
            self.assertEqual(stacks.total(), perf_sample_count(self.folder))
            self.assertEqual(score["wrong"], 0, score)
            self.assertGreaterEqual(score["complete"], 0.9 * stacks.total(), score)
        self.assert_share(stacks, lambda stack: "[truncated]" not in stack, at_least=0.95)
        self.assert_share(stacks, lambda stack: "Py_RunMain" in stack, at_least=0.9)
        self.assertEqual(self.warnings.keys() - {"kernel-symbols-missing"}, set())

    def check_version(self, version, options):
        record_tree(self.folder, version, options, "--seconds 3")
        self.check_both_tools(DUMP)
        self.assertEqual(self.report["jit"][0]["layout"], "standard")
        self.assertEqual(self.report["jit"][0]["clock_offset_ns"], "0")

        dump = self.folder / DUMP
        dump.write_bytes(widen_and_shift(dump.read_bytes(), THREE_DAYS))
        self.check_both_tools(DUMP)
        self.assertEqual(self.report["jit"][0]["layout"], "wide-tid")
        self.assertAlmostEqual(int(self.report["jit"][0]["clock_offset_ns"]), -THREE_DAYS, delta=50 * 10**6)

    def test_3_13_0(self):
        self.check_version("3.13.0", DWARF)

    def test_3_13(self):
        self.check_version("3.13", DWARF)

    def test_3_14(self):
        self.check_version("3.14", DWARF)

    def test_3_15(self):
        self.check_version("3.15", FRAME_POINTERS)

    def test_3_15_with_a_map(self):
        record_tree(self.folder, "3.15", FRAME_POINTERS, "--seconds 2", mode="perf")
        self.check_both_tools()
