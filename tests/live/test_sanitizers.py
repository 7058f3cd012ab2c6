"""Real sanitizers and perf, with jdsym in the place of llvm-symbolizer and addr2line."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.live.following import AdviceCase, follows
from tests.live.recording import PROGRAMS, TOOLS, run

FAULTS = {"address": "freed", "thread": "race", "undefined": "overflow", "leak": "leak", "memory": "unset"}
LLVM = shutil.which("llvm-symbolizer")
LAYOUTS = (
    "",
    "-ap",
    "--no-inlines --no-demangle",
    "-f=none",
    "--verbose",
    "--output-style=GNU --inlining=false -a",
    "--inlining -demangle=false --output-style=JSON",
    "--relative-address --adjust-vma=0 --default-arch=arm64",
)

# Where the inlined function, which is declared on line 11, starts. Only LLVM gives that.
INLINED_START = (
    r'(line: 11\n)  Function start address: \w+\n|0x\w+(","StartFileName":"[^"]*","StartLine":11})'
)


def own_frames(report):
    """The function and the line of each frame in the program's source."""
    return re.findall(r"#\d+ .*?(\w+)(?:<int>)?(?:\(.*\))? \S*faults\.cc:(\d+)", report)


class Sanitizers(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-live-")))
        self.link = self.folder / "llvm-symbolizer-99"
        self.link.symlink_to(TOOLS / "jdsym")

    def build(self, compiler, *flags):
        run(compiler, "-O1", "-g", *flags, PROGRAMS / "faults.cc", "-o", "app", folder=self.folder)

    def pipe(self, *command, text="", **environment):
        environment = {**os.environ, "DEBUGINFOD_URLS": "", **environment}
        streams = {"input": text, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=self.folder, env=environment, timeout=120, **streams)

    def report(self, sanitizer, option):
        options = {
            f"{name}SAN_OPTIONS": f"print_stacktrace=1:{option}" for name in ("A", "T", "UB", "L", "M")
        }
        # Older sanitizers cannot run with as much randomness in addresses as newer kernels give.
        fixed = ["setarch", "-R"] if self.pipe("setarch", "-R", "true").returncode == 0 else []
        return self.pipe(*fixed, "./app", FAULTS[sanitizer], **options).stderr

    def check_log(self, sanitizer, expected):
        named = self.pipe(TOOLS / "jdsym", "--backtrace", text=self.report(sanitizer, "symbolize=0")).stdout
        self.assertTrue(own_frames(expected), expected)
        self.assertEqual(own_frames(named), own_frames(expected))

    def test_clang(self):
        def steady(report):
            lines = (line for line in report.splitlines() if not re.match(r"(  |=>)0x", line))
            return re.sub(
                r"0x[0-9a-f]{9,}|==\d+==|[pt]id=\d+|__interceptor_|leak of .*|\d+ byte.*",
                "",
                "\n".join(lines),
            )

        for sanitizer in FAULTS:
            with self.subTest(sanitizer):
                self.build("clang++", f"-fsanitize={sanitizer}")
                expected = self.report(sanitizer, f"external_symbolizer_path={LLVM}")
                actual = self.report(sanitizer, f"external_symbolizer_path={self.link}")
                self.assertEqual(steady(actual), steady(expected))
                self.check_log(sanitizer, expected)

    def test_gcc(self):
        for sanitizer in ("address", "thread", "undefined", "leak"):
            with self.subTest(sanitizer):
                self.build("g++", f"-fsanitize={sanitizer}", "-fno-omit-frame-pointer")
                self.check_log(sanitizer, self.report(sanitizer, "symbolize=1"))

    def test_layouts_of_llvm_symbolizer(self):
        self.build("clang++", "-no-pie")
        symbols = [line.split() for line in run("nm", "-S", self.folder / "app").splitlines()]
        commands = [
            f'{"CODE" if row[2] in "TW" else "DATA"} "app:x86_64" {int(row[0], 16) + offset}'
            for row in symbols
            if len(row) == 4 and re.match("_ZN3app|main", row[3])
            for offset in range(int(row[1], 16))
        ]
        text = "\n".join([*commands, "app 0x1", "DATA 'app' 01", "nonsense", ""])
        for layout in LAYOUTS:
            with self.subTest(layout):
                expected = self.pipe(LLVM, *layout.split(), text=text).stdout
                self.assertIn("faults.cc", expected)
                actual = self.pipe(self.link, *layout.split(), text=text).stdout
                self.assertEqual(actual, re.sub(INLINED_START, r"\1\2", expected))


class LogAdvice(AdviceCase):
    def setUp(self):
        super().setUp()
        self.shell("cc -O1 -g $P/traced.c -o app; ./app >log; mkdir kept; cp app kept")

    def check(self, code, cure):
        self.assertNotIn(" in main ", self.tool("jdsym --backtrace log"))
        self.assertIn(code, self.warnings)
        self.assertIn(" in main ", self.tool(f"jdsym --backtrace log {cure}"))
        self.assertNotIn(code, self.warnings)

    @follows("Supply the file that ran, with -e or --symbol-dir")
    def test_advice_for_a_missing_file(self):
        self.shell("rm app")
        self.check("binary-missing", "-e kept/app")
        self.check("binary-missing", "--symbol-dir kept")

    @follows("Name the file that ran with -e")
    def test_advice_for_another_build(self):
        self.shell("cc -O1 -g -DOTHER_BUILD $P/traced.c -o app")
        self.check("binary-changed", "-e kept/app")

    @follows("supply its debug file with --symbol-dir")
    def test_advice_for_a_stripped_file(self):
        self.shell("objcopy --only-keep-debug kept/app; strip app")
        self.check("symbols-missing", "--symbol-dir kept")


class Perf(AdviceCase):
    def test_perf_takes_jdsym_for_addr2line(self):
        self.shell(f"mkdir bin; ln -s {TOOLS}/jdsym bin/addr2line; cc -O2 -g $P/inline_tree.c -o app")
        self.shell("perf record -q -N --no-bpf-event -e cpu-clock:u -F 500 timeout 0.3 ./app || true")
        script = "perf script --dsos app -F ip,sym,srcline"
        expected = self.shell(script)
        self.assertIn("inline_tree.c:", expected)
        self.assertEqual(self.shell(f"PATH=$PWD/bin:$PATH {script}"), expected)
