"""Stacks pass through the code of CPython's own JIT, and miss none of its callers."""

from itertools import pairwise

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, peer, record
from tests.live.stacks import Stacks

LOOP = "_PyEval_EvalFrameDefault"


def callers_of_jit_code(stack):
    return [caller for caller, callee in pairwise(stack) if callee == "[unknown]"]


def is_whole(stack):
    """The module's loop is below sum(), and that of inner() may be above it."""
    if "builtin_sum" not in stack:
        return "Py_RunMain" in stack and stack.count(LOOP) == 1
    return "Py_RunMain" in stack and stack[: stack.index("builtin_sum")].count(LOOP) == 1


class PythonJit(LiveCase):
    def check(self, version, graph, caller):
        python = peer(f"python-{version}") / "python"
        options = f"-F 499 --call-graph {graph}"
        record(self.folder, options, "env", "PYTHON_JIT=1", python, PROGRAMS / "jit_loops.py")
        stacks = self.fold()
        in_jit = Stacks({stack: weight for stack, weight in stacks.items() if "[unknown]" in stack})
        self.assertGreater(in_jit.total(), stacks.total() / 2)
        self.assert_share(in_jit, is_whole, at_least=0.97)
        self.assert_share(in_jit, lambda stack: set(callers_of_jit_code(stack)) == {caller}, at_least=0.97)

    def test_jit_of_3_13(self):
        self.check("3.13", "dwarf", LOOP)

    def test_jit_of_3_14(self):
        self.check("3.14", "dwarf", LOOP)

    def test_jit_of_3_15(self):
        self.check("3.15", "dwarf", "_PyJIT_Entry")

    def test_jit_of_3_15_with_frame_pointers(self):
        self.check("3.15", "fp", LOOP)
