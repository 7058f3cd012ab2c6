"""The names of real functions: glibc's aliases, and lambdas."""

import re
import shutil
from collections import Counter, defaultdict

from tests.live.case import LiveCase
from tests.live.recording import PROGRAMS, TOOLS, record, run

HEADERS = [
    *("aio", "complex", "ctype", "dirent", "fcntl", "fenv", "ftw", "glob", "inttypes", "math", "pthread"),
    *("setjmp", "signal", "stdio", "stdlib", "string", "strings", "time", "unistd", "wchar"),
    *("sys/mman", "sys/resource", "sys/stat", "sys/statvfs"),
]
STANDARDS = ["-std=c11 -D_XOPEN_SOURCE=700", "-std=c2x", "-D_DEFAULT_SOURCE"]


class FunctionNames(LiveCase):
    def declared(self, standard):
        (self.folder / "all.c").write_text("".join(f"#include <{header}.h>\n" for header in HEADERS))
        text = run("gcc", "-E", "-P", *standard.split(), "all.c", folder=self.folder)
        return set(re.findall(r"\b([a-z]\w*)\s*\(", text))

    def test_an_alias_is_from_the_oldest_standard_that_has_one(self):
        standards = [self.declared(standard) for standard in STANDARDS]
        for name in ("libc.so.6", "libm.so.6"):
            library = run("gcc", f"-print-file-name={name}").strip()
            exports = defaultdict(set)
            for address, symbol in re.findall(r"(\w+) [TWi] (\w+)@@", run("nm", "-D", library)):
                exports[address].add(symbol)
            run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", library, self.folder / "bare")
            for file in (library, self.folder / "bare"):
                answers = run(TOOLS / "jdsym", "-q", "-a", "-f", "-i", "-e", file, *exports)
                shown = [answer.splitlines()[-2] for answer in re.split(r"(?m)^0x\w+\n", answers)[1:]]
                self.assertGreater(len(shown), 400)
                for names, chosen in zip(exports.values(), shown, strict=True):
                    self.assertIn(chosen, next((names & each for each in standards if names & each), names))

    def leaves(self, compiler, flags=""):
        shutil.copy(PROGRAMS / "lambdas.cc", self.folder)
        run(compiler, "-O2", "-g", *flags.split(), "lambdas.cc", "-o", "app", folder=self.folder)
        record(self.folder, "-F 2999 --no-bpf-event", "./app", event="cpu-clock:u")
        leaves: Counter[str] = Counter()
        for stack, weight in self.fold().items():
            leaves[stack[-1]] += weight
        return {name for name, weight in leaves.items() if weight > leaves.total() / 30}

    def test_gccs_lambdas_have_their_scopes(self):
        for flags in ("", "-flto", "-gdwarf-4 -gsplit-dwarf", "-fdebug-types-section"):
            self.assertEqual(
                self.leaves("g++", flags),
                {
                    "outer::(anonymous namespace)::Hidden::step",
                    "outer::Job::run::{lambda:18}::operator()",
                    "outer::Job::run::{lambda:19}::operator()",
                    "outer::Job::run::{lambda:19#2}::operator()",
                    "outer::Job::run(long)::{lambda(long)#4}::operator()",
                    "outer::Job::run(long)::{lambda(long)#5}::operator()",
                },
                flags,
            )

    def test_clangs_lambdas_have_their_scopes(self):
        lambdas = {f"outer::Job::run(long)::$_{number}::operator()" for number in range(5)}
        self.assertEqual(self.leaves("clang++"), {"outer::(anonymous namespace)::Hidden::step", *lambdas})
