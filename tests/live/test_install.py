"""The installed tools and library work outside the checkout, from `make install` and from the .deb."""

import os
import re
import shlex
import tempfile
import unittest
from pathlib import Path

from tests.live.case import why_perf_cannot_record
from tests.live.pythons import python
from tests.live.recording import PROGRAMS, ROOT, TOOLS, run
from tests.live.stacks import from_firefox

RECORDING = ROOT / "testdata/cpython-3.15"
TOOL_NAMES = sorted(source.stem for source in ROOT.glob("cmd/*.c"))


def make(*arguments):
    return run("make", "-s", "-C", ROOT, f"BUILD={TOOLS.parent}", *arguments, environment={"MAKEFLAGS": ""})


class Install(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="jd2ff-install-")))
        self.prefix = self.folder / "prefix"

    def check_main_job(self, prefix):
        run(prefix / "bin/jd2ff", RECORDING / "python.jit.dump", RECORDING / "perf.data", folder=self.folder)
        stacks = from_firefox(self.folder / "profile.json.gz")
        self.assertEqual(stacks.total(), int((RECORDING / "samples.txt").read_text()))
        self.assertTrue(any("node_a" in stack for stack in stacks))
        if not why_perf_cannot_record():
            job = (python("3.14"), PROGRAMS / "call_tree.py", "--seconds", "0.2")
            self.assertIn(
                "py::node_a", run(prefix / "bin/jdrec", "-f", "collapsed", "--", *job, folder=self.folder)
            )
        self.assertIn("This is jdsym", run(prefix / "libexec/jd2ff/llvm-symbolizer", "--help"))
        self.assertEqual(
            (prefix / "libexec/jd2ff/llvm-symbolizer").resolve(), (prefix / "bin/jdsym").resolve()
        )

    def test_install_and_uninstall(self):
        make("install", f"DESTDIR={self.folder}", "PREFIX=/prefix")
        self.check_main_job(self.prefix)
        for tool in TOOL_NAMES:
            page = run("groff", "-man", "-Tascii", "-P-cbou", self.prefix / f"share/man/man1/{tool}.1")
            self.assertRegex(page, rf"NAME\s+{tool} +- +\w+")
            self.assertRegex(page, rf"(?s)EXAMPLES\s+{tool} .*DESCRIPTION.*OPTIONS")
            for option in re.findall(r"--[a-z-]+", run(TOOLS / tool, "--help")):
                self.assertIn(option, page)
        make("uninstall", f"DESTDIR={self.folder}", "PREFIX=/prefix")
        self.assertEqual([path for path in self.prefix.rglob("*") if not path.is_dir()], [])

    def test_completion(self):
        make("install", f"PREFIX={self.prefix}")
        for tool, previous, word, expected in (
            ("jd2ff", "x", "--only-p", ["--only-pid"]),
            ("jd2ff", "--weight", "", ["samples", "period"]),
            ("jdrec", "-f", "p", ["pprof", "perf"]),
            ("jdpy", TOOLS / "jdpy", "", ["dump", "record", "top"]),
            ("jdpy", "record", "--sta", ["--states"]),
        ):
            script = f'. "$0"; _jd2ff "$1" "{word}" "{previous}"; echo "${{COMPREPLY[@]}}"'
            completion = self.prefix / f"share/bash-completion/completions/{tool}"
            self.assertEqual(run("bash", "-c", script, completion, TOOLS / tool).split(), expected)

    def test_the_library_example(self):
        make("install", f"PREFIX={self.prefix}")
        library = self.prefix / "lib"
        for command in (["nm", "-D", library / "libsym.so"], ["nm", "-g", library / "libsym.a"]):
            names = re.findall(r"^[0-9a-f]+ [^A] (\S+)", run(*command, "--defined-only"), re.MULTILINE)
            self.assertEqual({name[:4] for name in names}, {"sym_"})

        example = re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1]
        (self.folder / "example.c").write_text(example)
        found = {"PKG_CONFIG_PATH": str(library / "pkgconfig"), "LD_LIBRARY_PATH": str(library)}
        compiler = shlex.split(os.environ.get("CC", "cc"))
        for form in ([], ["--static"]):
            flags = run("pkg-config", "--cflags", "--libs", *form, "libsym", environment=found).split()
            flags = ["-l:libsym.a" if form and flag == "-lsym" else flag for flag in flags]
            run(*compiler, "-Wall", "-Werror", "example.c", *flags, "-o", "example", folder=self.folder)
            address = re.search(r"(\w+) T main", run("nm", self.folder / "example"))[1]
            self.assertIn("main", run("./example", "example", address, folder=self.folder, environment=found))

    def test_the_debian_package(self):
        package = ROOT / make("deb").split()[-1]
        self.assertIn("libelf1", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, self.prefix)
        self.check_main_job(self.prefix / "usr")
