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

    def test_a_damaged_debug_frame_is_reported(self):
        self.build(f"gcc -g {NO_EH_FRAME}")
        (self.folder / "junk").write_bytes(b"\xff" * 200)
        run("objcopy", "--update-section", ".debug_frame=junk", "work", folder=self.folder)
        record(self.folder, "-F 999 --call-graph dwarf", "./work", "signal")
        self.fold()
        self.assertIn(".debug_frame is damaged", self.warnings["dwarf-incomplete"])

    def test_a_callers_frame_pointer_passes_over_no_frame(self):
        (self.folder / "library.c").write_text("void spin(void) { for (;;) {} }")
        (self.folder / "main.c").write_text(
            "#include <unistd.h>\nvoid spin(void);\nvoid caller(void) { spin(); }\n"
            "int main(void) { ualarm(300000, 0); caller(); }"
        )
        build = f"cc -O1 -s -shared -fPIC {NO_EH_FRAME} library.c -o spin.so && cc main.c ./spin.so -o work"
        run("sh", "-c", build, folder=self.folder)
        record(self.folder, "-F 999 --call-graph dwarf", "sh", "-c", "./work || true")
        self.assert_share(self.fold(), lambda stack: stack[-2:] != ("main", "spin"), 1)
        self.assert_share(self.fold(), lambda stack: stack[-1] == "spin", 0.8)

    def test_musl_which_has_no_rules_for_its_own_code(self):
        for compiler in ("musl-gcc", "musl-gcc -static"):
            self.build(compiler)
            self.assert_stacks("signal", *IN_HANDLER)
            self.assert_stacks("kernel", "main", "read_random_bytes", "read")
            self.assert_stacks("clock", "main", "read_clock")
