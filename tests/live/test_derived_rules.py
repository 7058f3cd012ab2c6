"""Rules that are derived from instructions: beside real tables, and on code that has none."""

import json
import os
import platform
import re
import shutil
from collections import Counter
from unittest import mock

from tests.live.case import LiveCase
from tests.live.pythons import python
from tests.live.recording import PROGRAMS, TOOLS, peer, record, run
from tests.live.test_native import has_in_order

ADDRESSES = 100_000
COPIES = "-F 999 --call-graph dwarf,32768"
# The first two push registers, and their tables do not say so. The others' tables describe the context that
# they switch to, and not their caller.
UNFIT_TABLES = {"__mpn_addmul_1", "__mpn_submul_1", "__restore_rt", "setcontext", "swapcontext"}


def keep(stacks, accepts):
    return Counter({stack: weight for stack, weight in stacks.items() if accepts(stack)})


def without_capstone(folder):
    """A context in which the loader finds an empty file first."""
    for version in range(4, 8):
        (folder / f"libcapstone.so.{version}").touch()
    return mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(folder))


class DerivedRules(LiveCase):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("rules are derived only for x86-64")

    def test_they_agree_with_the_tables_of_libc_and_cpython(self):
        libc = run("cc", "-print-file-name=libc.so.6").strip()
        for binary in (libc, python("3.13"), python("3.15"), "/usr/bin/python3"):
            for symbols in ("symbols", "stripped"):
                with self.subTest(binary=binary, symbols=symbols):
                    self.compare_with_table(binary, symbols)

    def compare_with_table(self, binary, symbols):
        *differences, counts = run(
            TOOLS.parent / "tests/derived-truth", binary, str(ADDRESSES), symbols
        ).splitlines()
        counts = Counter(json.loads(counts))
        self.assertGreaterEqual(counts.total(), ADDRESSES)
        self.assertLess(counts["none"], 0.06 * counts.total())
        if addresses := [re.search(r"0x\w+", line)[0] for line in differences]:
            functions = run(TOOLS / "jdsym", "-f", "-e", binary, *addresses).splitlines()[::2]
            self.assertLessEqual(set(functions), UNFIT_TABLES, differences[:5])

    def erase_tables(self, program):
        contents = bytearray(program.read_bytes())
        for offset, size in re.findall(
            r"\.eh_frame\w* +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program)
        ):
            contents[int(offset, 16) : int(offset, 16) + int(size, 16)] = bytes(int(size, 16))
        before = program.stat()
        program.write_bytes(contents)
        os.utime(program, ns=(before.st_atime_ns, before.st_mtime_ns))

    def test_cpython_without_its_tables_gives_no_other_stack(self):
        for version in ("3.13", "3.15"):
            shutil.copy(python(version), self.folder / "python")
            home = f"PYTHONHOME={python(version).parents[1]}"
            job = (PROGRAMS / "library_job.py", "1")
            record(self.folder, "-F 999 --call-graph dwarf,65528", "env", home, "./python", *job)
            truth = self.fold("--no-inline")
            self.erase_tables(self.folder / "python")
            stacks = self.fold("--no-inline")
            self.assertGreater(self.report["stacks"]["derived"], 0.8 * stacks.total())
            endings = {stack[depth:] for stack in truth for depth in range(len(stack))}
            self.assert_share(stacks, lambda stack, endings=endings: stack[2:] in endings, 1)
            self.assertGreater((stacks & truth).total(), 0.5 * stacks.total())

    def test_openblas_kernels_reach_their_python_caller(self):
        command = (peer("numpy") / "python", "-X", "perf_jit", PROGRAMS / "matrix_product.py")
        record(self.folder, "-k 1 -F 499 --call-graph dwarf,65528", *command)
        in_kernels = keep(self.fold("python.jit.dump"), lambda stack: "gemm_kernel" in stack[-1])
        self.assertGreater(in_kernels.total(), 50)
        self.assert_share(
            in_kernels, lambda stack: any(name.startswith("py::multiply:") for name in stack), 0.95
        )

    def record_bare_code(self, mode, *flags):
        run("cc", "-O2", "-pthread", *flags, PROGRAMS / "bare_code.c", "-o", self.folder / "bare")
        record(self.folder, f"{COPIES} --no-inherit", "./bare", mode)

    def test_a_kernel_that_realigns_the_stack_with_and_without_capstone(self):
        self.record_bare_code("kernel")
        stacks = keep(self.fold(), lambda stack: stack[-1] == "realigning_kernel")
        self.assert_share(stacks, lambda stack: has_in_order(stack, "_start", "main", "call_kernel"), 1)
        self.assertGreaterEqual(self.report["stacks"]["derived"], stacks.total())

        with without_capstone(self.folder):
            stacks = keep(self.fold(), lambda stack: stack[-1] == "realigning_kernel")
        self.assertEqual({stack[1:] for stack in stacks}, {("[truncated]", "realigning_kernel")})
        self.assertIn("Capstone", str(self.report["notes"]))

    def test_a_parent_inside_clone(self):
        self.record_bare_code("threads")
        stacks = keep(self.fold(), lambda stack: "kernel_clone" in stack)
        if not stacks:
            self.skip_for_perf_rights("perf cannot see the kernel")
        self.assert_share(stacks, lambda stack: has_in_order(stack, "main", "start_threads"), 0.95)
