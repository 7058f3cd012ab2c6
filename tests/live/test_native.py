"""Stacks of a C program: beside perf's own, through signal frames and the vDSO, and into the kernel."""

import os
import shlex
from collections import Counter

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, record, run
from tests.live.stacks import from_perf_script

WITH_FRAME_POINTERS = "-O0 -fno-omit-frame-pointer"
WITHOUT_FRAME_POINTERS = "-O2 -fomit-frame-pointer"
DWARF = "-F 999 --call-graph dwarf,16384"


def from_main(stacks):
    """Below main, names depend on whether libc's debug file is installed."""
    kept = Counter()
    for stack, weight in stacks.items():
        if "main" in stack and stack[-1] == "burn":
            kept[(stack[0], *stack[stack.index("main") :])] += weight
    return kept


def has_in_order(stack, *names):
    frames = iter(stack)
    return all(name in frames for name in names)


def leaves(stacks):
    totals = Counter()
    for stack, weight in stacks.items():
        totals[stack[-1]] += weight
    return totals


class Native(LiveCase):
    def record_mode(self, mode, flags, options, event="cpu-clock:u"):
        compiler = shlex.split(os.environ.get("CC", "cc"))
        run(*compiler, *flags.split(), PROGRAMS / "native_work.c", "-o", self.folder / "work")
        record(self.folder, options, "./work", mode, event=event)

    def test_periods_equal_perf_scripts(self):
        self.record_mode("calls", WITH_FRAME_POINTERS, "-F 1999 -g")
        ours, perfs = self.fold("--weight", "period"), from_perf_script(self.folder)
        self.assertEqual(ours.total(), perfs.total())
        self.assertEqual(from_main(ours), from_main(perfs))
        self.assertGreater(from_main(ours).total(), 0.9 * ours.total())
        self.assertEqual(self.warnings, {})

    def test_unwinds_without_frame_pointers(self):
        self.record_mode("calls", WITHOUT_FRAME_POINTERS, DWARF)
        stacks = self.fold()
        self.assert_share(stacks, lambda stack: has_in_order(stack, "_start", "main", "burn"), at_least=0.95)
        self.assertEqual(
            {";".join(stack[3:-1]) for stack in from_main(stacks)},
            {"light_caller", "heavy_caller", "heavy_caller;light_caller"},
        )

    def test_unwinds_a_static_program(self):
        self.record_mode("calls", WITHOUT_FRAME_POINTERS + " -static", DWARF)
        self.assert_share(self.fold(), lambda stack: has_in_order(stack, "_start", "main", "burn"), 0.95)

    def test_unwinds_through_a_signal_frame(self):
        self.record_mode("signal", WITHOUT_FRAME_POINTERS, DWARF)
        truth = ("_start", "main", "send_signal", "on_signal", "burn")
        self.assert_share(self.fold(), lambda stack: has_in_order(stack, *truth), at_least=0.95)

    def test_unwinds_out_of_the_vdso(self):
        self.record_mode("clock", WITHOUT_FRAME_POINTERS, DWARF)
        stacks = self.fold()
        self.assert_share(stacks, lambda stack: has_in_order(stack, "_start", "main", "read_clock"), 0.95)
        self.assert_share(stacks, lambda stack: "vdso" in stack[-1] or "clock_gettime" in stack[-2], 0.3)

    def test_kernel_frames_have_perfs_names(self):
        self.record_mode("kernel", WITHOUT_FRAME_POINTERS, DWARF, event="cpu-clock")
        perfs = from_perf_script(self.folder)
        if not any("vfs_read" in stack for stack in perfs):
            self.skip_for_perf_rights(
                "perf itself sees no kernel functions: that needs root or perf_event_paranoid 1"
            )
        ours = self.fold("--weight", "period")
        self.assertGreater((leaves(ours) & leaves(perfs)).total(), 0.95 * ours.total())
        truth = ("_start", "main", "read_random_bytes", "vfs_read_[k]")
        self.assert_share(self.fold("--kernel"), lambda stack: has_in_order(stack, *truth), at_least=0.9)
