"""Stacks of programs that are not 64-bit glibc programs with .eh_frame."""

import platform
import subprocess

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, record, run
from tests.live.test_native import has_in_order

NO_EH_FRAME = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
IN_HANDLER = ("main", "send_signal", "on_signal", "burn")


class OtherRules(LiveCase):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("this needs x86-64")

    def build(self, compiler):
        run(*compiler.split(), "-O2", PROGRAMS / "native_work.c", "-o", self.folder / "work")

    def assert_stacks(self, mode, *truth, options=()):
        record(self.folder, "-F 999 --call-graph dwarf,16384", "./work", mode)
        stacks = self.fold(*options)
        self.assert_share(
            stacks, lambda stack: has_in_order(stack, *truth) and "[truncated]" not in stack, 0.95
        )

    def test_debug_frame_in_a_compressed_debug_file(self):
        self.build(f"clang -g -gz {NO_EH_FRAME}")
        run("objcopy", "--only-keep-debug", "work", "work.debug", folder=self.folder)
        run("objcopy", "--strip-all", "--add-gnu-debuglink=work.debug", "work", folder=self.folder)
        self.assert_stacks("signal", "_start", *IN_HANDLER)

    def test_i386_through_signals_system_calls_and_the_vdso(self):
        self.build("gcc -m32")
        try:
            subprocess.run([self.folder / "work", "kernel"], check=True)
        except OSError:
            self.skipTest("this kernel runs no 32-bit programs")
        self.assert_stacks("signal", "_start", *IN_HANDLER)
        self.assert_stacks("kernel", "_start", "main", "read_random_bytes", "read")
        self.assert_stacks("clock", "_start", "main", "read_clock")

    def test_musl_which_has_no_rules_for_its_own_code(self):
        for compiler in ("musl-gcc", "musl-gcc -static"):
            self.build(compiler)
            self.assert_stacks("signal", *IN_HANDLER)
            self.assert_stacks("kernel", "main", "read_random_bytes", "read")
            self.assert_stacks("clock", "main", "read_clock")
