"""A bundle gives the same stacks and figures once the recorded files are gone."""

import json
import os
import shutil

from tests.live.case import LiveCase
from tests.live.recording import DUMP, PROGRAMS, TOOLS, peer, record, run
from tests.live.stacks import score_tree

DWARF = "-k 1 -F 499 --call-graph dwarf,32768"


class Bundles(LiveCase):
    def pack_and_delete(self, *inputs):
        before = self.fold(*inputs)
        lines = run(TOOLS / "jd2fold", "--lines", "perf.data", *inputs, folder=self.folder)
        whole, compact = self.folder / "whole.tar.zst", self.folder / "compact.tar.zst"
        run(TOOLS / "jdpack", "perf.data", *inputs, "-o", whole, folder=self.folder)
        run(TOOLS / "jdpack", "--compact", "perf.data", *inputs, "-o", compact, folder=self.folder)
        self.assertLess(compact.stat().st_size, whole.stat().st_size / 10)
        for path in set(self.folder.iterdir()) - {whole, compact}:
            (shutil.rmtree if path.is_dir() else os.unlink)(path)
        for bundle in (whole, compact):
            after = run(TOOLS / "jd2fold", "--lines", "--report", "after.json", bundle, folder=self.folder)
            self.assertEqual(after, lines)
            report = json.loads((self.folder / "after.json").read_text())
            for figure in ("samples", "frames", "stacks"):
                self.assertEqual(report[figure], self.report[figure], figure)
        return before

    def test_bundle_of_call_chains_through_code_without_frame_pointers(self):
        source = PROGRAMS / "containers.cc"
        record(self.folder, "-F 1999 -g", "clang++", "-O2", "-c", source, "-o", "object")
        self.assert_share(self.pack_and_delete(), lambda stack: stack[1] == "[truncated]", at_least=0.3)

    def test_bundle_of_python(self):
        python = (peer("python-3.15") / "python").resolve()
        copy = shutil.copy(python, self.folder / "python")
        home = python.parents[1]
        environment = ["env", f"PYTHONHOME={home}", f"LD_LIBRARY_PATH={home}/lib"]
        script = [PROGRAMS / "call_tree.py", "--seconds", "1"]
        record(self.folder, DWARF, *environment, copy, "-X", "perf_jit", *script)
        score = score_tree(stacks := self.pack_and_delete(DUMP))
        self.assertEqual(score["wrong"], 0, score)
        self.assertGreaterEqual(score["complete"], 0.7 * stacks.total(), score)

    def test_bundle_of_c_with_a_debug_file(self):
        (self.folder / "app.c").write_text(
            "static void spin(void) { for (volatile int i = 0; i < 200000000; i++); }\n"
            "int main(void) { spin(); }\n"
        )
        for command in (
            f"{os.environ.get('CC', 'cc')} -g -O0 -Wl,--build-id app.c -o app",
            "objcopy --only-keep-debug app app.debug",
            "objcopy --strip-all --add-gnu-debuglink=app.debug app",
        ):
            run(*command.split(), folder=self.folder)
        record(self.folder, DWARF, self.folder / "app")
        self.assert_share(self.pack_and_delete(), lambda stack: "spin" in stack, at_least=0.7)
