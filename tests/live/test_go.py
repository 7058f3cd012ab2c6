"""Stripped Go programs: names beside the DWARF of the same build, and stacks beside the programs' source."""

import platform
import re
from collections import Counter

from tests.live import aarch64
from tests.live.following import RECORD, AdviceCase, follows, part_of
from tests.live.recording import PROGRAMS, TOOLS, peer, run
from tests.live.test_symbolizer import answers, random_addresses

ADDRESSES = 100_000
MAIN = ("runtime.goexit", "runtime.main", "main.main")
ROOTS = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.mcall", "runtime.morestack"}
SWITCHES = {"runtime.systemstack", "runtime.nanotime1", "time.now", "runtime.sigtramp", "runtime.clone"}


def frames(command, binary, addresses):
    """DWARF adds the build folder, which is a dot, to a file that has no path."""
    return [
        [
            (function.removesuffix(".abi0"), re.sub(r"^(\./)+", "", place))
            for function, place in zip(lines[::2], lines[1::2], strict=True)
        ]
        for lines in answers(command, binary, addresses)
    ]


class Go(AdviceCase):
    def build(self, release, source, *flags, **environment):
        """Leaves the program as `whole`, and without its symbols and DWARF as `app`."""
        variables = {"CGO_ENABLED": "0", "CC": "gcc", "GOFLAGS": "-buildvcs=false", **environment}
        command = [peer(release) / "go", "build", *flags, "-o", self.folder / "whole"]
        run(
            *command,
            "." if source.is_dir() else source,
            folder=source if source.is_dir() else self.folder,
            environment=variables,
        )
        run("llvm-strip", "whole", "-o", "app", folder=self.folder)

    def compare_with_dwarf(self, count, at_least):
        addresses = random_addresses(self.folder / "whole", count)
        ours = frames([TOOLS / "jdsym"], self.folder / "app", addresses)
        theirs = frames(["llvm-symbolizer", "--output-style=GNU"], self.folder / "whole", addresses)
        pairs = list(zip(ours, theirs, strict=True))
        inlined = [pair for pair in pairs if len(pair[1]) > 1]
        self.assertGreater(len(inlined), 0.1 * count)
        for chosen in (pairs, inlined):
            differences = [pair for pair in chosen if pair[0] != pair[1]]
            self.assertLessEqual(len(differences), (1 - at_least) * len(chosen), differences[:3])
        return addresses, ours

    def test_names_agree_with_dwarf(self):
        self.build("go-newest", PROGRAMS / "go_work.go")
        addresses, stripped = self.compare_with_dwarf(ADDRESSES, 0.99)
        whole = frames([TOOLS / "jdsym"], self.folder / "whole", addresses)
        # The linker's markers, such as go:textfipsend, are only in the symbol table.
        differences = [pair for pair in zip(whole, stripped, strict=True) if pair[0] != pair[1]]
        self.assertEqual([pair for pair in differences if not pair[0][0][0].startswith("go:")][:3], [])

    def test_c_code_and_a_table_that_only_relocations_lead_to(self):
        flags = ("-buildmode=pie", "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld")
        self.build("go", PROGRAMS / "go_with_c.go", *flags, CGO_ENABLED="1")
        self.assertNotIn("gopclntab", run("readelf", "-SW", self.folder / "app"))
        # The C code has lost its lines.
        self.compare_with_dwarf(10_000, 0.98)
        self.shell(f"{RECORD} --call-graph dwarf ./app")
        stacks = self.stacks()
        in_go = Counter({stack: weight for stack, weight in stacks.items() if "main.back" in stack})
        self.assert_share(in_go, lambda stack: stack[1:3] == ("[truncated]", "runtime.cgocallback"), 1)
        self.assert_share(
            stacks, lambda stack: stack[2:3] in {("runtime.cgocallback",), ("runtime.asmcgocall",)}, 0.9
        )

    def assert_own_code_is_whole(self, stacks):
        expected = (*MAIN, "main.middle", "main.leaf", "main.mixTwice", "main.mix")
        in_leaf = Counter({stack: weight for stack, weight in stacks.items() if "main.mix" in stack})
        self.assertGreater(in_leaf.total(), 0)
        self.assert_share(in_leaf, lambda stack: stack[1 : len(expected) + 1] == expected, 1)

    @follows("Frame pointers lead back to the goroutine")
    def test_advice_on_stacks_that_go_switches(self):
        if platform.machine() != "x86_64":
            self.skipTest("on aarch64, Go's frame pointers do not lead back in every release")
        self.build("go", PROGRAMS / "go_work.go", "-buildmode=pie", "-ldflags=-s -w")
        self.shell(f"{RECORD} -F 1999 --call-graph dwarf,16384 ./app 700ms")
        stacks = self.stacks()
        self.assert_own_code_is_whole(stacks)
        self.assert_share(
            stacks,
            lambda stack: stack[1] in ROOTS or (stack[1] == "[truncated]" and stack[2] in SWITCHES),
            0.99,
        )
        self.shell(part_of(self.warnings["unwind-failed"], "with: (perf record .*)"))
        stacks = self.stacks()
        self.assertEqual(self.warnings.keys() & {"unwind-failed", "no-frame-pointers"}, set())
        switched = Counter(
            {stack: weight for stack, weight in stacks.items() if "runtime.systemstack" in stack}
        )
        self.assert_share(switched, lambda stack: stack[1] in ROOTS, 0.95)
        self.assert_share(stacks, lambda stack: "runtime.mcall" not in stack[2:], 1)

    def test_aarch64(self):
        source = PROGRAMS / "go_snapshots"
        self.build("go-newest", source, "-ldflags=-T 0x401000 -R 4096", GOARCH="arm64")
        self.compare_with_dwarf(10_000, 0.99)
        (self.folder / "app").rename(self.folder / "snapshots")
        aarch64.write_recording(self.folder / "perf.data", aarch64.run_snapshots(self.folder))
        stacks = [[name for name in stack[1:] if name in MAIN or "main." in name] for stack in self.stacks()]
        expected = ["small", "large small", "guarded fault rescue"]
        self.assertCountEqual(
            stacks,
            [[*MAIN, *(f"main.{name}" for name in calls.split()), "main.snapshot"] for calls in expected],
        )
